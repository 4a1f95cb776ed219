"""Why a model answers as it does: its strongest terms, and each term's part in one text's score."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from tfidf_cli.data.texts import Texts
from tfidf_cli.features.blocks.protocol import Contributions, ExplainsTerms, HasTerms
from tfidf_cli.features.vectorizer import column_read_by, prepare
from tfidf_cli.features.words import split_into_words
from tfidf_cli.frozen import frozen
from tfidf_cli.models.model import Model
from tfidf_cli.models.reasons import contributions_by_block, scorer_to_explain, whole_block_names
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
        self._model, self._scorer, self._vectorizer = model, scorer_to_explain(model), model.vectorizer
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
        return list(map(WeightedTerm, self._terms[best].tolist(), analyzers, weights.tolist(), strict=True))

    def explain(self, texts: Texts, label: str | None = None, top: int = DEFAULT_TOP) -> Explanation:
        """For one document: the score of this label, or else of the model's best guess."""
        labels, prepared = self._model.labels, prepare(texts, self._vectorizer.settings)
        row = self._vectorizer.transform_prepared(prepared)
        predictions = self._model.predict_rows(row)
        position = int(predictions.best[0]) if label is None else labels.position_of(label, "--label")
        column, sign = labels.column_and_sign(position)
        by_block = list(contributions_by_block(self._model, row, np.array([position])))
        terms, unknown = self._terms_and_unknown_words(prepared, row, by_block)
        used_words = {word for term in terms for word in term.term.split()}  # by another block, or at another place
        intercept = sign * self._scorer.intercept(column)
        return Explanation(
            predicted=predictions.answer_names()[0],
            label=labels.classes[position],
            probability=float(predictions.probabilities.of_class(position)[0]),
            score=intercept + sum(float(own.values.sum()) for own in by_block),
            intercept=intercept,
            terms=sorted(terms, key=lambda term: -abs(term.contribution)),
            unknown=[word for word in dict.fromkeys(unknown) if word not in used_words],
            highlights=self._highlights(texts, prepared, by_block),
            top=top,
        )

    def _terms_and_unknown_words(
        self, prepared: Sequence[object], row: SparseMatrix, by_block: list[Contributions]
    ) -> tuple[list[TermContribution], list[str]]:
        terms: list[TermContribution] = []
        unknown: list[str] = []
        for number, (block, contributions) in enumerate(zip(self._vectorizer.blocks, by_block, strict=True)):
            analyzer = _analyzer(block.settings)
            if not isinstance(block, ExplainsTerms):
                (name,) = whole_block_names(self._vectorizer, number, contributions).tolist()
                terms.append(
                    TermContribution(name, analyzer, None, None, None, None, float(contributions.values.sum()))
                )
                continue
            figures, columns = (
                block.explain(prepared[number]),
                contributions.columns.items + self._first_columns[number],
            )
            terms += map(
                TermContribution,
                self._terms[columns].tolist(),
                [analyzer] * len(columns),
                figures.counts,
                figures.term_frequencies,
                self._idf[columns].tolist(),
                row.values[np.isin(row.columns, columns)].tolist(),
                contributions.values.tolist(),
                strict=True,
            )
            unknown += figures.unknown_words
        return terms, unknown

    def _highlights(self, texts: Texts, prepared: Sequence[object], by_block: list[Contributions]) -> list[Highlight]:
        """A phrase's contribution is shared equally among its words."""
        by_word: dict[str, Doubles] = {}  # by text, so that columns with the same text are shown once
        for block, own, contributions in zip(self._vectorizer.blocks, prepared, by_block, strict=True):
            if isinstance(block, ExplainsTerms):
                column = texts.columns[column_read_by(block.settings)]
                words = split_into_words(column)
                traced = block.trace(own, words, contributions)
                totals = by_word.setdefault(column.tolist()[0], np.zeros(len(words.spans)))
                spans = zip(traced.first_words, traced.last_words + 1, traced.contributions, strict=True)
                for start, end, contribution in spans:
                    totals[start:end] += contribution / (end - start)
        highlights: list[Highlight] = []
        for text, totals in by_word.items():
            of_words, pieces = iter(totals.tolist()), re.findall(r"\S+|\s+", text)
            highlights += [Highlight("\n", 0.0)] if highlights else []
            highlights += [Highlight(piece, 0.0 if piece.isspace() else next(of_words)) for piece in pieces]
        return highlights


def _analyzer(block: BlockSettings) -> str:
    return block.analyzer if isinstance(block, NgramSettings) else block.kind
