"""Configs as YAML. Scalars stay text until their setting parses them, so `no`, `01` and `1e-4` mean what they say."""

import io
import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from tfidf_cli.errors import SettingError, suggestion
from tfidf_cli.files import StrPath, atomic_write
from tfidf_cli.settings.config import KEYS, Config, parse_setting

MOST_BYTES, MOST_DEPTH, MOST_VALUES = 1_000_000, 20, 100_000
TOO_DEEP = f"values are nested more than {MOST_DEPTH} deep."


def read_config(path: StrPath) -> Config:
    with open(path, "rb") as stream:
        content = stream.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise SettingError(f"{path} is larger than {MOST_BYTES:,} bytes, too large for a config.")
    source, folder, counter = os.fspath(path), os.path.dirname(path) or ".", count()
    given, name = {}, Path(path).stem
    for section, node, where in _entries(_compose(content, source), source):
        if section == "name":
            name = str(_plain(node, source, counter))
            continue
        _check_section(section, where)
        for key, value, where in _entries(node, source):
            _check_key(section, key, where)
            given[key] = parse_setting(key, _plain(value, source, counter), folder, where)
    return Config(given, name)


def read_value(text: str, source: str) -> Any:
    """A YAML value given on the command line."""
    node = _compose(text, source)
    return None if node is None else _plain(node, source, count())


def apply_overrides(config: Config, overrides: Sequence[str]) -> Config:
    """Apply each SECTION.KEY=VALUE, or SECTION=null."""
    for override in overrides:
        dotted, equals, text = override.partition("=")
        section, _, key = dotted.partition(".")
        where = f"--set {override}: "
        if section == "name" and equals:
            config = Config(config.given, text)
            continue
        _check_section(section, where)
        if not equals or (not key and text != "null"):
            raise SettingError(f"{where}write SECTION.KEY=VALUE, or SECTION=null to clear a section.")
        if key:
            _check_key(section, key, where)
            is_yaml = key != "token_pattern" and text.startswith(("[", "{", "'", '"'))
            config = config.updated(**{key: read_value(text, "--set") if is_yaml or text == "null" else text})
        else:
            config = config.without(section)
    return config


def write_config(config: Config, path: StrPath) -> None:
    """Data paths are written relative to the file, as they will be read."""
    sections = {section: config.section(section) for section in KEYS if config.section(section)}
    folder = os.path.dirname(os.path.abspath(path))
    for key in {"train", "test"} & set(sections.get("data", ())):
        sources = sections["data"][key]
        sections["data"][key] = [os.path.relpath(each, folder) if os.path.exists(each) else each for each in sources]
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = False, 1000
    yaml.indent(sequence=4, offset=2)
    yaml.representer.add_representer(tuple, _short_list)
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda value: True
    yaml.dump(sections, text)
    with atomic_write(path) as stream:
        stream.write(text.getvalue().encode())


def _short_list(representer: Any, items: tuple[Any, ...]) -> Any:
    on_one_line = not any(isinstance(item, dict) for item in items)
    return representer.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=on_one_line)


def _check_section(section: str, where: str) -> None:
    if section not in KEYS:
        home = next((name for name, keys in KEYS.items() if section in keys), None)
        advice = f"It belongs under {home!r}." if home else suggestion(section, [*KEYS, "name"])
        raise SettingError(f"{where}There is no section {section!r}. {advice}")


def _check_key(section: str, key: str, where: str) -> None:
    if key not in KEYS[section]:
        home = next((name for name, keys in KEYS.items() if key in keys), None)
        advice = f"It belongs under {home!r}." if home else suggestion("C" if key == "c" else key, KEYS[section])
        raise SettingError(f"{where}{section} has no key {key!r}. {advice}")


def _compose(content: bytes | str, source: str) -> Any:
    try:
        depth = 0
        for event in YAML(typ="safe", pure=True).parse(content):
            depth += type(event).__name__.endswith("StartEvent") - type(event).__name__.endswith("EndEvent")
            if depth > MOST_DEPTH:
                raise SettingError(f"{_place(source, event.start_mark)}{TOO_DEEP}")
        return YAML(typ="safe", pure=True).compose(content)
    except YAMLError as error:
        where = _place(source, mark) if (mark := getattr(error, "problem_mark", None)) else f"{source}: "
        problem = getattr(error, "problem", None) or "it is not UTF-8 text"
        raise SettingError(f"{where}this is not valid YAML: {problem}.") from None


def _place(source: str, mark: Any) -> str:
    return f"{source}, line {mark.line + 1}: "


def _is_null(node: Any) -> bool:
    return node is None or node.tag == "tag:yaml.org,2002:null"


def _entries(node: Any, source: str) -> Iterator[tuple[str, Any, str]]:
    """The key, value and place of each entry of a mapping."""
    if _is_null(node):
        return
    if not isinstance(node, MappingNode) or not all(isinstance(key, ScalarNode) for key, _ in node.value):
        raise SettingError(f"{_place(source, node.start_mark)}expected lines of the form 'key: value'.")
    seen = set()
    for key, value in node.value:
        where = _place(source, key.start_mark)
        if key.value in seen:
            raise SettingError(f"{where}the key {key.value!r} is repeated. Keep one.")
        seen.add(key.value)
        yield key.value, value, where


def _plain(node: Any, source: str, counter: Iterator[int], depth: int = 0) -> Any:
    if depth > MOST_DEPTH:
        raise SettingError(f"{_place(source, node.start_mark)}{TOO_DEEP}")
    if next(counter) > MOST_VALUES:
        raise SettingError(f"{source} holds more than {MOST_VALUES:,} values once its aliases are expanded.")
    if isinstance(node, ScalarNode):
        return None if _is_null(node) else node.value
    if isinstance(node, MappingNode):
        return {key: _plain(value, source, counter, depth + 1) for key, value, _ in _entries(node, source)}
    return [_plain(item, source, counter, depth + 1) for item in node.value]
