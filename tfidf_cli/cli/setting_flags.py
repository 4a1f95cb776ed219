"""Making flags from the settings, so that each setting is declared only once."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from inspect import Parameter
from typing import Annotated, Any

import typer

from tfidf_cli.settings import values
from tfidf_cli.settings.config import SECTION_KEYS, SETTINGS, Config, flag_of
from tfidf_cli.settings.declaration import Setting

HEADINGS = {"data": "Reading data", "vectorizer": "Vectorizer", "classifier": "Classifier"}
BLOCK_HELP = "One block of features, as in 'analyzer: char_wb, ngram_range: [2, 5]'. Repeat to join blocks."

# The names of the settings that commands take together, beside those in `config`
VECTORIZER = tuple(name for name in SECTION_KEYS["vectorizer"] if name == "blocks" or not SETTINGS[name].block_only)
CLASSIFIER = tuple(SECTION_KEYS["classifier"])


def flag_parameter(name: str, kind: object, option: object, default: object = None) -> Parameter:
    """What typer would read from `name: Annotated[kind, option] = default` in a function's signature."""
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


def setting_parameter(name: str) -> Parameter:
    """Its value is None unless the flag is given. It stays text, as `Config` parses values from every source."""
    heading = next(heading for section, heading in HEADINGS.items() if name in SECTION_KEYS[section])
    flag = flag_of(name)
    if name == "blocks":
        return flag_parameter(
            name, list[str], typer.Option(flag, metavar="YAML", help=BLOCK_HELP, rich_help_panel=heading)
        )
    setting = SETTINGS[name]
    if setting.parse is values.boolean:
        switch = typer.Option(f"{flag}/--no-{flag[2:]}", help=setting.help, rich_help_panel=heading)
        return flag_parameter(name, bool, switch)
    is_pair = setting.parse is values.ngram_range
    option = typer.Option(
        flag,
        metavar=setting.metavar,
        help=_help(setting),
        rich_help_panel=heading,
        callback=_check_pair if is_pair else None,
        autocompletion=(lambda: setting.choices) if setting.choices else None,
    )
    return flag_parameter(name, tuple[str, str] if is_pair else list[str] if setting.repeats else str, option)


def _help(setting: Setting) -> str:
    default = " ".join(map(str, setting.default)) if isinstance(setting.default, tuple) else setting.default
    return setting.help if default in (None, "") else f"{setting.help} Default: {default}."


def _check_pair(words: tuple[str, str] | None) -> tuple[str, str] | None:
    """Given one number, the flag takes the next word too, and typer would complain that this word is missing."""
    if words and not all(word.isdecimal() for word in words):
        raise typer.BadParameter("it takes two numbers, as in --ngram-range 1 2")
    return words


def with_bare_values(arguments: Sequence[str], names: Container[str | None]) -> list[str]:
    """Fill in the value of each of these settings whose flag may stand without one, which typer does not allow."""
    optional = {flag_of(name): setting for name, setting in SETTINGS.items() if setting.value_if_bare and name in names}
    filled = []
    for argument, following in zip(arguments, [*arguments[1:], "--"], strict=False):
        filled.append(argument)
        if argument in optional and following.startswith("-"):
            filled.append(optional[argument].value_if_bare or "")
    return filled


def config_from_flags(config_file: str | None, flags: Mapping[str, Any]) -> Config:
    given = {name: value for name, value in flags.items() if value not in (None, [], ())}
    if not config_file and "blocks" not in given:
        return Config.of(**given)
    from tfidf_cli.settings.yaml_file import read_config, read_value

    if "blocks" in given:
        given["blocks"] = [
            read_value(text if text.startswith("{") else f"{{{text}}}", "--block") for text in given["blocks"]
        ]
    return (read_config(config_file) if config_file else Config()).updated(**given)
