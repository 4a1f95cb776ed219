"""Configs as YAML. Scalars stay text until their setting parses them, so `no`, `01` and `1e-4` mean what they say."""

import codecs
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import StreamMark
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.representer import BaseRepresenter

from tfidf_cli.errors import SettingError
from tfidf_cli.files import StrPath, atomic_write, open_binary
from tfidf_cli.phrases import suggest
from tfidf_cli.settings.config import SECTION_KEYS, Config, Values, parse_setting, section_of
from tfidf_cli.settings.values import WordsFromFile

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 1_000_000, 20, 100_000
NOT_CONFIGS = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".arrow", ".xlsx", ".npz", ".gz")
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep."


def read_config(path: StrPath, may_sweep: bool = False) -> Config:
    with open_binary(path) as stream:
        content = stream.read(MAX_BYTES + 1)
    _refuse_data(path, content)
    if len(content) > MAX_BYTES:
        raise SettingError(f"{path} is larger than {MAX_BYTES:,} bytes, too large for a config.")
    source, folder, values_seen = os.fspath(path), os.path.dirname(path) or ".", count()
    given, name = {}, Path(path).stem
    sweep: dict[str, tuple[object, ...]] = {}
    for section, node, where in _entries(_compose(content, source), source):
        if section == "name":
            name = str(_to_python(node, source, values_seen))
            continue
        if section == "sweep":
            if not may_sweep and not _is_null(node):
                raise SettingError(f"{where}only `tfidf run` takes a sweep. Give each setting one value instead.")
            for dotted, listed, where in _entries(node, source):
                sweep |= _swept(dotted, _to_python(listed, source, values_seen), folder, where)
            continue
        _check_section(section, where)
        for key, value, where in _entries(node, source):
            _check_key(section, key, where)
            given[key] = parse_setting(key, _to_python(value, source, values_seen), folder, where)
    return Config(given, name, sweep)


def _swept(dotted: str, listed: object, folder: str, where: str) -> dict[str, tuple[object, ...]]:
    """One entry of a sweep, parsed."""
    section, _, key = dotted.partition(".")
    if not key:
        example = f"{own}.{dotted}" if (own := section_of(dotted)) else "vectorizer.min_df"
        raise SettingError(f"{where}a key in a sweep is SECTION.KEY, as in {example}.")
    _check_section(section, where)
    _check_key(section, key, where)
    if section == "expect":
        raise SettingError(f"{where}expect cannot be swept, as it changes no result.")
    if not isinstance(listed, list) or not listed:
        raise SettingError(f"{where}give {dotted} a list of the values to try, in square brackets.")
    return {key: tuple(parse_setting(key, value, folder, where) for value in listed)}


def _refuse_data(path: StrPath, content: bytes) -> None:
    """Data is easily given where a config belongs, and YAML's own errors would not say so."""
    name = os.fspath(path).lower()
    is_binary = b"\0" in content and not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    has_no_key = b":" not in content.lstrip().partition(b"\n")[0]
    may_be_config = name.endswith((".yaml", ".yml")) or content.lstrip().startswith((b"#", b"%", b"---", b"{"))
    if name.endswith(NOT_CONFIGS) or is_binary or (has_no_key and content.strip() and not may_be_config):
        raise SettingError(
            f"{path} is not a YAML config. If it is data, use `tfidf train {path} -o model.npz`, "
            "or name it in a config as `data: {train: FILE}`."
        )


def read_value(text: str, source: str) -> object:
    """A YAML value given on the command line."""
    node = _compose(text, source)
    return None if node is None else _to_python(node, source, count())


def apply_overrides(config: Config, overrides: Sequence[str]) -> Config:
    """Apply each SECTION.KEY=VALUE, sweep.SECTION.KEY=[VALUES] or SECTION=null. One value ends a setting's sweep."""
    for override in overrides:
        dotted, equals, text = override.partition("=")
        section, _, key = dotted.partition(".")
        where = f"--set {override}: "
        if section == "name" and equals:
            config = replace(config, name=text)
            continue
        if section == "sweep":
            swept = (
                {}
                if override == "sweep=null"
                else {**config.sweep, **_swept(key, read_value(text, "--set"), "", where)}
            )
            config = replace(config, sweep=swept)
            continue
        _check_section(section, where)
        if not equals or (not key and text != "null"):
            raise SettingError(f"{where}write SECTION.KEY=VALUE, or SECTION=null to clear a section.")
        if key:
            _check_key(section, key, where)
            is_yaml = key != "token_pattern" and text.startswith(("[", "{", "'", '"'))
            config = config.updated(**{key: read_value(text, "--set") if is_yaml or text == "null" else text})
        else:
            config = config.without(*SECTION_KEYS[section])
    return config


def write_config(config: Config, path: StrPath) -> None:
    """Data paths are written relative to the file, as they will be read."""
    sections = {section: config.section(section) for section in SECTION_KEYS if config.section(section)}
    folder = os.path.dirname(os.path.abspath(path))
    for key in {"train", "test", "validation", "corrections"} & set(sections.get("data", ())):
        sections["data"][key] = [_relative_to(folder, source) for source in sections["data"][key]]
    if "vectorizer" in sections:
        sections["vectorizer"] = _with_relative_encoders(folder, sections["vectorizer"])
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = False, 1000
    yaml.indent(sequence=4, offset=2)
    for kind in (tuple, WordsFromFile):
        yaml.representer.add_representer(kind, _short_list)
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda value: True
    yaml.dump(sections, text)
    with atomic_write(path) as stream:
        stream.write(text.getvalue().encode())


def _relative_to(folder: str, path_or_name: str) -> str:
    return os.path.relpath(path_or_name, folder) if os.path.exists(path_or_name) else path_or_name


def _with_relative_encoders(folder: str, settings: Values) -> Values:
    """For the vectorizer section, or one of its blocks."""
    if settings.get("encoder"):
        settings = settings | {"encoder": _relative_to(folder, settings["encoder"])}
    if settings.get("blocks"):
        settings = settings | {"blocks": tuple(_with_relative_encoders(folder, block) for block in settings["blocks"])}
    return settings


def _short_list(representer: BaseRepresenter, items: tuple[object, ...]) -> Node:
    on_one_line = not any(isinstance(item, dict) for item in items)
    return representer.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=on_one_line)


def _check_section(section: str, where: str) -> None:
    if section not in SECTION_KEYS:
        own_section = section_of(section)
        advice = (
            f"It belongs under {own_section!r}." if own_section else suggest(section, [*SECTION_KEYS, "name", "sweep"])
        )
        raise SettingError(f"{where}There is no section {section!r}. {advice}")


def _check_key(section: str, key: str, where: str) -> None:
    if key not in SECTION_KEYS[section]:
        own_section = section_of(key)
        advice = (
            f"It belongs under {own_section!r}."
            if own_section
            else suggest("C" if key == "c" else key, SECTION_KEYS[section])
        )
        raise SettingError(f"{where}{section} has no key {key!r}. {advice}")


def _compose(content: bytes | str, source: str) -> Node | None:
    """The tree of nodes. Its depth is checked first, because building it recurses."""
    try:
        depth = 0
        for event in YAML(typ="safe", pure=True).parse(content):
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise SettingError(f"{_location(source, event.start_mark)}{TOO_DEEP}")
        return YAML(typ="safe", pure=True).compose(content)
    except YAMLError as error:
        where = _location(source, mark) if (mark := getattr(error, "problem_mark", None)) else f"{source}: "
        problem = getattr(error, "problem", None) or "it is not UTF-8 text"
        raise SettingError(f"{where}this is not valid YAML: {problem}.") from None


def _location(source: str, mark: StreamMark) -> str:
    return f"{source}, line {mark.line + 1}: "


def _is_null(node: Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"


def _entries(node: Node | None, source: str) -> Iterator[tuple[str, Node, str]]:
    """The key, value and location of each entry of a mapping."""
    if node is None or _is_null(node):
        return
    if not isinstance(node, MappingNode) or not all(isinstance(key, ScalarNode) for key, _ in node.value):
        raise SettingError(f"{_location(source, node.start_mark)}expected lines of the form 'key: value'.")
    seen = set()
    for key, value in node.value:
        where = _location(source, key.start_mark)
        if key.value in seen:
            raise SettingError(f"{where}the key {key.value!r} is repeated. Keep one.")
        seen.add(key.value)
        yield key.value, value, where


def _to_python(node: Node, source: str, values_seen: Iterator[int], depth: int = 0) -> object:
    """Strings, lists and dictionaries. Aliases are expanded here, so the limits are checked again."""
    if depth > MAX_DEPTH:
        raise SettingError(f"{_location(source, node.start_mark)}{TOO_DEEP}")
    if next(values_seen) > MAX_VALUES:
        raise SettingError(f"{source} holds more than {MAX_VALUES:,} values once its aliases are expanded.")
    if isinstance(node, ScalarNode):
        return None if _is_null(node) else node.value
    if isinstance(node, MappingNode):
        return {key: _to_python(value, source, values_seen, depth + 1) for key, value, _ in _entries(node, source)}
    return [_to_python(item, source, values_seen, depth + 1) for item in node.value]
