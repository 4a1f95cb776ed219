"""Runs numba kernels without importing numba.

Importing numba and loading one cached function takes longer than most commands take in all. So a child
process compiles `tfidf_cli.kernels` to machine code once, and later runs only link that code.

A kernel is a plain function of numbers, the array types named here, and dataclasses of such arrays. It
runs without the GIL, allocates nothing, checks no bounds and takes no negative indices. An array that it
writes must not overlap another argument.
"""

import ctypes
import dataclasses
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Flags: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
FloatGrid: TypeAlias = NDArray[np.float32]
DoubleGrid: TypeAlias = NDArray[np.float64]

ARRAYS = {  # annotation -> (dtype, dimensions)
    "Bytes": ("uint8", 1),
    "Flags": ("bool", 1),
    "Ints": ("int32", 1),
    "Longs": ("int64", 1),
    "Floats": ("float32", 1),
    "Doubles": ("float64", 1),
    "FloatGrid": ("float32", 2),
    "DoubleGrid": ("float64", 2),
}
SCALARS: dict[str, Any] = {"int": ctypes.c_int64, "bool": ctypes.c_int64, "float": ctypes.c_double}

P = ParamSpec("P")
R = TypeVar("R")
kernels: list[Callable[..., Any]] = []
helpers: list[Callable[..., Any]] = []


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call. It is compiled into each of them."""
    helpers.append(function)
    return function


def prefetch(array: NDArray[Any], index: int) -> None:
    """Ask the processor to start loading `array.flat[index]`. Any index is safe."""


def add_4(target: Floats, at: int, source: Floats, start: int, factor: np.float32) -> None:
    """One vector instruction. Left to itself, LLVM splits such short loops badly."""
    target.flat[at : at + 4] += factor * source.flat[start : start + 4]


def add_8(target: Floats, at: int, source: Floats, start: int, factor: np.float32) -> None:
    target.flat[at : at + 8] += factor * source.flat[start : start + 8]


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function to run as machine code. It takes positional arguments and returns an int or nothing."""
    kernels.append(function)

    @functools.cache
    def entry() -> Any:
        from tfidf_cli.native.library import address_of

        return ctypes.CFUNCTYPE(ctypes.c_int64)(address_of(function.__name__))

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        pairs = zip(parameters(function), args, strict=True)
        return entry()(*(word for kind, value in pairs for word in _machine_words(kind, value)))

    return call


@functools.cache
def parameters(owner: Any) -> list[Any]:
    """The kind of each parameter or field: a key of ARRAYS or SCALARS, or a dataclass."""
    scope = vars(sys.modules[owner.__module__])
    names = [kind for name, kind in owner.__annotations__.items() if name != "return"]
    return [name if name in ARRAYS or name in SCALARS else scope[name] for name in names]


def _machine_words(kind: Any, value: Any) -> Iterator[Any]:
    if kind in SCALARS:
        yield SCALARS[kind](value)
    elif kind in ARRAYS:
        dtype, dimensions = ARRAYS[kind]
        if value.dtype != dtype or value.ndim != dimensions or not value.flags.c_contiguous:
            raise TypeError(f"a kernel needs contiguous {kind}, not {value.dtype} of shape {value.shape}")
        yield ctypes.c_void_p(value.ctypes.data)
        yield from map(ctypes.c_int64, value.shape)
    else:
        for field, inner in zip(dataclasses.fields(kind), parameters(kind), strict=True):
            yield from _machine_words(inner, getattr(value, field.name))
