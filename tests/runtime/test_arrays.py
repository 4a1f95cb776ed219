import random

import numpy as np
import pytest
import scipy.sparse

from tfidf_cli.data.matching import comparable, text_hashes
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix, pad_classes
from tfidf_cli.runtime.arrays.ragged import offsets_of, split_positions
from tfidf_cli.runtime.arrays.strings import Strings


def random_strings(seed, count=300):
    choose = random.Random(seed)
    return ["".join(choose.choices("ab\0é😀", k=choose.choice([0, 1, 3, 7, 8, 9, 20]))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_strings_are_numbered_by_first_appearance(seed):
    texts, others = random_strings(seed), random_strings(seed + 100)
    index, distinct = HashIndex(Strings.of(texts)), list(dict.fromkeys(texts))
    assert index.distinct.tolist() == distinct
    assert index.ids.tolist() == [distinct.index(text) for text in texts]
    assert index.find(Strings.of(others)).tolist() == [distinct.index(text) if text in texts else -1 for text in others]


def test_an_index_outgrows_a_low_guess():
    keys = np.arange(20_000) * 7
    assert (HashIndex(keys, 0.0).ids == np.arange(20_000)).all()


@pytest.mark.parametrize("seed", range(5))
def test_sorting_joining_and_stripping(seed):
    texts = random_strings(seed) + ["x" * 16 + tail for tail in random_strings(seed, 20)]
    strings = Strings.of(texts)
    assert strings[strings.sort_order()].tolist() == sorted(texts)
    assert Strings.join([strings, strings], " ").tolist() == [f"{text} {text}" for text in texts]
    assert strings.strip().tolist() == [text.strip("\0") for text in texts]


def test_lists_are_renumbered_and_hashed_as_sets():
    lists = IntLists(np.array([0, 1, 2, -1, 2, 1, 0], np.int32), offsets_of([3, 0, 1, 3]))
    assert lists.renumbered(np.array([5, -1, 7])).tolist() == [[5, 7], [], [], [7, 5]]
    first, empty, _, last = lists.set_hashes()
    assert first == last != empty


def test_positions_are_split_by_group():
    assert [part.tolist() for part in split_positions(np.array([2, 0, 2, 0]), 4)] == [[1, 3], [], [0, 2], []]


@pytest.mark.parametrize("classes", [1, 2, 4, 5, 9, 17, 24, 32, 33, 77])
def test_products_match_scipy_at_every_padded_width(classes):
    sparse = scipy.sparse.random(30, 50, 0.2, "csr", random_state=classes)
    weights = np.random.default_rng(0).normal(size=(50, classes))
    product = SparseMatrix.from_scipy(sparse).dot(pad_classes(weights), classes)
    np.testing.assert_allclose(product, sparse @ weights, atol=1e-5)


def test_matrices_are_joined_and_cut_as_scipy_does():
    left, right = (scipy.sparse.random(9, width, 0.3, "csr", np.float32, random_state=1) for width in (5, 7))
    joined = SparseMatrix.hstack([SparseMatrix.from_scipy(left), SparseMatrix.from_scipy(right)], [5, 7])
    rows = np.array([8, 0, 3, 3])
    assert (joined[rows].to_scipy(12) != scipy.sparse.hstack([left, right], "csr")[rows]).nnz == 0


def test_matrices_are_joined_in_any_order():
    rows = np.random.default_rng(0).integers(3, size=(30, 4)).astype(np.float32) * (np.arange(30) % 4 > 0)[:, None]
    matrix, order = SparseMatrix.from_dense(rows), np.random.default_rng(1).permutation(30)
    joined = SparseMatrix.concatenate_in_order([matrix[:7], matrix[7:7], matrix[7:]], order)
    assert (joined.to_scipy(4).toarray() == rows[order]).all()


@pytest.mark.parametrize("seed", range(5))
def test_texts_are_hashed_as_their_comparable_forms_are(seed):
    choose = random.Random(seed)
    texts = ["".join(choose.choices("aB' \t\n\x1c\0\xa0É", k=choose.randrange(12))) for _ in range(2000)]
    assert (text_hashes(Strings.of(texts)) == Strings.of(map(comparable, texts)).signatures()).all()
