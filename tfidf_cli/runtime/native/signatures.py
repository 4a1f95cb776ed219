"""Which kernels there are, and the types of their parameters, as read from their annotations."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

Kernel = Callable[..., object]

KERNELS: list[Kernel] = []
HELPERS: list[Kernel] = []


class ArrayType(NamedTuple):
    name: str
    dtype: np.dtype
    dimensions: int

    def check(self, array: np.ndarray) -> None:
        """Machine code would misread any other array without noticing."""
        if not isinstance(array, np.ndarray):
            raise TypeError(f"a kernel needs {self.name}, not {type(array).__name__}")
        if array.dtype != self.dtype or array.ndim != self.dimensions or not array.flags.c_contiguous:
            raise TypeError(f"a kernel needs contiguous {self.name}, not {array.dtype} of shape {array.shape}")


class RecordType(NamedTuple):
    """A dataclass of arrays."""

    name: str
    fields: tuple[tuple[str, ArrayType], ...]


ScalarType = type[int] | type[float]
ParameterType = ScalarType | ArrayType | RecordType

SCALAR_TYPES: dict[str, ScalarType] = {"int": int, "bool": int, "float": float}
ARRAY_TYPES = {
    name: ArrayType(name, np.dtype(dtype), dimensions)
    for name, dtype, dimensions in (
        ("Bytes", "uint8", 1),
        ("Mask", "bool", 1),
        ("Ints", "int32", 1),
        ("Longs", "int64", 1),
        ("Floats", "float32", 1),
        ("Doubles", "float64", 1),
        ("Floats2D", "float32", 2),
        ("Doubles2D", "float64", 2),
    )
}


@functools.cache
def parameter_types(function: Kernel) -> list[ParameterType]:
    """The type of each parameter. The kernel's module must have `from __future__ import annotations`."""
    module = sys.modules[function.__module__]
    types: list[ParameterType] = []
    for parameter, annotation in function.__annotations__.items():
        if parameter == "return":
            continue
        if annotation in SCALAR_TYPES:
            types.append(SCALAR_TYPES[annotation])
        elif annotation in ARRAY_TYPES:
            types.append(ARRAY_TYPES[annotation])
        else:
            fields = getattr(module, annotation).__annotations__
            types.append(RecordType(annotation, tuple((name, ARRAY_TYPES[kind]) for name, kind in fields.items())))
    return types


def flat_parameter_types(function: Kernel) -> Iterator[ScalarType | ArrayType]:
    """Like `parameter_types`, with each dataclass replaced by its arrays."""
    for parameter in parameter_types(function):
        if isinstance(parameter, RecordType):
            yield from (array for _, array in parameter.fields)
        else:
            yield parameter
