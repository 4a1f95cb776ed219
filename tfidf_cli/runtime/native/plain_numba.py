"""Running kernels under plain `numba.njit`, through numba's public interface alone.

Set NUMBA_BOUNDSCHECK=1 as well, and an index that is out of bounds raises an IndexError.
"""

from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from tfidf_cli.runtime.native import instructions
from tfidf_cli.runtime.native.numba_types import ARITHMETIC, named_tuple_class, numba_type
from tfidf_cli.runtime.native.signatures import HELPERS, ArrayType, Kernel, ParameterType, RecordType, parameter_types

_registered: set[Kernel] = set()


def jit(function: Kernel) -> Kernel:
    """A function that takes the kernel's arguments and runs it under numba. One thread at a time may call this."""
    _register_helpers()
    types = parameter_types(function)
    compiled = _compile(function, tuple(map(numba_type, types)))

    def call(*arguments: object) -> object:
        return compiled(*(_convert(argument, kind) for argument, kind in zip(arguments, types, strict=True)))

    return call


def _register_helpers() -> None:
    for function in (*instructions.ALL, *HELPERS):
        if function not in _registered:
            _registered.add(function)
            register_jitable(**ARITHMETIC)(function)


def _compile(function: Kernel, signature: tuple[numba.types.Type, ...]) -> Kernel:
    # numba's cache does not record whether bounds are checked, so checked code must stay out of it.
    if not numba.config.BOUNDSCHECK:
        try:
            return numba.njit(signature, nogil=True, cache=True, **ARITHMETIC)(function)
        except Exception:  # the cache may be damaged or unwritable; any other fault is raised again below
            pass
    return numba.njit(signature, nogil=True, **ARITHMETIC)(function)


def _convert(argument: Any, parameter: ParameterType) -> object:
    if isinstance(parameter, RecordType):
        arrays = [_writable_view(getattr(argument, name), array_type) for name, array_type in parameter.fields]
        return named_tuple_class(parameter)(*arrays)
    if isinstance(parameter, ArrayType):
        return _writable_view(argument, parameter)
    return parameter(argument)


class _WritableMemory:
    """Shows NumPy the memory of a read-only array as writable, and keeps that array alive."""

    def __init__(self, array: np.ndarray) -> None:
        self._array = array
        self.__array_interface__ = array.__array_interface__ | {"data": (array.ctypes.data, False)}


def _writable_view(array: np.ndarray, expected: ArrayType) -> np.ndarray:
    """numba would compile a kernel again for each mix of read-only and writable arrays."""
    expected.check(array)
    return array if array.flags.writeable else np.asarray(_WritableMemory(array))
