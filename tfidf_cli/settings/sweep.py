"""From a config with a sweep to one config for each combination of its values."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping, Sequence
from itertools import product

from tfidf_cli.errors import SettingError
from tfidf_cli.frozen import frozen
from tfidf_cli.settings.config import SETTINGS, Config, section_of
from tfidf_cli.settings.values import ENGLISH_STOP_WORDS, WordsFromFile

MAX_COMBINATIONS = 1000
_is_fit_for_a_name = re.compile(r"[\w.+-]{1,40}").fullmatch  # a name is also that of a folder


@frozen
class Combination:
    """A config without a sweep is a single one of these."""

    config: Config
    source: Config  # with the sweep
    value_names: Mapping[str, str]  # for each swept setting, a short text for its value here

    @property
    def swept_values(self) -> dict[str, object]:
        """A stop list goes by its name."""
        return {
            f"{section_of(name)}.{name}": text if name == "stop_words" else self.config.given[name]
            for name, text in self.value_names.items()
        }

    @property
    def value_names_but_seed(self) -> dict[str, str]:
        """Equal for the combinations of one sweep that repeat an experiment."""
        return {name: text for name, text in self.value_names.items() if name != "seed"}


def combinations(config: Config) -> list[Combination]:
    """The last setting changes fastest."""
    count = math.prod(map(len, config.sweep.values()))
    if count > MAX_COMBINATIONS:
        raise SettingError(
            f"The sweep of {config.name} has {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}. "
            "Try fewer values, or let `tfidf tune` search."
        )
    choices = [list(zip(_value_names(name, values), values, strict=True)) for name, values in config.sweep.items()]
    made = []
    for chosen in product(*choices):
        value_names = {name: text for name, (text, _) in zip(config.sweep, chosen, strict=True)}
        values = {name: value for name, (_, value) in zip(config.sweep, chosen, strict=True)}
        made.append(
            Combination(Config(config.given | values, name_with(config.name, value_names)), config, value_names)
        )
    _refuse_repeats([own.config for own in made])
    return made


def name_with(name: str, value_names: Mapping[str, str], separator: str = ",") -> str:
    """Such as `news,min_df=2,seed=0`."""
    return separator.join([name, *(f"{setting}={text}" for setting, text in value_names.items())])


def _value_names(name: str, values: Sequence[object]) -> list[str]:
    """A value that does not suit a file name, or that would read like another, goes by its place in the list."""
    texts = [_as_text(value, is_path=name in SETTINGS and SETTINGS[name].is_path) for value in values]
    return [
        text if _is_fit_for_a_name(text) and texts.count(text) == 1 else f"value{number}"
        for number, text in enumerate(texts, 1)
    ]


def _as_text(value: object, is_path: bool) -> str:
    if isinstance(value, WordsFromFile):
        return "english" if value.path == str(ENGLISH_STOP_WORDS) else os.path.basename(value.path)
    if isinstance(value, tuple):
        return "-".join(_as_text(item, is_path) for item in value) or "none"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return os.path.basename(str(value)) if is_path else str(value)


def _refuse_repeats(configs: Sequence[Config]) -> None:
    first_names: dict[str, str] = {}
    for config in configs:
        settings = repr((config.data, config.blocks, config.classifier))  # as text, since 1 and 1.0 differ in meaning
        if (first := first_names.setdefault(settings, config.name)) != config.name:
            raise SettingError(
                f"{first} and {config.name} have the same settings. Either a swept value is repeated, or every block "
                "sets its own."
            )
