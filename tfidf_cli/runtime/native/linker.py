"""Linking compiled kernels into this process, and calling them."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any, cast

import llvmlite.binding as llvm
import numpy as np

from tfidf_cli.runtime.native.signatures import ArrayType, Kernel, RecordType, flat_parameter_types, parameter_types

SYMBOL_PREFIX = "tfidf_"
ENTRY_POINT = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p, ctypes.c_char_p)  # it releases the GIL
WRONG_ARRAY = -(2**63)  # what an entry point returns instead of running its kernel


def target_machine() -> llvm.TargetMachine:
    """This processor, with every instruction that it has."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    features = llvm.get_host_cpu_features().flatten()
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=3, jit=True)


class LinkedKernels:
    """Object code in which each kernel has one of the C functions in `entry_points`."""

    def __init__(self, object_files: Sequence[bytes]) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        for code in object_files:
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def bind(self, function: Kernel) -> Kernel:
        """A function that takes the kernel's arguments and runs its machine code."""
        address = self._engine.get_function_address(SYMBOL_PREFIX + function.__name__)
        if not address:
            raise LookupError(f"{function.__name__} was not compiled; is its module in kernels.COMPILE_GROUPS?")
        return _caller(function, ENTRY_POINT(address))


def _caller(function: Kernel, entry_point: Callable[[bytes, bytes], int]) -> Kernel:
    kinds = list(flat_parameter_types(function))
    array_types = [kind for kind in kinds if isinstance(kind, ArrayType)]
    pack = struct.Struct("".join({int: "q", float: "d"}.get(cast(type, kind), "P") for kind in kinds)).pack
    as_words, arrays_in = _flatteners(function)
    usual = _addresses([(np.ndarray, array_type.dtype) for array_type in array_types])

    def call(*arguments: Any) -> int:
        words = pack(*as_words(*arguments))
        if (result := entry_point(words, usual)) != WRONG_ARRAY:
            return result
        arrays = arrays_in(*arguments)
        for array, array_type in zip(arrays, array_types, strict=True):
            array_type.check(array)
        # They are right after all. An unpickled array, for one, has a dtype object of its own.
        if (result := entry_point(words, _addresses([(type(own), own.dtype) for own in arrays]))) == WRONG_ARRAY:
            raise RuntimeError(f"NumPy {np.__version__} lays out arrays in a way that is not supported")
        return result

    return call


def _flatteners(function: Kernel) -> tuple[Callable[..., tuple[Any, ...]], Callable[..., tuple[Any, ...]]]:
    """Two functions of the kernel's arguments: one gives each number and each array's id, the other the arrays.

    They are made from source, as a dataclass's methods are, since a loop would take longer than the call itself.
    """
    names = [name for name in function.__annotations__ if name != "return"]
    words, arrays = [], []
    for name, kind in zip(names, parameter_types(function), strict=True):
        if isinstance(kind, RecordType | ArrayType):
            own = [f"{name}.{field}" for field, _ in kind.fields] if isinstance(kind, RecordType) else [name]
            arrays += own
            words += [f"id({array})" for array in own]
        else:
            words.append(f"{kind.__name__}({name})")
    as_words, arrays_in = (eval(f"lambda {', '.join(names)}: ({', '.join(items)},)") for items in (words, arrays))
    return as_words, arrays_in


def _addresses(pairs: Sequence[tuple[object, object]]) -> bytes:
    return struct.pack(f"{2 * len(pairs)}P", *(id(item) for pair in pairs for item in pair))
