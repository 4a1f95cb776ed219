"""The rows that trials are scored on, and their folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.corpus.batch import Batch, Part, Texts, concatenate
from tfidf_cli.errors import DataError
from tfidf_cli.kernels.linear import padded_width
from tfidf_cli.models.examples import check_classes
from tfidf_cli.native import Ints
from tfidf_cli.scoring.folds import ALWAYS_TRAINS, assign_folds, hold_out
from tfidf_cli.workflows.duplicates import canonical

MOST_BYTES = 50_000_000  # of text; a larger corpus is searched on a sample


@dataclass(frozen=True)
class Facts:
    """What the search needs to know of the corpus, which may be on another machine."""

    classes: list[str]
    multi_label: bool
    rows: int
    training_rows: int  # the rest are validation rows
    text_bytes: int
    fold_count: int
    warnings: list[str]

    def pass_cost(self, entries: float) -> float:
        """Work is counted in units of about a second on one core, so that no choice depends on a clock."""
        columns = 1 if len(self.classes) == 2 and not self.multi_label else len(self.classes)
        return (
            entries * (2.4 if columns == 1 else 4.5 + 0.3 * padded_width(columns)) + self.rows * (100 + 4 * columns)
        ) * 1e-9


@dataclass(frozen=True)
class Corpus:
    batch: Batch[Texts]
    folds: Ints
    facts: Facts

    @classmethod
    def gather(cls, parts: tuple[Sequence[Part], Sequence[Part]], share: float, seed: int) -> Corpus:
        """Join this share of the training parts, and the validation parts."""
        train = concatenate([_sample(part(), share, seed) for part in parts[0]])
        assert train.labels is not None
        classes, multi_label = sorted(train.labels.counts()), bool((train.labels.ids.lengths != 1).any())
        rows, labels = len(train.content), train.labels.ids
        check_classes(classes, rows, multi_label)
        size = sum(int(column.lengths.sum()) for column in train.content.columns.values())
        warnings = []
        if parts[1]:
            extra = concatenate([part() for part in parts[1]])
            assert extra.labels is not None
            usable = multi_label | ((extra.labels.among(classes).lengths == 1) & (extra.labels.ids.lengths == 1))
            repeated = Index(canonical(train.content.whole)).find(canonical(extra.content.whole)) >= 0
            for marked, remark in (
                (~usable, "left out, as training lacks their label"),
                (repeated, "also in training"),
            ):
                warnings += [f"Validation rows {remark}: {marked.sum():,} of {len(marked):,}."] * bool(marked.any())
            extra = extra[usable]
            train, count = concatenate([train, extra]), 1
            folds = np.where(np.arange(len(train.content)) < rows, ALWAYS_TRAINS, 0).astype(np.int32)
        else:
            count = 10 if size * padded_width(len(classes)) < 5_000_000 else 6
            folds = assign_folds(canonical(train.content.whole).signatures(), labels, count, seed)
        if not (folds >= 0).any():
            raise DataError(
                "No rows can be held out to score trials. Give more rows of each class, or use `tfidf train`."
            )
        return cls(
            train,
            folds,
            Facts(classes, multi_label, len(folds), rows, size, min(count, int(folds.max()) + 1), warnings),
        )


def _sample(batch: Batch[Texts], share: float, seed: int) -> Batch[Texts]:
    assert batch.labels is not None
    if share >= 1:
        return batch
    return batch[~hold_out(batch.content.whole.signatures(), batch.labels.ids, 1 - share, seed)]
