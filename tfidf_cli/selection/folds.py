"""One fold, ready for use: a training set without its held-out rows, and those rows as new text would look."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import attrgetter

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers import fit_scorer
from tfidf_cli.models.scorers.protocol import Scores
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.array_types import Ints, Longs, Mask
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import Handle, Pair
from tfidf_cli.selection.fitted_terms import FittedTerms
from tfidf_cli.selection.splits import Split
from tfidf_cli.settings.schema import ClassifierSettings

Score = Callable[[SparseMatrix], Scores]


@frozen
class HeldOutRows:
    shard: Shard
    positions: Longs  # in the shard that they were taken from
    groups: Longs


@frozen
class Fold:
    training: TrainingSet
    held_out: list[Handle[HeldOutRows]]

    @classmethod
    def of(cls, training: TrainingSet, splits: Sequence[Handle[Split]], terms: FittedTerms, frequencies: Ints) -> Fold:
        """From a split of each shard. `frequencies` are the document frequencies in all of the shards."""
        workers, items = training.workers, list(map(Pair, training.shards, splits, strict=True))
        held_out_frequencies = reduce(np.add, workers.map(partial(_count_held_out, width=training.width), items))
        take = partial(take_held_out, terms=terms, known=terms.known_without(held_out_frequencies, frequencies))
        return cls(replace(training, trains=workers.store(attrgetter("trains"), splits)), workers.store(take, items))

    def score(self, score: Score) -> HeldOutScores:
        return HeldOutScores.concatenate(
            list(self.training.workers.map(partial(_score, score, self.training.labels), self.held_out))
        )


def score_folds(folds: Sequence[Fold], fit: Callable[[TrainingSet], Score]) -> HeldOutScores | None:
    """Score each fold's held-out rows with a fit on its other rows."""
    if not folds:
        return None
    workers = folds[0].training.workers
    scores = workers.map_locally(lambda fold: fold.score(fit(fold.training)), folds, "Scoring held-out folds")
    return HeldOutScores.concatenate(list(scores))


def score_rough_fits(folds: Sequence[Fold], settings: ClassifierSettings) -> HeldOutScores | None:
    return score_folds(folds, lambda training: fit_scorer(training, settings, rough=True).scorer.scores)


def document_frequencies(training: TrainingSet) -> Ints:
    return reduce(np.add, training.map(partial(_count_documents, width=training.width)))


def _count_documents(shard: Shard, width: int) -> Ints:
    return shard.rows.document_frequencies(width)


def _count_held_out(shard_and_split: tuple[Shard, Split], width: int) -> Ints:
    shard, split = shard_and_split
    return shard.rows[~split.trains].document_frequencies(width)


def take_held_out(shard_and_split: tuple[Shard, Split], terms: FittedTerms, known: Mask) -> HeldOutRows:
    shard, split = shard_and_split
    positions = np.flatnonzero(split.is_tested & (shard.weights > 0))
    tested = shard[positions]
    return HeldOutRows(replace(tested, rows=terms.as_new_text(tested.rows, known)), positions, split.groups[positions])


def _score(score: Score, labels: LabelSpace, held_out: HeldOutRows) -> HeldOutScores:
    shard = held_out.shard
    no_known_terms = shard.rows.squared_norms() == 0
    scores, are_copies = labels.class_scores(score(shard.rows)), shard.origins.groups is None
    return HeldOutScores(
        scores, shard.labels, shard.weights, no_known_terms, held_out.positions, held_out.groups, are_copies
    )
