"""What to tell a newcomer who makes one of the usual slips."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from itertools import pairwise

from tfidf_cli.cli.commands import COMMAND_NAMES
from tfidf_cli.data.sources.paths import looks_like_sentence
from tfidf_cli.errors import SettingError
from tfidf_cli.phrases import quoted_list, suggest

FIT = "Use `tfidf train` to fit a whole model, or `tfidf fit-vectorizer` to fit only a vocabulary."
OTHER_TOOLS_WORDS = {  # for what they call each command
    "train": ("learn", "supervised"),
    "evaluate": ("eval", "test", "score"),
    "predict": ("classify", "infer", "apply"),
    "transform": ("vectorize", "vectorise"),
    "tune": ("autotune", "search", "grid-search"),
    "inspect": ("info", "show"),
    "--version": ("version",),
}


def unknown_command(arguments: Sequence[str]) -> str:
    name, *rest = arguments
    start = f"There is no command {name!r}."
    if name == "help":
        topic = f"{rest[0]} " if rest and rest[0] in COMMAND_NAMES else ""
        return f"{start} Use `tfidf {topic}--help`."
    if name in ("fit", "fit-transform", "fit_transform"):
        return f"{start} {FIT}"
    for command, words in OTHER_TOOLS_WORDS.items():
        if name in words:
            return f"{start} Use `tfidf {command}`."
    if os.path.exists(name):
        command = "run" if _is_config(name) else "train"
        return f"{start} Put a command before the file, as in `tfidf {command} {shlex.quote(name)}`."
    return f"{start} {suggest(name, COMMAND_NAMES)}"


def unexpected_arguments(arguments: Sequence[str], takes_text: bool) -> str:
    hint = " Give a model with --model, and a text with --text." if takes_text else ""
    return f"This command has no place for {quoted_list(arguments)}.{hint}"


def mistyped_flag(arguments: Sequence[str], flags: Sequence[str]) -> str | None:
    """Catches `-output x`, which would be read as `-o utput`, and `-m` where a command has no such flag."""
    for previous, argument in pairwise(["", *arguments]):
        name = argument.partition("=")[0]
        if previous not in ("--text", "--") and name.startswith("-") and f"-{name}" in flags:
            return f"There is no option {name}. Write it with two dashes: -{name}."
        if name in ("-m", "--model") and name not in flags:
            return f"This command has no option {name}. If it reads a model, give the file without a flag."
    return None


def refuse_text_beside_data(texts: Sequence[str] | None, data: Sequence[str] | None) -> None:
    if texts and data:
        raise SettingError('Give either --text or data, not both. Put a text of several words in quotes: --text "..."')


def check_data_arguments(sources: Sequence[str]) -> None:
    """Refuse a sentence or a config where data belongs."""
    for source in sources:
        if _is_config(source) and os.path.isfile(source) and not _is_rasa_data(source):
            raise SettingError(
                f"{source} looks like a config, not data. Pass it as --config {source}, or use `tfidf run {source}`."
            )
        if looks_like_sentence(source):
            raise SettingError(
                f"There is no file {source[:60]!r}. To label this text itself, use "
                f"`tfidf predict -m MODEL --text {shlex.quote(source) if len(source) <= 60 else 'TEXT'}`."
            )


def _is_config(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def _is_rasa_data(path: str) -> bool:
    """The reader has advice for that."""
    with open(path, "rb") as file:
        return any(line.startswith(b"nlu:") for line in file)
