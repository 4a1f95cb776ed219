"""A quicker `@dataclass(frozen=True)`, for the many small classes that every command defines as it starts."""

from dataclasses import Field, dataclass, field, fields
from typing import Any, dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(Field, field))
def frozen[T](cls: type[T]) -> type[T]:
    """Make a dataclass whose fields mypy keeps from being changed. Instances are compared by identity.

    `dataclass(frozen=True)` compiles six methods for each class, which would add 30 ms to every command. This
    compiles only `__init__`. Classes that users hold, or that are compared by value, use the standard decorator.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else `dataclass` works one out from the signature
    cls.__repr__ = _repr  # type: ignore[method-assign]
    return dataclass(eq=False, repr=False)(cls)


def _repr(self: Any) -> str:
    values = ", ".join(f"{own.name}={getattr(self, own.name)!r}" for own in fields(self))
    return f"{type(self).__name__}({values})"
