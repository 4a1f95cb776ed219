"""Checking a command's outputs before any work: each can be written, and destroys nothing."""

import fnmatch
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tfidf_cli.artifacts.format import check_may_replace, starts_like_artifact
from tfidf_cli.cli.options import INPUT_PARAMETERS, OUTPUT_PARAMETERS
from tfidf_cli.data.sources.paths import DATA_EXTENSIONS, is_glob, path_and_split
from tfidf_cli.errors import SettingError
from tfidf_cli.files import check_writable, holds_anything, is_url, open_binary, plain_path
from tfidf_cli.settings import values
from tfidf_cli.settings.config import Config

COMMANDS_THAT_SAVE_ARTIFACTS = ("fit_vectorizer", "transform", "train", "tune")
COMMANDS_THAT_WRITE_RECORDS = ("predict", "audit", "select")
RESULTS_HEADER = b"config,tested_on,"  # of `run --table` as CSV

Identity = tuple[int, int] | str  # a file's device and number or, for one that does not exist here, its full name


def check_outputs(command: str, flags: Mapping[str, Any], configs: Sequence[Config]) -> None:
    inputs = _inputs(flags, configs)
    if any(os.path.isfile(path) and is_standard_output(path) for path in inputs):
        raise SettingError("Standard output goes to one of the inputs. Redirect it to another file.")
    taken = set(map(_identity, inputs))
    for flag, path in _outputs(flags):
        if path == os.devnull or (path == "-" and command == "predict"):
            continue
        if path == "-":
            raise SettingError(f"{flag} needs a file name, as stdout carries this command's result.")
        if _identity(path) in taken and (os.path.isfile(path) or not os.path.exists(path)):
            raise SettingError(f"{flag} {path} would overwrite another file of this command. Choose another name.")
        taken.add(_identity(path))
        _check_output(command, flag, path, inputs)


def _check_output(command: str, flag: str, path: str, inputs: Sequence[str]) -> None:
    check_writable(path)
    is_artifact = flag == "--output" and command in COMMANDS_THAT_SAVE_ARTIFACTS
    is_artifact |= flag == "--output-dir" and path.endswith(".npz")
    is_skipped_in_folders = is_artifact and path.endswith(".npz")
    if not is_skipped_in_folders:
        _refuse_if_read_as_data(flag, path, inputs)
    if is_artifact:
        check_may_replace(path)
    elif holds_anything(path):
        may_look_like_data = command in COMMANDS_THAT_WRITE_RECORDS or flag == "--output-dir"
        may_look_like_data |= flag == "--table" and _is_table_of_results(path)
        if starts_like_artifact(path) or (path.lower().endswith(DATA_EXTENSIONS) and not may_look_like_data):
            raise SettingError(
                f"{flag} {path} would replace a file of another kind. Choose another name, or delete it."
            )


def _is_table_of_results(path: str) -> bool:
    with open_binary(path) as stream:
        return stream.read(len(RESULTS_HEADER)) == RESULTS_HEADER


def _inputs(flags: Mapping[str, Any], configs: Sequence[Config]) -> list[str]:
    given = [path for name in INPUT_PARAMETERS for path in values.texts(flags.get(name) or ())]
    given += [path for config in configs for path in config.input_paths]
    return [path_and_split(argument.rpartition("::")[2])[0] for argument in given]  # the last part is the outer file


def is_standard_output(path: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(os.stat(path), os.fstat(sys.stdout.fileno()))
    return False


def _outputs(flags: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    if isinstance(folder := flags.get("plots"), str):
        from tfidf_cli.report.charts import plot_paths

        flags = {**flags, "plots": list(plot_paths(folder).values())}
    for name in OUTPUT_PARAMETERS:
        for path in values.texts(flags.get(name) or ()):
            yield "--" + name.replace("_", "-"), plain_path(path)


def _identity(path: str) -> Identity:
    with suppress(OSError, ValueError):
        status = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
        return status.st_dev, status.st_ino
    return path if is_url(path) else os.path.realpath(path)


def _refuse_if_read_as_data(flag: str, path: str, inputs: Sequence[str]) -> None:
    for source in inputs:
        if _is_among(path, source):
            raise SettingError(f"{flag} {path} is in {source}, where it is read as data. Choose a place outside it.")


def _is_among(path: str, source: str) -> bool:
    """Whether the path is, or would be, one of the files that a folder or a pattern stands for."""
    if is_glob(source):
        return fnmatch.fnmatch(*(own if is_url(own) else os.path.realpath(own) for own in (path, source)))
    if is_url(source):
        return path.startswith(source.rstrip("/") + "/")
    if not os.path.isdir(source):
        return False
    folders = (source, *(_links_in(source) if os.path.exists(path) else ()))
    return any(
        os.path.join(os.path.realpath(path), "").startswith(os.path.join(os.path.realpath(own), "")) for own in folders
    )


def _links_in(folder: str) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.is_symlink():
            yield entry.path
        elif entry.is_dir():
            yield from _links_in(entry.path)
