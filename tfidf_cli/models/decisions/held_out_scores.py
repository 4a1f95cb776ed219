"""What a decision is fitted to: the scores of rows from fits that did not see them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfidf_cli.runtime.array_types import Floats, Floats2D, Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists


@dataclass(frozen=True)
class HeldOutScores:
    scores: Floats2D
    labels: IntLists
    weights: Floats
    no_known_terms: Mask
    positions: Longs  # of the rows within their shard

    def __len__(self) -> int:
        return len(self.weights)

    @classmethod
    def concatenate(cls, parts: Sequence[HeldOutScores]) -> HeldOutScores:
        return cls(
            np.concatenate([part.scores for part in parts]),
            IntLists.concatenate([part.labels for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.no_known_terms for part in parts]),
            np.concatenate([part.positions for part in parts]),
        )
