"""Looking for what is wrong with labelled data. Rows are numbered from 1, not counting a header."""

from __future__ import annotations

from dataclasses import field, replace

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.matching import NO_HASH, combined, detail_hashes, text_hashes
from tfidf_cli.data.records import Records
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import no_rows_error
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED, OMITTED
from tfidf_cli.runtime.array_types import Array, Ints, Longs, Mask
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.groups import first_with_same_key, sketch_words, with_same_details
from tfidf_cli.selection.near_copies import first_near_copies
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.inputs import Data, read_all, request_for
from tfidf_cli.workflows.label_errors import Suspect, find_label_errors
from tfidf_cli.workflows.repeated_ids import warn_of_conflicting_ids
from tfidf_cli.workflows.training_data import corrected

SHOWN_SUSPECTS = 10


@frozen
class ClassSize:
    rows: int
    share: float


@frozen
class TestOverlap:
    test_rows: int
    test_overlap: float  # the share of them that repeat or nearly repeat a training row
    test_duplicates: int
    test_near_duplicates: int


@frozen
class Finding:
    """Some rows with the same problem."""

    name: str
    all_texts: Strings
    rows: Longs  # positions in `all_texts`
    same_as: Array | None = None  # for each, the training row that it repeats

    def records(self) -> Records:
        return {
            "finding": [self.name] * len(self.rows),
            "row": (self.rows + 1).tolist(),
            "same_as_training_row": [""] * len(self.rows)
            if self.same_as is None
            else [str(row + 1) for row in self.same_as],
            "text": self.all_texts[self.rows].tolist(),
        }


@frozen
class Audit:
    rows: int
    classes: dict[str, ClassSize]
    imbalance: float  # the largest class over the smallest
    overlap: TestOverlap | None = field(metadata=FLATTENED)
    empty_rows: int
    unlabelled_rows: int
    duplicate_rows: int
    near_duplicate_rows: int
    conflicting_rows: int
    suspect_rows: int
    suspect_share: float
    suspects: list[Suspect]  # the first few of `suspect_records`
    suspect_records: Records = field(metadata=OMITTED)
    findings: list[Finding] = field(metadata=OMITTED)


def audit(workers: Workers, data: Data, test: Data, config: Config, top: int | None = None) -> Audit:
    config = config.updated(time_column=None)  # every row is to be scored, even the earliest
    request = request_for(config, "required")
    data, _ = corrected(workers, data, config)
    batch = read_all(workers, data, request, labelled_only=False)
    class_rows = batch.true_labels.counts()
    if not class_rows:
        raise no_rows_error(labelled=True)
    warn_of_conflicting_ids(Workers(workers.jobs), [batch], list(class_rows))
    is_labelled = ~batch.true_labels.is_unlabelled
    findings = _check_rows(workers, batch, is_labelled)
    empty, unlabelled, duplicate, near_duplicate, conflicting = (len(finding.rows) for finding in findings)

    overlap = None
    if test:
        test_request = replace(request, settings=replace(config.data, split=None), labels="unused", may_hold_out=False)
        test_texts = read_all(workers, test, test_request, labelled_only=False).content
        exact, near = _find_in_training(workers, batch.content, test_texts)
        findings += [exact, near]
        share = (len(exact.rows) + len(near.rows)) / len(test_texts)
        overlap = TestOverlap(len(test_texts), share, len(exact.rows), len(near.rows))

    errors = find_label_errors(workers, batch, np.flatnonzero(is_labelled), config, top)
    return Audit(
        rows=len(batch),
        classes={name: ClassSize(rows, rows / int(is_labelled.sum())) for name, rows in sorted(class_rows.items())},
        imbalance=max(class_rows.values()) / min(class_rows.values()),
        overlap=overlap,
        empty_rows=empty,
        unlabelled_rows=unlabelled,
        duplicate_rows=duplicate,
        near_duplicate_rows=near_duplicate,
        conflicting_rows=conflicting,
        suspect_rows=errors.suspect_rows,
        suspect_share=errors.suspect_rows / len(batch),
        suspects=errors.ranked[:SHOWN_SUSPECTS],
        suspect_records=errors.records(batch),
        findings=findings,
    )


def _find_copies(workers: Workers, rows: Texts) -> tuple[Mask, Ints, Ints]:
    """Whether each row has text, the first row that it repeats, and the first that it nearly repeats."""
    texts, details = rows.joined(), detail_hashes(rows.columns)
    hashes, first_near_copy = text_hashes(texts), first_near_copies(*sketch_words(workers, texts))
    return (
        hashes != NO_HASH,
        first_with_same_key(combined(hashes, details)),
        with_same_details(first_near_copy, details),
    )


def _check_rows(workers: Workers, batch: Batch[Texts], is_labelled: Mask) -> list[Finding]:
    texts = batch.content.joined()
    has_text, first_copy, first_near_copy = _find_copies(workers, batch.content)
    repeats = np.flatnonzero(has_text & (first_copy != np.arange(len(batch))))
    near_repeats = np.flatnonzero((first_copy == np.arange(len(batch))) & (first_near_copy != first_copy))
    conflicts = np.flatnonzero(_has_conflict(first_copy, batch.true_labels.ids.set_hashes(), has_text & is_labelled))
    return [
        Finding("empty_rows", texts, np.flatnonzero(~has_text)),
        Finding("unlabelled_rows", texts, np.flatnonzero(~is_labelled)),
        Finding("duplicate_rows", texts, repeats, first_copy[repeats]),
        Finding("near_duplicate_rows", texts, near_repeats, first_near_copy[near_repeats]),
        Finding("conflicting_rows", texts, conflicts, first_copy[conflicts]),
    ]


def _has_conflict(first_copy: Ints, label_hashes: Longs, is_eligible: Mask) -> Mask:
    """Whether each row's text appears with more than one label."""
    distinct_pairs = np.unique(np.stack([first_copy, label_hashes], axis=1)[is_eligible], axis=0)
    labels_of_text = np.bincount(distinct_pairs[:, 0], minlength=len(first_copy))
    return is_eligible & (labels_of_text[first_copy] > 1)


def _find_in_training(workers: Workers, training: Texts, test: Texts) -> tuple[Finding, Finding]:
    """The test rows that repeat a training row, and those that nearly do."""
    of_both = _find_copies(workers, Texts.concatenate([training, test]))
    has_text, first_copy, first_near_copy = (own[len(training) :] for own in of_both)
    is_copy = has_text & (first_copy < len(training))
    exact, near = np.flatnonzero(is_copy), np.flatnonzero((first_near_copy < len(training)) & ~is_copy)
    return (
        Finding("test_duplicates", test.joined(), exact, first_copy[exact]),
        Finding("test_near_duplicates", test.joined(), near, first_near_copy[near]),
    )
