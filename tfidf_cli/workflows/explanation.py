"""Why a model answers as it does: its strongest terms, and each term's part in one text's score."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.arrays.ragged import offsets_of
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.batch import JOINED, Batch, Texts
from tfidf_cli.features.block import Block
from tfidf_cli.features.tokens import Tokens, tokenize
from tfidf_cli.features.vectorizer import tokenize_batch
from tfidf_cli.models.model import Model
from tfidf_cli.models.problem import place_of
from tfidf_cli.native import Doubles, Floats, Ints


def class_weights(model: Model, place: int) -> tuple[Floats, float]:
    """The coefficients and intercept that speak for a class. Of two classes, each is the other's negative."""
    shared = len(model.linear.intercepts) < len(model.classes)
    column, sign = (0, 2 * place - 1) if shared else (place, 1)
    return sign * model.linear.weights[:, column], sign * float(model.linear.intercepts[column])


def top_terms(model: Model, count: int, labels: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    vectorizer, found = model.vectorizer, {}
    terms, analyzers = vectorizer.terms(), np.repeat([each.analyzer for each in vectorizer.settings], vectorizer.widths)
    count = min(count, vectorizer.width)
    for label in labels:
        weights, _ = class_weights(model, place_of(label, model.classes, "--label"))
        if model.linear.term_weights is not None:
            weights = weights * model.linear.term_weights
        best = np.sort(np.argpartition(-weights, count - 1)[:count])
        best = best[np.argsort(-weights[best], kind="stable")]
        found[label] = [
            {"term": term, "analyzer": analyzer, "weight": weight}
            for term, analyzer, weight in zip(
                terms[best].tolist(), analyzers[best].tolist(), weights[best].tolist(), strict=True
            )
        ]
    return found


class Explainer:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._terms, self._idf = model.vectorizer.terms(), model.vectorizer.idf

    def explain(self, texts: Texts, label: str | None = None) -> dict[str, Any]:
        """For one document. The contributions and the intercept add up to the score of the label."""
        model, vectorizer = self._model, self._model.vectorizer
        tokenized = tokenize_batch(Batch(texts), vectorizer.settings)
        row = vectorizer.rows(tokenized).content
        predictions = model.predict_rows(row)
        place = int(predictions.best[0]) if label is None else place_of(label, model.classes, "--label")
        coefficients, intercept = class_weights(model, place)
        contributions = model.linear.inputs(row).values.astype(np.float64) * coefficients[row.columns]

        pieces = {name: re.findall(r"\S+|\s+", column.tolist()[0]) for name, column in texts.columns.items()}
        heat = {name: np.zeros(len(words)) for name, words in pieces.items()}
        counts: list[int] = []
        frequencies, analyzers, unknown = [], [], []
        for block, tokens in zip(vectorizer.blocks, tokenized.content, strict=True):
            counted, name = block.count(tokens), block.settings.column or JOINED
            shares = contributions[len(counts) : len(counts) + len(counted.values)]
            spread, missed = _spread(block, tokens, counted, shares)
            heat[name] += _fold_onto(pieces[name], spread, block)
            unknown += missed
            counts += counted.values.astype(int).tolist()
            frequencies += block.term_frequencies(counted, tokens.per_document()).values.tolist()
            analyzers += [block.settings.analyzer] * len(counted.values)
        columns = {
            "term": self._terms[row.columns].tolist(),
            "analyzer": analyzers,
            "count": counts,
            "tf": frequencies,
            "idf": self._idf[row.columns].tolist(),
            "weight": row.values.tolist(),
            "contribution": contributions.tolist(),
        }
        terms = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        return {
            "predicted": model.answers(predictions)[0],
            "label": model.classes[place],
            "probability": float(predictions.probabilities[0, place]),
            "score": intercept + float(contributions.sum()),
            "intercept": intercept,
            "terms": sorted(terms, key=lambda term: -abs(term["contribution"])),
            "unknown": list(dict.fromkeys(unknown)),
            "highlights": _highlights(pieces, heat),
        }


def _spread(block: Block, tokens: Tokens, counted: Matrix, contributions: Doubles) -> tuple[Doubles, list[str]]:
    """Share each term's contribution among the tokens that it covers. Also give the words that no term covers."""
    sequence = Tokens(tokens.distinct, tokens.units[tokens.documents.items], tokens.documents, False)
    grid: Ints = block.columns_at(sequence)
    each = np.zeros(block.width + 1)  # the last entry is for the column -1
    each[counted.columns] = contributions / counted.values
    spread, covered = np.zeros(len(grid)), np.zeros(len(grid), bool)
    for level in range(grid.shape[1]):
        starts = np.flatnonzero(grid[:, level] >= 0)
        for step in range(level + 1):
            spread[starts + step] += each[grid[starts, level]] / (level + 1)
            covered[starts + step] = True
    return spread, tokens.distinct[sequence.units.items[~covered]].tolist() if block.settings.analyzer == "word" else []


def _fold_onto(pieces: list[str], spread: Doubles, block: Block) -> Doubles:
    bounds = offsets_of(tokenize(Strings.of(pieces), block.settings).per_document())
    if bounds[-1] != len(spread):  # a custom pattern whose tokens span spaces
        return np.zeros(len(pieces))
    return np.diff(np.append(0, np.cumsum(spread))[bounds])


def _highlights(pieces: dict[str, list[str]], heat: dict[str, Doubles]) -> list[dict[str, Any]]:
    """Pieces that join up to the text. Columns that hold the same text are shown once."""
    merged: dict[tuple[str, ...], Doubles] = {}
    for name, words in pieces.items():
        merged[tuple(words)] = merged.get(tuple(words), 0) + heat[name]
    spans: list[dict[str, Any]] = []
    for text, values in merged.items():
        spans += [{"text": "\n", "contribution": 0.0}] if spans else []
        spans += [{"text": word, "contribution": value} for word, value in zip(text, values.tolist(), strict=True)]
    return spans
