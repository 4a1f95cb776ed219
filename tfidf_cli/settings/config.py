"""The settings that a user gave, from flags, keywords or a file, kept apart from the defaults."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tfidf_cli.errors import SettingError
from tfidf_cli.phrases import suggest
from tfidf_cli.settings.blocks import BLOCK_SETTINGS, DEFAULT_KIND, BlockSettings, EncoderSettings
from tfidf_cli.settings.declaration import Setting, settings_of
from tfidf_cli.settings.schema import ClassifierSettings, DataSettings, Expectations
from tfidf_cli.settings.values import WordsFromFile

Values = dict[str, Any]  # parsed values, by the name of their setting

MAX_BLOCKS = 64
LONGEST_QUOTED_VALUE = 80
_CLASSES_OF_SECTION: dict[str, list[type]] = {
    "data": [DataSettings],
    "vectorizer": list(BLOCK_SETTINGS.values()),
    "classifier": [ClassifierSettings],
    "expect": [Expectations],
}
_SETTINGS_OF_SECTION = {
    section: {name: setting for settings_class in classes for name, setting in settings_of(settings_class).items()}
    for section, classes in _CLASSES_OF_SECTION.items()
}
SETTINGS = {name: setting for settings in _SETTINGS_OF_SECTION.values() for name, setting in settings.items()}
SECTION_KEYS = {section: list(settings) for section, settings in _SETTINGS_OF_SECTION.items()}
SECTION_KEYS["vectorizer"].append("blocks")

# The data settings, by the commands that take them
SPLITTING = ("group_column", "time_column")
TRAINING_COLUMNS = ("weight_column", *SPLITTING)
_OF_A_WHOLE_JOB = ("train", "test", "validation", "corrections", "holdout", "cv")
READING = tuple(name for name in SECTION_KEYS["data"] if name not in _OF_A_WHOLE_JOB + TRAINING_COLUMNS)
READING_TO_PREDICT = tuple(name for name in READING if name != "exact_labels")


@dataclass(frozen=True)
class Config:
    given: Values = field(default_factory=dict)
    name: str = ""
    sweep: Mapping[str, tuple[object, ...]] = field(default_factory=dict)  # for each setting, the values to try

    @classmethod
    def of(cls, **settings: object) -> Config:
        """Parse and check settings that are given by name."""
        return cls().updated(**settings)

    def updated(self, **settings: object) -> Config:
        parsed = {name: parse_setting(name, value) for name, value in settings.items()}
        return replace(self.without(*parsed), given=self.given | parsed)

    def section(self, section: str) -> Values:
        return {name: self.given[name] for name in SECTION_KEYS[section] if name in self.given}

    def without(self, *names: str) -> Config:
        given = {name: value for name, value in self.given.items() if name not in names}
        return Config(given, self.name, {name: values for name, values in self.sweep.items() if name not in names})

    @property
    def input_paths(self) -> list[str]:
        """The data and the stop lists that it names."""
        stop_lists = [level.get("stop_words") for level in (self.given, *(self.given.get("blocks") or ()))]
        stop_files = [words.path for words in stop_lists if isinstance(words, WordsFromFile)]
        return [*self.data.train, *self.data.test, *self.data.validation, *self.data.corrections, *stop_files]

    @property
    def data(self) -> DataSettings:
        data = DataSettings(**self.section("data"))
        if data.split and (data.test or data.validation):
            raise SettingError(
                f"The split {data.split!r} would apply to the test or validation data too. Leave it out, and write "
                "each split after its path, as in data.json:train and data.json:test."
            )
        return data

    @property
    def blocks(self) -> tuple[BlockSettings, ...]:
        """Each block takes what it does not set from the vectorizer section, if its kind has that setting."""
        shared = self.section("vectorizer")
        blocks: list[Values] = list(shared.get("blocks") or [{}])
        if self.adds_encoder:
            text_blocks = [block for block in blocks if BLOCK_SETTINGS[block.get("kind", DEFAULT_KIND)].reads_text]
            columns = {block.get("column") for block in text_blocks}  # if they agree on one, it reads that too
            blocks.append({"kind": EncoderSettings.kind, "column": columns.pop() if len(columns) == 1 else None})
        return tuple(_block_settings(shared | block) for block in blocks)

    @property
    def adds_encoder(self) -> bool:
        """Whether `encoder` adds a block after the others. It does unless `blocks` has a place for it."""
        kinds = [block.get("kind") for block in self.given.get("blocks") or ()]
        return bool(self.given.get("encoder")) and EncoderSettings.kind not in kinds

    @property
    def classifier(self) -> ClassifierSettings:
        return ClassifierSettings(**self.section("classifier"))

    @property
    def expect(self) -> Expectations:
        return Expectations(**self.section("expect"))


def section_of(name: str) -> str | None:
    return next((section for section, keys in SECTION_KEYS.items() if name in keys), None)


def flag_of(name: str) -> str:
    if name == "blocks":
        return "--block"
    return SETTINGS[name].flag or "--" + name.replace("_", "-")


def parse_setting(name: str, value: object, folder: str = "", where: str = "") -> object:
    """Check one setting. None means its default. Relative paths start from `folder`, and errors with `where`."""
    if name == "blocks":
        return _parse_blocks(value, folder, where)
    if name not in SETTINGS:
        raise SettingError(f"{where}There is no setting {name!r}. {suggest(name, [*SETTINGS, 'blocks'])}")
    return _parse(name, SETTINGS[name], value, folder, where)


def _parse(name: str, setting: Setting, value: object, folder: str, where: str) -> object:
    if value is None:
        return "none" if name in ("norm", "idf") else setting.default  # as scikit-learn reads norm=None
    if folder and setting.is_path:
        value = _resolve_paths(name, value, folder)
    try:
        return setting.parse(value)
    except ValueError as error:
        reason = str(error) if str(error).endswith((".", "?")) else f"{error}."
        shown = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        subject = f"{name} ({flag_of(name)})" if name in SETTINGS and not setting.block_only else name
        raise SettingError(f"{where}{subject} cannot be {shown[:LONGEST_QUOTED_VALUE]!r}: {reason}") from None


def _resolve_paths(name: str, value: object, folder: str) -> object:
    if isinstance(value, list) and name != "stop_words":  # a list of stop words holds the words themselves
        return [_resolve_paths(name, path, folder) for path in value]
    if not isinstance(value, str) or value in ("-", "english") or value.startswith("hf:") or "://" in value:
        return value
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(value)))
    is_name_on_hub = name == "encoder" and not os.path.isdir(path)
    return value if is_name_on_hub else path


def _parse_blocks(value: object, folder: str, where: str) -> tuple[Values, ...]:
    blocks = value or ()
    if not isinstance(blocks, list | tuple) or not all(isinstance(block, Mapping) for block in blocks):
        raise SettingError(f"{where}Each block must be a mapping, such as {{analyzer: char_wb, ngram_range: [2, 5]}}.")
    if len(blocks) > MAX_BLOCKS:
        raise SettingError(f"{where}A vectorizer may have at most {MAX_BLOCKS} blocks.")
    return tuple(_parse_block(block, folder, where) for block in blocks)


def _parse_block(block: Mapping[str, object], folder: str, where: str) -> Values:
    kind = str(block.get("kind") or DEFAULT_KIND)
    if kind not in BLOCK_SETTINGS:
        raise SettingError(f"{where}There is no kind of block {kind!r}. {suggest(kind, BLOCK_SETTINGS)}")
    declared = settings_of(BLOCK_SETTINGS[kind])
    parsed: Values = {}
    for name, value in block.items():
        if name == "kind":
            parsed[name] = kind
        elif name in declared:
            parsed[name] = _parse(name, declared[name], value, folder, where)
        else:
            raise SettingError(f"{where}A block of {kind} has no setting {name!r}. {suggest(str(name), declared)}")
    return parsed


def _block_settings(given: Values) -> BlockSettings:
    settings_class = BLOCK_SETTINGS[given.get("kind", DEFAULT_KIND)]
    if not settings_class.reads_text and not given.get("column"):
        raise SettingError(
            f"A {settings_class.kind} block needs a column: 'kind: {settings_class.kind}, column: NAME'."
        )
    if settings_class is EncoderSettings and not given.get("encoder"):
        raise SettingError("An encoder block needs a model: 'kind: encoder, encoder: NAME', or --encoder NAME.")
    return settings_class(**{name: value for name, value in given.items() if name in settings_of(settings_class)})
