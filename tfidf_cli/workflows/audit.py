"""Looking for what is wrong with labelled data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tfidf_cli.arrays.index import Index
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.batch import JOINED, Batch, Texts
from tfidf_cli.corpus.request import Request
from tfidf_cli.errors import DataError, no_rows
from tfidf_cli.features.fitting import vectorize_all
from tfidf_cli.features.inputs import Data, read_all
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.models.examples import Examples, Shard, check_classes
from tfidf_cli.models.held_out import cross_score
from tfidf_cli.models.support import Support
from tfidf_cli.models.training import fit_decision, fit_rough
from tfidf_cli.native import Longs
from tfidf_cli.notes import warn
from tfidf_cli.parallel.workers import Workers
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import VectorizerSettings
from tfidf_cli.workflows.duplicates import canonical, first_copies, nearest_rows

# The model whose held-out probabilities rank the rows, unless the user sets another.
JUDGE = {
    "tokens": "all",
    "ngram_range": (1, 2),
    "min_df": 2,
    "tf": "log",
    "term_weights": "nb",
    "C": 3,
    "calibrate": True,
}
Columns = dict[str, list[Any]]


@dataclass(frozen=True)
class Audit:
    report: dict[str, Any]
    suspects: Columns  # most suspect first; rows are numbered from 1, not counting a header
    findings: Columns  # empty, repeated, conflicting and leaked rows


def audit(workers: Workers, data: Data, test: Data, config: Config, top: int | None = None) -> Audit:
    config = Config({**Config().updated(**JUDGE).given, **config.given})
    request = Request(config.data, "required", columns_read_by(config.blocks))
    batch = read_all(workers, data, request, labelled_only=False)
    assert batch.labels is not None
    texts, counts = batch.content.whole, batch.labels.counts()
    if not counts:
        raise no_rows(labelled=True)
    plain, labelled = canonical(texts), (batch.labels.ids.lengths > 0) | batch.labels.listed
    rows, first, filled = np.arange(len(texts)), first_copies(plain), plain.lengths > 0
    found: dict[str, tuple[Longs, Longs | None]] = {  # name -> rows, and for each the training row that it repeats
        "empty_rows": (rows[~filled], None),
        "unlabelled_rows": (rows[~labelled], None),
    }
    conflicting = _conflicting(first, batch.labels.ids.set_hashes(), filled & labelled)
    for name, chosen in (("duplicate_rows", filled & (first != rows)), ("conflicting_rows", conflicting)):
        found[name] = rows[chosen], first[chosen]
    report: dict[str, Any] = {
        "rows": len(texts),
        "classes": {
            name: {"rows": count, "share": count / int(labelled.sum())} for name, count in sorted(counts.items())
        },
        "imbalance": max(counts.values()) / min(counts.values()),
    }
    findings = [_finding(name, texts, *pair) for name, pair in found.items()]
    if test:
        others = read_all(workers, test, replace(request, labels="unused"), labelled_only=False).content.whole
        leaks = _leaks(workers, plain, canonical(others), first)
        findings += [_finding(name, others, *pair) for name, pair in leaks.items()]
        found |= leaks
        report |= {"test_rows": len(others), "test_overlap": sum(len(rows) for rows, _ in leaks.values()) / len(others)}
    suspects, disputed = _suspects(workers, batch, np.flatnonzero(labelled), config, top)
    report |= {name: len(rows) for name, (rows, _) in found.items()} | {
        "suspect_rows": disputed,
        "suspect_share": disputed / len(texts),
        "suspects": [
            dict(zip(suspects, row, strict=True))
            for row in zip(*(each[:10] for each in suspects.values()), strict=True)
        ],
    }
    return Audit(report, suspects, {name: [value for each in findings for value in each[name]] for name in findings[0]})


def _conflicting(first: Longs, label_hashes: Longs, eligible: np.ndarray) -> np.ndarray:
    """Rows whose text appears with more than one label."""
    pairs = np.unique(np.stack([first, label_hashes], axis=1)[eligible], axis=0)
    return eligible & (np.bincount(pairs[:, 0], minlength=len(first))[first] > 1)


def _leaks(workers: Workers, train: Strings, test: Strings, first: Longs) -> dict[str, tuple[Longs, Longs | None]]:
    places = np.where(test.lengths > 0, Index(train).find(test), -1)
    exact = np.flatnonzero(places >= 0)
    both = Batch(Texts({JOINED: Strings.concatenate([train, test])}))
    try:
        vectorizer, rows = vectorize_all(workers, both, [VectorizerSettings(idf="none", norm="none")])
    except DataError:  # no text has a word
        nearest = np.full(len(test), -1)
    else:
        nearest, _ = nearest_rows(workers, rows.pattern[: len(train)], rows.pattern[len(train) :], vectorizer.width)
    near = np.flatnonzero((nearest >= 0) & (places < 0))
    return {"test_duplicates": (exact, np.unique(first)[places[exact]]), "test_near_duplicates": (near, nearest[near])}


def _finding(name: str, texts: Strings, rows: Longs, twins: Longs | None) -> Columns:
    return {
        "finding": [name] * len(rows),
        "row": (rows + 1).tolist(),
        "same_as_training_row": [""] * len(rows) if twins is None else list(map(str, (twins + 1).tolist())),
        "text": texts[rows].tolist(),
    }


def _suspects(
    workers: Workers, whole: Batch[Texts], rows: Longs, config: Config, top: int | None
) -> tuple[Columns, int]:
    """Rows by the held-out probability of their own label, and how many the model would label otherwise."""
    batch, settings = whole[rows], config.classifier
    assert batch.labels is not None
    classes, multi_label = sorted(batch.labels.counts()), bool((batch.labels.ids.lengths != 1).any())
    try:
        check_classes(classes, len(rows), multi_label)
        vectorizer, matrix = vectorize_all(workers, batch, config.blocks)
    except DataError as error:
        warn(f"Labels were not checked. {error}")
        return {"row": []}, 0
    examples = Examples.in_memory(
        Shard.of(Batch(matrix, batch.labels), classes), classes, multi_label, vectorizer.width, workers
    )
    examples = replace(examples, support=Support.of(vectorizer))
    held = cross_score(examples, partial(fit_rough, settings=settings), settings.seed, every_row=True)
    predictions = fit_decision(held, classes, multi_label, settings).predict(held.scores, held.unknown, classes)
    truth, probabilities = held.labels.grid(len(classes)), predictions.probabilities
    given = np.where(truth, probabilities, 1 - probabilities).min(axis=1) if multi_label else probabilities[truth]
    disputed = ~truth[np.arange(len(held)), predictions.best] & ~held.unknown
    order = np.lexsort((held.positions, given))
    order = order[:top] if top else order[disputed[order]]
    chosen = batch[held.positions[order]]
    assert chosen.labels is not None
    return {
        "row": (rows[held.positions[order]] + 1).tolist(),
        **({} if chosen.ids is None else {"id": chosen.ids.tolist()}),
        "label": list(map((config.data.label_separator or ",").join, chosen.labels.tolist())),
        "label_probability": given[order].tolist(),
        "suggested": [classes[place] for place in predictions.best[order].tolist()],
        "suggested_probability": predictions.confidence[order].tolist(),
        "text": chosen.content.whole.tolist(),
    }, int(disputed.sum())
