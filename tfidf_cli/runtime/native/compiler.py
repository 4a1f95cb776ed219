"""The child process that compiles kernels: `python -m tfidf_cli.runtime.native.compiler OUTPUT MODULE...`.

It writes object code only if that code passes `self_test`. Only this file, `entry_points` and `lowering`
use numba's private interfaces.
"""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import llvmlite.binding as llvm
import numba
from numba.core import codegen
from numba.cpython import slicing
from numba.extending import register_jitable

from tfidf_cli.runtime.native.entry_points import entry_point
from tfidf_cli.runtime.native.linker import PYTHON_FUNCTIONS, SYMBOL_PREFIX, LinkedKernels, target_machine
from tfidf_cli.runtime.native.lowering import register_instructions
from tfidf_cli.runtime.native.numba_types import ARITHMETIC, numba_type
from tfidf_cli.runtime.native.self_test import check_kernels
from tfidf_cli.runtime.native.signatures import HELPERS, KERNELS, Kernel, parameter_types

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
    module.link_in(llvm.parse_assembly(entry_point(function, compiled)))
    for value in [*module.functions, *module.global_variables]:
        if not value.is_declaration and not value.name.startswith(SYMBOL_PREFIX):
            value.linkage = "internal"
            if value.is_function:
                value.add_function_attribute("alwaysinline")
    return module


def _optimised_object_code(module: llvm.ModuleRef) -> bytes:
    machine = target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization, tuning.loop_interleaving = True, False  # most loops here are short
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    for value in [*module.functions, *module.global_variables]:
        name = value.name.lstrip("_")
        if value.is_declaration and name.startswith(NUMBA_SYMBOLS) and name not in PYTHON_FUNCTIONS:
            raise RuntimeError(f"the code needs {value.name}, which is only there once numba is imported")
    return machine.emit_object(module)


if __name__ == "__main__":
    gc.disable()
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]  # numba would import it to look for BLAS
    Path(sys.argv[1]).write_bytes(compile_modules(sys.argv[2:]))
    os._exit(0)  # tearing numba down takes a noticeable part of a first run
