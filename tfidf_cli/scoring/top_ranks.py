"""How near the top of each row's ranking its true labels are: top-k accuracy, precision at k and nDCG."""

from __future__ import annotations

import numpy as np

from tfidf_cli.runtime.array_types import Longs
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.scoring.class_table import ClassTable

DEEPEST = 5
DISCOUNTS = 1 / np.log2(np.arange(DEEPEST) + 2)  # of a true label at each rank, in nDCG


class TopRanks:
    def __init__(self) -> None:
        self._rows = 0
        self._hits = np.zeros(DEEPEST)  # true labels at each rank
        self._gains = np.zeros(DEEPEST)  # summed nDCG down to each rank

    def add(self, probabilities: ClassTable, known_labels: IntLists, label_counts: Longs) -> None:
        """`label_counts` also counts each row's labels that the model lacks."""
        ranks = probabilities.ranks_of(known_labels)
        is_near_top = ranks < min(DEEPEST, probabilities.class_count)
        ranks, counts = ranks[is_near_top], label_counts[known_labels.row_of_each_item()[is_near_top]]
        self._rows += len(label_counts)
        self._hits += np.bincount(ranks, minlength=DEEPEST)
        for depth in range(1, DEEPEST + 1):
            best_possible = np.cumsum(DISCOUNTS)[np.minimum(counts, depth) - 1]
            self._gains[depth - 1] += (DISCOUNTS[ranks] / best_possible)[ranks < depth].sum()

    def hits_per_row(self, depth: int) -> float:
        """With one label for each row, this is top-k accuracy. Divided by the depth, it is precision at k."""
        return float(self._hits[:depth].sum() / self._rows)

    def ndcg(self, depth: int) -> float:
        return float(self._gains[depth - 1] / self._rows)
