import numpy as np
import pytest
from scipy.special import expit

from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.kernels.dual import LOGISTIC, ClassArrays, ascend


def test_the_compiled_exponential_is_close():
    """On a row without terms, one logistic step sets each dual variable to the probability of the wrong answer."""
    margins = np.linspace(-15, 15, 64)
    per_class = ClassArrays.zeros(64, 64)
    per_class.intercepts[:], per_class.positive_weights[:] = margins, 1
    no_terms = SparseMatrix(np.zeros(0, np.float32), np.zeros(0, np.int32), np.zeros(2, np.int64))
    every_label, cost, norm, order = (
        IntLists.of([range(64)]),
        np.ones(1, np.float32),
        np.zeros(1, np.float32),
        np.arange(1),
    )
    duals, weights = np.zeros((2, 1, 64), np.float32)
    ascend(no_terms, every_label, cost, norm, order, LOGISTIC, 64, 1, per_class, duals, weights, np.zeros(2))
    assert duals[0] == pytest.approx(expit(-margins), rel=2e-5)
