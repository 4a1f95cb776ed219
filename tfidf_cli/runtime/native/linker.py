"""Linking compiled kernels into this process, and calling them."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any

import llvmlite.binding as llvm
import numpy as np

from tfidf_cli.runtime.native.signatures import (
    ArrayType,
    Kernel,
    ParameterType,
    RecordType,
    flat_parameter_types,
    parameter_types,
)

SYMBOL_PREFIX = "tfidf_"
WRONG_ARRAY = -(2**63)  # what an entry point returns instead of running its kernel
METH_FASTCALL = 0x80
# All that entry points use of Python's stable C API.
PYTHON_FUNCTIONS = (
    *("PyBytes_AsString", "PyFloat_AsDouble", "PyLong_AsLongLong", "PyLong_FromLongLong"),
    *("PyEval_SaveThread", "PyEval_RestoreThread", "PyErr_Occurred"),
)
_new_builtin = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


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
        for name in PYTHON_FUNCTIONS:
            llvm.add_symbol(name, ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        for code in object_files:
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def bind(self, function: Kernel) -> Kernel:
        """A function that takes the kernel's arguments and runs its machine code."""
        address = self._engine.get_function_address(SYMBOL_PREFIX + function.__name__)
        if not address:
            raise LookupError(f"{function.__name__} was not compiled; is its module in kernels.COMPILE_GROUPS?")
        _definitions.append(definition := _MethodDefinition(function.__name__.encode(), address, METH_FASTCALL, None))
        return _caller(function, definition)


class _MethodDefinition(ctypes.Structure):
    """Python's PyMethodDef."""

    _fields_ = (("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p))

    def for_arrays_like(self, types_and_dtypes: Sequence[tuple[type, np.dtype | None]]) -> Callable[..., int]:
        """The built-in function that takes arguments with these very type and dtype objects."""
        addresses = [id(item) for pair in types_and_dtypes for item in pair]
        return _new_builtin(ctypes.addressof(self), struct.pack(f"{len(addresses)}P", *addresses), None)


_definitions: list[_MethodDefinition] = []  # kept for ever, as built-in functions hold bare pointers to them


def _caller(function: Kernel, definition: _MethodDefinition) -> Kernel:
    """A function that flattens the kernel's arguments and calls its built-in.

    It is generated, as a dataclass's methods are, since a loop would take longer than the call itself.
    """
    kinds = list(flat_parameter_types(function))

    def check_and_run(*arguments: Any) -> int:
        for argument, kind in zip(arguments, kinds, strict=True):
            if isinstance(kind, ArrayType):
                kind.check(argument)
        # They are right after all. An unpickled array, for one, has a dtype object of its own.
        run = definition.for_arrays_like([(type(own), getattr(own, "dtype", None)) for own in arguments])
        if (result := run(*arguments)) == WRONG_ARRAY:
            raise RuntimeError(f"NumPy {np.__version__} lays out arrays in a way that is not supported")
        return result

    usual = definition.for_arrays_like([(np.ndarray, getattr(kind, "dtype", None)) for kind in kinds])
    names = [name for name in function.__annotations__ if name != "return"]
    flat = ", ".join(map(_flattened, names, parameter_types(function), strict=True))
    source = f"lambda {', '.join(names)}: _got if (_got := _usual({flat})) != {WRONG_ARRAY} else _checked({flat})"
    return eval(source, {"_usual": usual, "_checked": check_and_run})


def _flattened(name: str, kind: ParameterType) -> str:
    """Source for what the built-in function takes in place of this parameter."""
    if isinstance(kind, RecordType):
        return ", ".join(f"{name}.{field}" for field, _ in kind.fields)
    return name if isinstance(kind, ArrayType) else f"{kind.__name__}({name})"
