"""Why a model answers as it does: its strongest terms, and each term's part in one text's score."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import SettingError
from tfidf_cli.features.blocks.protocol import ExplainsTerms, HasTerms
from tfidf_cli.features.vectorizer import column_read_by
from tfidf_cli.frozen import frozen
from tfidf_cli.models.model import Model
from tfidf_cli.models.scorers.protocol import HasCoefficients
from tfidf_cli.runtime.array_types import Doubles
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.settings.blocks import BlockSettings, NgramSettings

DEFAULT_TOP = 15


@frozen
class WeightedTerm:
    term: str
    analyzer: str  # or, for a block other than n-grams, its kind
    weight: float


@frozen
class TopTerms:
    classes: dict[str, list[WeightedTerm]]


@frozen
class TermContribution:
    """One term of a text or, without the figures between, one whole block."""

    term: str
    analyzer: str
    count: int | None
    tf: float | None
    idf: float | None
    weight: float | None
    contribution: float


@frozen
class Highlight:
    text: str
    contribution: float


@frozen
class Explanation:
    """The contributions and the intercept add up to the score of `label`."""

    predicted: str | list[str]
    label: str
    probability: float
    score: float
    intercept: float
    terms: list[TermContribution]  # strongest first
    unknown: list[str]
    highlights: list[Highlight]  # pieces that join up to the text
    top: int  # how many terms a person is shown


def can_explain(model: Model) -> bool:
    return isinstance(model.scorer, HasCoefficients)


class Explainer:
    def __init__(self, model: Model) -> None:
        if not isinstance(model.scorer, HasCoefficients):
            raise SettingError(f"A {model.scorer.kind} scorer has no weights for terms, so it cannot be explained.")
        self._model, self._scorer, self._vectorizer = model, model.scorer, model.vectorizer
        self._terms, self._idf = self._vectorizer.term_strings(), self._vectorizer.idf
        self._first_columns = offsets_of(self._vectorizer.widths)  # of each block, and then the width
        blocks = self._vectorizer.blocks
        self._has_name = np.repeat([isinstance(block, HasTerms) for block in blocks], self._vectorizer.widths)

    def top_terms(self, labels: Sequence[str], count: int) -> TopTerms:
        return TopTerms({label: self._strongest_terms(label, count) for label in labels})

    def _strongest_terms(self, label: str, count: int) -> list[WeightedTerm]:
        column, sign = self._model.labels.column_and_sign(self._model.labels.position_of(label, "--label"))
        terms, weights = self._scorer.coefficients(column)
        is_named = self._has_name[terms]
        terms, weights = terms[is_named], weights[is_named]
        if not (count := min(count, len(weights))):
            return []
        strongest = np.sort(np.argpartition(-sign * weights, count - 1)[:count])
        strongest = strongest[np.argsort(-sign * weights[strongest], kind="stable")]
        best, weights = terms[strongest], sign * weights[strongest]
        blocks = np.searchsorted(self._first_columns, best, side="right") - 1
        analyzers = [_analyzer(self._vectorizer.settings[block]) for block in blocks]
        return list(map(WeightedTerm, self._terms[best].tolist(), analyzers, weights.tolist()))

    def explain(self, texts: Texts, label: str | None = None, top: int = DEFAULT_TOP) -> Explanation:
        """For one document: the score of this label, or else of the model's best guess."""
        labels, row = self._model.labels, self._vectorizer.transform_texts(texts)
        predictions = self._model.predict_rows(row)
        position = int(predictions.best[0]) if label is None else labels.position_of(label, "--label")
        column, sign = labels.column_and_sign(position)
        contributions, intercept = sign * self._scorer.contributions(row, column), sign * self._scorer.intercept(column)
        terms, unknown, highlights = self._break_down(texts, row, contributions)
        used_words = {word for term in terms for word in term.term.split()}  # by another block, or at another place
        return Explanation(
            predicted=predictions.answer_names()[0],
            label=labels.classes[position],
            probability=float(predictions.probabilities.of_class(position)[0]),
            score=intercept + float(contributions.sum()),
            intercept=intercept,
            terms=sorted(terms, key=lambda term: -abs(term.contribution)),
            unknown=[word for word in dict.fromkeys(unknown) if word not in used_words],
            highlights=highlights,
            top=top,
        )

    def _break_down(
        self, texts: Texts, row: SparseMatrix, contributions: Doubles
    ) -> tuple[list[TermContribution], list[str], list[Highlight]]:
        terms: list[TermContribution] = []
        unknown: list[str] = []
        by_piece: dict[tuple[str, ...], Doubles] = {}  # so that columns with the same text are shown once
        for number, block in enumerate(self._vectorizer.blocks):
            own = (row.columns >= self._first_columns[number]) & (row.columns < self._first_columns[number + 1])
            analyzer = _analyzer(block.settings)
            if not isinstance(block, ExplainsTerms):
                total, columns = float(contributions[own].sum()), row.columns[own]
                is_one_value = isinstance(block, HasTerms) and len(columns) == 1
                name = self._terms[columns].tolist()[0] if is_one_value else analyzer
                terms.append(TermContribution(f"({name})", analyzer, None, None, None, None, total))
                continue
            pieces = re.findall(r"\S+|\s+", texts.columns[column_read_by(block.settings)].tolist()[0])
            traced, columns = block.explain(pieces, contributions[own]), row.columns[own]
            terms += map(
                TermContribution,
                self._terms[columns].tolist(),
                [analyzer] * len(columns),
                traced.counts,
                traced.term_frequencies,
                self._idf[columns].tolist(),
                row.values[own].tolist(),
                contributions[own].tolist(),
            )
            unknown += traced.unknown_words
            by_piece[tuple(pieces)] = by_piece.get(tuple(pieces), 0) + traced.piece_contributions
        return terms, unknown, _highlights(by_piece)


def _analyzer(block: BlockSettings) -> str:
    return block.analyzer if isinstance(block, NgramSettings) else block.kind


def _highlights(by_piece: dict[tuple[str, ...], Doubles]) -> list[Highlight]:
    highlights: list[Highlight] = []
    for pieces, contributions in by_piece.items():
        if highlights:
            highlights.append(Highlight("\n", 0.0))
        highlights += map(Highlight, pieces, contributions.tolist())
    return highlights
