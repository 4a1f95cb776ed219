import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.selection.near_copies import first_linked_rows
from tfidf_cli.selection.splits import ALWAYS_TRAINS, assign_folds, hold_out


def test_folds_are_stratified_seeded_and_keep_duplicates_together():
    digests = np.r_[np.arange(300), np.arange(50), 999]
    classes = np.where(digests == 999, 3, digests % 3)
    labels = IntLists.singletons(classes)
    folds = assign_folds(digests, labels, 5, seed=1)
    assert (folds[:50] == folds[300:350]).all()
    assert folds[-1] == ALWAYS_TRAINS
    assert all(np.bincount(folds[:300][classes[:300] == each]).tolist() == [20] * 5 for each in range(3))
    assert (assign_folds(digests[::-1], labels[::-1], 5, seed=1)[::-1] == folds).all()
    assert (assign_folds(digests, labels, 5, seed=2) != folds).any()
    aside = hold_out(digests, labels, 0.2, seed=1)
    assert np.bincount(classes[:300][aside[:300]]).tolist() == [20] * 3
    assert (aside[:50] == aside[300:350]).all()
    assert not aside[-1]


def test_linked_rows_are_scipys_connected_components():
    random, rows = np.random.default_rng(0), np.arange(3000)
    links = [np.where(random.random(3000) < 0.3, random.permutation(rows), rows).astype(np.int32) for _ in range(2)]
    graph = coo_matrix((np.ones(6000), (np.tile(rows, 2), np.concatenate(links))))
    components = connected_components(graph, directed=False)[1]
    assert first_linked_rows(*links).tolist() == np.unique(components, return_index=True)[1][components].tolist()
