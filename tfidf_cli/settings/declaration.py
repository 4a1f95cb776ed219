"""How a setting is declared: as a dataclass field that also says how to parse and describe it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from tfidf_cli.frozen import frozen
from tfidf_cli.settings import values


@frozen
class Setting:
    default: object
    parse: Callable[[object], object]
    metavar: str  # stands for the value in the help
    help: str
    flag: str | None = None  # if it is not the setting's name with dashes
    choices: tuple[str, ...] = ()
    value_if_bare: str | None = None  # what the flag means with no value after it
    repeats: bool = False  # the flag can be given several times
    is_path: bool = False  # in a YAML file, it is relative to that file
    block_only: bool = False  # it has no flag of its own, and is set inside --block


def setting(default: object, parse: Callable[[object], object], metavar: str, help: str, **options: Any) -> Any:
    """A field for a settings class. `options` are the other fields of `Setting`."""
    return dataclasses.field(default=default, metadata={"setting": Setting(default, parse, metavar, help, **options)})


def one_of(default: str | None, choices: tuple[str, ...], help: str, metavar: str = "", **options: Any) -> Any:
    return setting(default, values.choice(*choices), metavar or "|".join(choices), help, choices=choices, **options)


def switch(default: bool | None, help: str) -> Any:
    """A setting with the flags --NAME and --no-NAME."""
    return setting(default, values.boolean, "", help)


def settings_of(settings_class: type) -> dict[str, Setting]:
    return {field.name: field.metadata["setting"] for field in dataclasses.fields(settings_class)}


def as_dict(settings: object) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in settings_of(type(settings))}


def non_default(settings: object) -> dict[str, Any]:
    """The settings that differ from their defaults. They are compared as text, since 1 and 1.0 differ in meaning."""
    declared = settings_of(type(settings))
    return {name: value for name, value in as_dict(settings).items() if repr(value) != repr(declared[name].default)}
