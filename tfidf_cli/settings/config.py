"""The settings that a user gave, from flags, keywords or a file, kept apart from the defaults."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tfidf_cli.errors import SettingError, suggestion
from tfidf_cli.settings.schema import SECTIONS, ClassifierSettings, DataSettings, Expectations, VectorizerSettings

FIELDS = {each.name: each for section in SECTIONS.values() for each in dataclasses.fields(section)}
KEYS = {name: [each.name for each in dataclasses.fields(section)] for name, section in SECTIONS.items()}
BLOCK_KEYS = tuple(KEYS["vectorizer"])
KEYS["vectorizer"].append("blocks")
MOST_BLOCKS = 64


def flag_of(name: str) -> str:
    return "--block" if name == "blocks" else FIELDS[name].metadata.get("flag", "--" + name.replace("_", "-"))


def parse_setting(name: str, value: Any, folder: str = "", where: str = "") -> Any:
    """Check one setting. None means its default; relative paths start from `folder`."""
    if name == "blocks":
        return _parse_blocks(value, folder, where)
    if name not in FIELDS:
        raise SettingError(f"{where}There is no setting {name!r}. {suggestion(name, [*FIELDS, 'blocks'])}")
    traits = FIELDS[name].metadata
    if value is None:
        return "none" if name in ("norm", "idf") else FIELDS[name].default
    if folder and traits.get("path"):
        value = _resolve_paths(name, value, folder)
    try:
        return traits["parse"](value)
    except ValueError as error:
        reason = str(error) if str(error).endswith((".", "?")) else f"{error}."
        shown = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        raise SettingError(f"{where}{name} ({flag_of(name)}) cannot be {shown[:80]!r}: {reason}") from None


def _resolve_paths(name: str, value: Any, folder: str) -> Any:
    if isinstance(value, list) and name != "stop_words":
        return [_resolve_paths(name, each, folder) for each in value]
    if not isinstance(value, str) or value in ("-", "english") or value.startswith("hf:") or "://" in value:
        return value
    return os.path.normpath(os.path.join(folder, os.path.expanduser(value)))


def _parse_blocks(value: Any, folder: str, where: str) -> tuple[dict[str, Any], ...]:
    blocks = value or ()
    if not isinstance(blocks, list | tuple) or not all(isinstance(block, Mapping) for block in blocks):
        raise SettingError(f"{where}Each block must be a mapping, such as {{analyzer: char_wb, ngram_range: [2, 5]}}.")
    if len(blocks) > MOST_BLOCKS:
        raise SettingError(f"{where}A vectorizer may have at most {MOST_BLOCKS} blocks.")
    for key in (key for block in blocks for key in block if key not in BLOCK_KEYS):
        raise SettingError(f"{where}A block has no setting {key!r}. {suggestion(key, BLOCK_KEYS)}")
    return tuple({key: parse_setting(key, each, folder, where) for key, each in block.items()} for block in blocks)


@dataclass(frozen=True)
class Config:
    given: Mapping[str, Any] = field(default_factory=dict)  # parsed values, by setting name
    name: str = ""

    def updated(self, **settings: Any) -> Config:
        parsed = {name: parse_setting(name, value) for name, value in settings.items()}
        return Config({**self.given, **parsed}, self.name)

    def section(self, section: str) -> dict[str, Any]:
        return {name: self.given[name] for name in KEYS[section] if name in self.given}

    def without(self, section: str) -> Config:
        return Config({name: value for name, value in self.given.items() if name not in KEYS[section]}, self.name)

    @property
    def data(self) -> DataSettings:
        return DataSettings(**self.section("data"))

    @property
    def blocks(self) -> tuple[VectorizerSettings, ...]:
        """Each block takes what it does not set from the section around it."""
        common = self.section("vectorizer")
        return tuple(VectorizerSettings(**common | block) for block in common.pop("blocks", None) or [{}])

    @property
    def classifier(self) -> ClassifierSettings:
        return ClassifierSettings(**self.section("classifier"))

    @property
    def expect(self) -> Expectations:
        return Expectations(**self.section("expect"))


def changed(settings: Any) -> dict[str, Any]:
    """The settings that differ from their defaults. The counts 1 and 1.0 differ."""
    values = dataclasses.asdict(settings)
    return {name: value for name, value in values.items() if repr(value) != repr(FIELDS[name].default)}
