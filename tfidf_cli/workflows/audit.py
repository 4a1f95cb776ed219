"""Looking for what is wrong with labelled data. Rows are numbered from 1, not counting a header."""

from __future__ import annotations

from dataclasses import field, replace
from functools import partial

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.records import Records
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import no_rows_error
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED, OMITTED
from tfidf_cli.runtime.array_types import Array, Ints, Longs, Mask
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.groups import Copies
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
    test_texts = _read_test_texts(workers, test, request) if test else None
    all_texts = batch.content if test_texts is None else Texts.concatenate([batch.content, test_texts])
    get_copies = workers.in_background(partial(Copies.in_text, workers, all_texts))  # much of it takes just one core
    errors = find_label_errors(workers, batch, np.flatnonzero(is_labelled), lambda: get_copies()[0], config, top)
    copies, has_text = get_copies()
    findings = _check_rows(batch, copies, has_text, is_labelled)
    empty, unlabelled, duplicate, near_duplicate, conflicting = (len(finding.rows) for finding in findings)

    overlap = None
    if test_texts is not None:
        exact, near = _find_in_training(test_texts, copies, has_text, len(batch))
        findings += [exact, near]
        share = (len(exact.rows) + len(near.rows)) / len(test_texts)
        overlap = TestOverlap(len(test_texts), share, len(exact.rows), len(near.rows))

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


def _read_test_texts(workers: Workers, test: Data, request: ReadRequest) -> Texts:
    request = replace(request, settings=replace(request.settings, split=None), labels="unused", may_hold_out=False)
    return read_all(workers, test, request, labelled_only=False).content


def _check_rows(batch: Batch[Texts], copies: Copies, has_text: Mask, is_labelled: Mask) -> list[Finding]:
    """`copies` and `has_text` start with the batch's rows, and go on with any test rows."""
    texts, own = batch.content.joined(), slice(len(batch))
    has_text, first_copy, first_near_copy = has_text[own], copies.first_equal[own], copies.first_near[own]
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
    rows = np.flatnonzero(is_eligible)
    one_label_hash = np.zeros(len(first_copy), np.int64)  # for each text, that of any one of its rows
    one_label_hash[first_copy[rows]] = label_hashes[rows]
    has_other_label = np.zeros(len(first_copy), bool)
    has_other_label[first_copy[is_eligible & (label_hashes != one_label_hash[first_copy])]] = True
    return is_eligible & has_other_label[first_copy]


def _find_in_training(test: Texts, copies: Copies, has_text: Mask, training_rows: int) -> tuple[Finding, Finding]:
    """The test rows that repeat a training row, and those that nearly do."""
    own = slice(training_rows, None)
    has_text, first_copy, first_near_copy = has_text[own], copies.first_equal[own], copies.first_near[own]
    is_copy = has_text & (first_copy < training_rows)
    exact, near = np.flatnonzero(is_copy), np.flatnonzero((first_near_copy < training_rows) & ~is_copy)
    return (
        Finding("test_duplicates", test.joined(), exact, first_copy[exact]),
        Finding("test_near_duplicates", test.joined(), near, first_near_copy[near]),
    )
