"""Turns the Python functions in `runtime.kernels` into machine code.

Importing numba and loading one cached function takes longer than most commands take in all. So child
processes compile the kernels once (`compiler`), the result is saved (`cache`), and later runs only link it
(`linker`). That relies on details of numba that are not public. If any step fails, or TFIDF_KERNELS=numba is
set, the same source runs under plain `numba.njit` instead (`plain_numba`).

A kernel is a function of numbers, the types in `runtime.array_types`, and dataclasses of such arrays. It takes
positional arguments, and returns an int or nothing. It runs without the GIL, allocates nothing, checks no bounds
and uses no negative indices. An array that it writes must not overlap another argument.
"""

import functools
import os
import threading
from collections.abc import Callable
from typing import cast

from tfidf_cli.errors import SettingError
from tfidf_cli.notes import warn
from tfidf_cli.runtime.kernels import COMPILE_GROUPS, COMPILED_ON_DEMAND
from tfidf_cli.runtime.native.signatures import HELPERS, KERNELS, Kernel

Backend = Callable[[Kernel], Kernel]  # from a kernel's source to a function that runs it

_loading = threading.Lock()


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function to run as machine code. Nothing is compiled or linked until a kernel is called."""
    KERNELS.append(function)

    module = function.__module__.rpartition(".")[2]
    groups = ((module,),) if module in COMPILED_ON_DEMAND else COMPILE_GROUPS

    def first_call(*arguments: object) -> object:
        with _loading:
            if call.func is first_call:
                # From now on `call` leads straight to the machine code, which spares each call a Python frame.
                call.__setstate__((_backend(groups)(function), (), {}, vars(call)))  # type: ignore[attr-defined]
        return call(*arguments)

    call = functools.partial(first_call)
    return cast(Callable[P, R], functools.update_wrapper(call, function))


def helper[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call. It is compiled into each of them."""
    HELPERS.append(function)
    return function


@functools.cache
def _backend(groups: tuple[tuple[str, ...], ...]) -> Backend:
    choice = os.environ.get("TFIDF_KERNELS") or "linked"
    if choice not in ("linked", "numba"):
        raise SettingError(f"TFIDF_KERNELS cannot be {choice!r}. Set it to 'numba' or 'linked', or unset it.")
    if choice == "linked":
        try:
            from tfidf_cli.runtime.native.cache import load_or_compile
            from tfidf_cli.runtime.native.linker import LinkedKernels

            return LinkedKernels(load_or_compile(groups)).bind
        except Exception as error:  # whatever went wrong, plain numba may still work
            warn(
                f"The quick-starting kernels cannot be used ({error}), so plain numba runs them. That is slower, "
                "and results may differ in their last digits. Set TFIDF_KERNELS=numba to skip this attempt."
            )
    from tfidf_cli.runtime.native.plain_numba import jit

    return jit
