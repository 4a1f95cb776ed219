"""The child process: `python -m tfidf_cli.native.compiler MODULE...` writes those kernels as object code."""

import collections
import dataclasses
import functools
import gc
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.cpython import slicing
from numba.extending import register_jitable

from tfidf_cli import native
from tfidf_cli.native import instructions
from tfidf_cli.native.library import target_machine

INT, DOUBLE, POINTER = ir.IntType(64), ir.DoubleType(), ir.PointerType()
OPTIONS = {
    "_nrt": False,  # no reference counting, so the code needs nothing from numba when it runs
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


@functools.cache
def _numba_type(kind: Any) -> Any:
    if kind in native.SCALARS:
        return numba.float64 if kind == "float" else numba.int64
    if kind in native.ARRAYS:
        dtype, dimensions = native.ARRAYS[kind]
        return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")
    record = collections.namedtuple(kind.__name__, [field.name for field in dataclasses.fields(kind)])  # type: ignore[misc]
    return numba.types.NamedTuple([_numba_type(inner) for inner in native.parameters(kind)], record)


def _leaves(owner: Any) -> Iterator[str]:
    """The scalars and arrays of a kernel's arguments, in the order in which they are passed."""
    for kind in native.parameters(owner):
        yield from [kind] if isinstance(kind, str) else _leaves(kind)


def _entry_point(function: Callable[..., Any], compiled: Any) -> str:
    """IR of a C function that takes each array as a pointer and a shape, and calls numba's function."""
    leaves = list(_leaves(function))
    types = []
    for kind in leaves:
        if kind in native.ARRAYS:
            types += [POINTER, *[INT] * native.ARRAYS[kind][1]]
        else:
            types.append(DOUBLE if kind == "float" else INT)
    module = ir.Module()
    entry = ir.Function(module, ir.FunctionType(INT, types), f"tfidf_{function.__name__}")
    builder = ir.IRBuilder(entry.append_basic_block())
    given = iter(entry.args)
    result, exception = builder.alloca(INT), builder.alloca(POINTER)
    passed = [result, exception]
    for kind in leaves:
        if kind in native.ARRAYS:
            passed += _array_fields(builder, given, *native.ARRAYS[kind])
        else:
            passed.append(next(given))
    if len(passed) != len(list(compiled.arguments)):
        raise RuntimeError(f"numba {numba.__version__} passes arguments in a way that is not supported")
    inner = ir.Function(module, ir.FunctionType(ir.IntType(32), [value.type for value in passed]), compiled.name)
    builder.call(inner, passed)
    builder.ret(builder.load(result, typ=INT))
    return str(module)


def _array_fields(builder: Any, given: Iterator[Any], dtype: str, dimensions: int) -> list[Any]:
    """numba's array: owner, parent, size, item size, data, shape, strides."""
    data, *shape = (next(given) for _ in range(1 + dimensions))
    data.add_attribute("noalias")  # lets LLVM vectorise, and keep sums in registers
    item = INT(np.dtype(dtype).itemsize)
    strides = [builder.mul(shape[1], item), item] if dimensions == 2 else [item]
    return [POINTER(None), POINTER(None), functools.reduce(builder.mul, shape), item, data, *shape, *strides]


def _kernel_module(function: Callable[..., Any]) -> Any:
    signature = tuple(_numba_type(kind) for kind in native.parameters(function))
    jitted = numba.njit(signature, **OPTIONS)(function)
    module = llvm.parse_assembly(jitted.inspect_llvm(signature))
    compiled = module.get_function(jitted.overloads[signature].fndesc.mangled_name)
    module.link_in(llvm.parse_assembly(_entry_point(function, compiled)))
    for value in [*module.functions, *module.global_variables]:
        if not value.is_declaration and not value.name.startswith("tfidf_"):
            value.linkage = "internal"
            if value.is_function:
                value.add_function_attribute("alwaysinline")
    return module


def compile_modules(names: list[str]) -> bytes:
    modules = [importlib.import_module(f"tfidf_cli.kernels.{name}").__name__ for name in names]
    instructions.register()
    for function in native.helpers:
        register_jitable(**OPTIONS)(function)
    # Kernels use no negative indices, and testing each index for one keeps loops from being vectorised.
    slicing.fix_index = lambda builder, index, size: index
    module, *others = (_kernel_module(kernel) for kernel in native.kernels if kernel.__module__ in modules)
    for other in others:
        module.link_in(other)
    machine = target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization, tuning.loop_interleaving = True, False  # most loops here are short
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)


if __name__ == "__main__":
    gc.disable()
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]  # numba would import it to look for BLAS
    sys.stdout.buffer.write(compile_modules(sys.argv[1:]))
    sys.stdout.flush()
    os._exit(0)  # tearing numba down takes a noticeable part of a first run
