"""Linking compiled kernels into this process, and calling them."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm
import numpy as np

from tfidf_cli.runtime.native.signatures import ArrayType, Kernel, RecordType, flat_parameter_types, parameter_types

SYMBOL_PREFIX = "tfidf_"


def target_machine() -> llvm.TargetMachine:
    """This processor, with every instruction that it has."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    features = llvm.get_host_cpu_features().flatten()
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=3, jit=True)


class LinkedKernels:
    """Object code in which each kernel is a C function that takes an array as a pointer and a shape."""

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
        entry_point = ctypes.CFUNCTYPE(ctypes.c_int64, *_c_types(function))(address)
        types = parameter_types(function)

        def call(*arguments: Any) -> int:
            words: list[int | float] = []
            for parameter, argument in zip(types, arguments, strict=True):
                if isinstance(parameter, RecordType):
                    for name, array_type in parameter.fields:
                        words += _pointer_and_shape(getattr(argument, name), array_type)
                elif isinstance(parameter, ArrayType):
                    words += _pointer_and_shape(argument, parameter)
                else:
                    words.append(parameter(argument))
            return entry_point(*words)

        return call


def _c_types(function: Kernel) -> list[type]:
    types: list[type] = []
    for parameter in flat_parameter_types(function):
        if isinstance(parameter, ArrayType):
            types += [ctypes.c_void_p, *[ctypes.c_int64] * parameter.dimensions]
        else:
            types.append(ctypes.c_double if parameter is float else ctypes.c_int64)
    return types


def _pointer_and_shape(array: np.ndarray, expected: ArrayType) -> tuple[int, ...]:
    expected.check(array)
    return array.ctypes.data, *array.shape
