"""What a decision is fitted to: the scores of rows from fits that did not see them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Floats, Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.scoring.class_table import ClassTable


@frozen
class HeldOutScores:
    scores: ClassTable
    labels: IntLists  # positions in the classes; one past the last for a label that training lacks
    weights: Floats
    no_known_terms: Mask
    positions: Longs  # of the rows within their shard
    groups: Longs  # rows of one group are not independent
    groups_are_copies: bool = True  # and not the user's own groups

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def weights_counting_copies_once(self) -> Floats:
        """For testing a target. Copies share the weight of one row, since new text is not yet repeated."""
        if not self.groups_are_copies:
            return self.weights
        _, group_of_row, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        return (self.weights / sizes[group_of_row]).astype(np.float32)

    @cached_property
    def known_labels(self) -> IntLists:
        """Without those that training lacks."""
        return self.labels.renumbered(np.append(np.arange(self.scores.class_count), -1))

    def best_guess_is_correct(self) -> Mask:
        return self.labels.holds(self.scores.best())

    @classmethod
    def concatenate(cls, parts: Sequence[HeldOutScores]) -> HeldOutScores:
        return cls(
            ClassTable.concatenate([part.scores for part in parts]),
            IntLists.concatenate([part.labels for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.no_known_terms for part in parts]),
            np.concatenate([part.positions for part in parts]),
            np.concatenate([part.groups for part in parts]),
            parts[0].groups_are_copies,
        )
