"""Sparing every command the import of pydantic, with which typer converts values. It would add 80 ms."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any


class PlainConversion:
    """Our flags are text or switches, or have parsers of their own, so they need no more than this."""

    def __init__(self, parser: Callable[[Any], object] | None) -> None:
        self._parse = parser or (lambda value: value)

    def coerce(self, value: Any, param: Any, ctx: object) -> object:
        if value is None:
            return None
        return list(map(self._parse, value)) if param.multiple or param.nargs == -1 else self._parse(value)


def use_plain_conversion(parameters: Iterable[Any]) -> None:
    """This replaces a method that typer does not document, so pyproject.toml allows only the tested minor version."""
    for parameter in parameters:
        parameter.get_runtime_param = partial(PlainConversion, parameter.type_descriptor.parameter_info.parser)
