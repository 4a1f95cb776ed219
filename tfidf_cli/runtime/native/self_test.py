"""A short test of freshly compiled kernels, in case numba has changed how it passes or returns values.

Between them, these calls use every kind of parameter, an integer result and each vector instruction.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tfidf_cli.runtime.kernels.layouts import CsrArrays, ListArrays
from tfidf_cli.runtime.native.linker import LinkedKernels
from tfidf_cli.runtime.native.signatures import Kernel


def check_kernels(linked: LinkedKernels, kernels: Sequence[Kernel]) -> None:
    """Raise an error unless every kernel is there, and those that have a test give the right answer."""
    for function in kernels:
        compiled, name = linked.bind(function), function.__name__
        if name in TESTS and not TESTS[name](compiled):
            raise RuntimeError(f"the kernel {name} gave a wrong answer in its self-test")


def _two_rows() -> CsrArrays:
    """The matrix [[2, 0, 3], [0, 4, 0]]."""
    return CsrArrays(np.array([2, 3, 4], np.float32), np.array([0, 2, 1], np.int32), np.array([0, 2, 3], np.int64))


def _multiplies(multiply: Kernel) -> bool:
    for width in (1, 4, 8):
        weights = np.arange(3 * width, dtype=np.float32).reshape(3, width)
        scores = np.zeros((2, width), np.float32)
        multiply(_two_rows(), weights, np.zeros(width, np.float32), scores)
        if not np.array_equal(scores, [2 * weights[0] + 3 * weights[2], 4 * weights[1]]):
            return False
    return True


def _numbers_keys(number_keys: Kernel) -> bool:
    keys, ids = np.array([70, 5, 70, -1, 9], np.int64), np.zeros(5, np.int32)
    distinct = number_keys(keys, np.zeros(5, np.int64), np.zeros(8, np.int32), 5, ids)
    return distinct == 3 and ids.tolist() == [0, 1, 0, -1, 2]


def _takes_a_dual_step(ascend: Kernel) -> bool:
    from tfidf_cli.runtime.kernels.dual import SQUARED_HINGE, ClassArrays

    labels = ListArrays(np.zeros(2, np.int32), np.arange(3, dtype=np.int64))
    costs, squared_norms, order = np.ones(2, np.float32), np.array([13, 16], np.float32), np.ones(1, np.int64)
    per_class = ClassArrays.zeros(padded_width=1, width=1)
    per_class.positive_weights[:] = 1
    duals, weights, totals = np.zeros((2, 1), np.float32), np.zeros((3, 1), np.float32), np.zeros(2)
    ascend(_two_rows(), labels, costs, squared_norms, order, SQUARED_HINGE, 1, 2.0, per_class, duals, weights, totals)
    return bool(np.isclose(duals[1, 0], 1 / (2.0 * 16 + 0.5)))


TESTS: dict[str, Callable[[Kernel], bool]] = {
    "multiply": _multiplies,
    "number_keys": _numbers_keys,
    "ascend": _takes_a_dual_step,
}
