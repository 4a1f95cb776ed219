"""The child process that compiles kernels: `python -m tfidf_cli.runtime.native.compiler OUTPUT MODULE...`.

It writes object code only if that code passes `self_test`. Together with `lowering`, this is the only file that
uses numba's private interfaces.
"""

import functools
import gc
import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.core import codegen
from numba.cpython import slicing
from numba.extending import register_jitable

from tfidf_cli.runtime.native.linker import SYMBOL_PREFIX, LinkedKernels, target_machine
from tfidf_cli.runtime.native.lowering import register_instructions
from tfidf_cli.runtime.native.numba_types import ARITHMETIC, numba_type
from tfidf_cli.runtime.native.self_test import check_kernels
from tfidf_cli.runtime.native.signatures import (
    HELPERS,
    KERNELS,
    ArrayType,
    Kernel,
    flat_parameter_types,
    parameter_types,
)

INT, DOUBLE, POINTER = ir.IntType(64), ir.DoubleType(), ir.PointerType()
STATUS = ir.IntType(32)  # what numba's own functions return
OPTIONS = ARITHMETIC | {
    "_nrt": False,  # no reference counting, so that the code needs nothing from numba when it runs
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
NUMBA_SYMBOLS = ("numba", "NRT", "Py")  # prefixes of what is there in this process, but not where the code will run


def compile_modules(names: Sequence[str]) -> bytes:
    """Tested object code for the kernels in these modules of `runtime.kernels`."""
    modules = [importlib.import_module(f"tfidf_cli.runtime.kernels.{name}").__name__ for name in names]
    kernels = [kernel for kernel in KERNELS if kernel.__module__ in modules]
    register_instructions()
    for function in HELPERS:
        register_jitable(**OPTIONS)(function)
    # Kernels use no negative indices, and testing each index for one keeps loops from being vectorised.
    slicing.fix_index = lambda builder, index, size: index
    _skip_numbas_code_generation()

    module, *others = map(_compile_kernel, kernels)
    for other in others:
        module.link_in(other)
    code = _optimised_object_code(module)
    check_kernels(LinkedKernels([code]), kernels)
    return code


def _skip_numbas_code_generation() -> None:
    """Only numba's LLVM IR is used, so it need neither optimise that nor make machine code for this process."""
    for step in ("_optimize_functions", "_optimize_final_module", "_finalize_specific"):
        setattr(codegen.JITCodeLibrary, step, lambda *arguments: None)
    codegen.JITCPUCodegen.set_env = lambda *arguments: None


def _compile_kernel(function: Kernel) -> llvm.ModuleRef:
    signature = tuple(map(numba_type, parameter_types(function)))
    jitted = numba.njit(signature, **OPTIONS)(function)
    module = llvm.parse_assembly(jitted.inspect_llvm(signature))
    compiled = module.get_function(jitted.overloads[signature].fndesc.mangled_name)
    module.link_in(llvm.parse_assembly(_entry_point(function, compiled)))
    for value in [*module.functions, *module.global_variables]:
        if not value.is_declaration and not value.name.startswith(SYMBOL_PREFIX):
            value.linkage = "internal"
            if value.is_function:
                value.add_function_attribute("alwaysinline")
    return module


def _entry_point(function: Kernel, compiled: llvm.ValueRef) -> str:
    """LLVM IR for a C function that takes each array as a pointer and a shape, and calls numba's function."""
    parameters = list(flat_parameter_types(function))
    c_types = []
    for parameter in parameters:
        if isinstance(parameter, ArrayType):
            c_types += [POINTER, *[INT] * parameter.dimensions]
        else:
            c_types.append(DOUBLE if parameter is float else INT)
    module = ir.Module()
    entry = ir.Function(module, ir.FunctionType(INT, c_types), SYMBOL_PREFIX + function.__name__)
    builder = ir.IRBuilder(entry.append_basic_block())

    c_arguments = iter(entry.args)
    result, exception = builder.alloca(INT), builder.alloca(POINTER)
    arguments = [result, exception]
    for parameter in parameters:
        if isinstance(parameter, ArrayType):
            arguments += _numba_array(builder, c_arguments, parameter)
        else:
            arguments.append(next(c_arguments))
    if len(arguments) != len(list(compiled.arguments)):
        raise RuntimeError(f"numba {numba.__version__} passes arguments in a way that is not supported")
    callee = ir.Function(module, ir.FunctionType(STATUS, [argument.type for argument in arguments]), compiled.name)
    builder.call(callee, arguments)
    builder.ret(builder.load(result, typ=INT))
    return str(module)


def _numba_array(builder: ir.IRBuilder, c_arguments: Iterator[ir.Argument], array: ArrayType) -> list[ir.Value]:
    """The fields by which numba passes an array, made from the next pointer and shape."""
    data = next(c_arguments)
    data.add_attribute("noalias")  # lets LLVM vectorise, and keep sums in registers
    shape = [next(c_arguments) for _ in range(array.dimensions)]
    owner = parent = POINTER(None)
    size, item_size = functools.reduce(builder.mul, shape), INT(array.dtype.itemsize)
    strides = [builder.mul(shape[1], item_size), item_size] if array.dimensions == 2 else [item_size]
    return [owner, parent, size, item_size, data, *shape, *strides]


def _optimised_object_code(module: llvm.ModuleRef) -> bytes:
    machine = target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization, tuning.loop_interleaving = True, False  # most loops here are short
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    for value in [*module.functions, *module.global_variables]:
        if value.is_declaration and value.name.lstrip("_").startswith(NUMBA_SYMBOLS):
            raise RuntimeError(f"the code needs {value.name}, which is only there once numba is imported")
    return machine.emit_object(module)


if __name__ == "__main__":
    gc.disable()
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]  # numba would import it to look for BLAS
    Path(sys.argv[1]).write_bytes(compile_modules(sys.argv[2:]))
    os._exit(0)  # tearing numba down takes a noticeable part of a first run
