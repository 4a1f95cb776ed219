"""No output of a command may replace one of its inputs, or another of its outputs."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from tfidf_cli.cli.options import INPUT_PARAMETERS, OUTPUT_PARAMETERS
from tfidf_cli.errors import SettingError
from tfidf_cli.settings import values
from tfidf_cli.settings.config import Config


def check_outputs(flags: Mapping[str, Any], configs: Sequence[Config], may_use_stdout: bool = False) -> None:
    inputs = [path for name in INPUT_PARAMETERS for path in values.texts(flags.get(name) or ())]
    taken = set(map(os.path.realpath, [*inputs, *(path for config in configs for path in config.input_paths)]))
    for name in OUTPUT_PARAMETERS:
        path, flag = flags.get(name), "--" + name.replace("_", "-")
        if not path or path == os.devnull or (path == "-" and may_use_stdout):
            continue
        if path == "-":
            raise SettingError(f"{flag} needs a file name, as stdout carries this command's result.")
        if os.path.isdir(path):
            raise SettingError(f"{flag} {path} is a folder. Give the name of a file.")
        if os.path.realpath(path) in taken:
            raise SettingError(f"{flag} {path} would overwrite another file of this command. Choose another name.")
        taken.add(os.path.realpath(path))
