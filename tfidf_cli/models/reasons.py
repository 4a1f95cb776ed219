"""The words and phrases that most decided each answer, for a whole batch at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from tfidf_cli.data.matching import combined
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import SettingError
from tfidf_cli.features.blocks.protocol import (
    AnyBlock,
    Contributions,
    ExplainsTerms,
    HasTerms,
    SpanContributions,
    Words,
)
from tfidf_cli.features.vectorizer import Vectorizer, column_read_by
from tfidf_cli.features.words import are_spaceless, hashes_ignoring_case, split_into_words, without_outer_punctuation
from tfidf_cli.frozen import frozen
from tfidf_cli.models.model import Model
from tfidf_cli.models.scorers.protocol import HasCoefficients
from tfidf_cli.runtime.array_types import Doubles, Floats, Longs, Mask
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import offsets_of, pack_pairs
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.scoring.predictions import Reasons

MAX_REASON_BYTES = 200
SPACELESS_SHARE = 0.5  # of a text, above which it gets terms as reasons, and not words


@frozen
class _Candidates:
    """Possible reasons. Those of one row that have the same hash add up."""

    rows: Longs
    texts: Strings
    hashes: Longs
    contributions: Doubles

    @classmethod
    def concatenate(cls, parts: Sequence[_Candidates]) -> _Candidates:
        return cls(
            np.concatenate([part.rows for part in parts]),
            Strings.concatenate([part.texts for part in parts]),
            np.concatenate([part.hashes for part in parts]),
            np.concatenate([part.contributions for part in parts]),
        )


class _WordForms:
    """The words of a batch without their outer punctuation, so that "Oil," and "oil" are one reason."""

    def __init__(self, texts: Strings) -> None:
        self.words: Words = split_into_words(texts)
        distinct, spans, ids = self.words.distinct, self.words.spans, self.words.ids_by_row.items
        trimmed = without_outer_punctuation(distinct)
        self._starts = spans.starts + (trimmed.starts - distinct.starts)[ids]
        self._ends = spans.ends + (trimmed.ends - distinct.ends)[ids]
        self._hashes = hashes_ignoring_case(trimmed)[ids]
        spaceless_bytes = (are_spaceless(trimmed) * trimmed.lengths)[ids]
        self.row_is_spaceless = self._sums_by_row(spaceless_bytes) > SPACELESS_SHARE * self._sums_by_row(spans.lengths)

    def _sums_by_row(self, of_words: Longs) -> Longs:
        return np.diff(offsets_of(of_words)[self.words.ids_by_row.offsets])

    def candidates(self, traced: SpanContributions) -> _Candidates:
        first, last = traced.first_words, traced.last_words
        hashes = self._hashes[first]
        for step in range(1, int((last - first).max(initial=0)) + 1):
            longer = np.flatnonzero(last - first >= step)
            hashes[longer] = combined(self._hashes[first[longer] + step], hashes[longer])
        texts = Strings(self.words.spans.data, self._starts[first], self._ends[last])
        return _Candidates(traced.rows, texts, hashes, traced.contributions)


def scorer_to_explain(model: Model) -> HasCoefficients:
    if not isinstance(model.scorer, HasCoefficients):
        raise SettingError(f"A {model.scorer.kind} scorer has no weights for terms, so it cannot be explained.")
    return model.scorer


def contributions_by_block(model: Model, rows: SparseMatrix, classes: Longs) -> Iterator[Contributions]:
    """What each stored value adds to the score of its row's class. Columns count from the start of their block."""
    columns, signs = model.labels.columns_and_signs(classes)
    values = scorer_to_explain(model).contributions(rows, columns) * np.repeat(signs, rows.lengths)
    first_column = 0
    for width in model.vectorizer.widths:
        own = (rows.columns >= first_column) & (rows.columns < first_column + width)
        yield Contributions(rows.where(own).shifted(-first_column).pattern, values[own])
        first_column += width


def find_reasons(
    model: Model, texts: Texts, prepared: Sequence[object], rows: SparseMatrix, classes: Longs, count: int
) -> Reasons:
    """For each row, the reasons that most raise the score of its class."""
    forms_of_column = cache(lambda key: _WordForms(texts.columns[key]))
    vectorizer, parts = model.vectorizer, []
    for number, contributions in enumerate(contributions_by_block(model, rows, classes)):
        block = vectorizer.blocks[number]
        if not isinstance(block, ExplainsTerms):
            parts.append(_whole_block(vectorizer, number, contributions))
            continue
        forms = forms_of_column(column_read_by(vectorizer.settings[number]))
        traced = block.trace(prepared[number], forms.words, contributions)
        has_words = traced.is_traced & ~forms.row_is_spaceless
        parts.append(forms.candidates(traced.only_rows(has_words)))
        if not has_words.all():
            parts.append(_terms(vectorizer, number, contributions, ~has_words))
    return _strongest(_Candidates.concatenate(parts), len(rows), count)


def _terms(vectorizer: Vectorizer, block_number: int, contributions: Contributions, is_wanted: Mask) -> _Candidates:
    """For rows that have no words to show, the model's own terms."""
    rows = contributions.columns.row_of_each_item()
    wanted = is_wanted[rows]
    terms = vectorizer.terms_of_blocks[block_number][contributions.columns.items[wanted]].strip().compact()
    return _Candidates(rows[wanted], terms, hashes_ignoring_case(terms), contributions.values[wanted])


def _whole_block(vectorizer: Vectorizer, block_number: int, contributions: Contributions) -> _Candidates:
    names = whole_block_names(vectorizer, block_number, contributions)
    totals = np.bincount(contributions.columns.row_of_each_item(), contributions.values, len(names))
    return _Candidates(np.arange(len(names)), names, hashes_ignoring_case(names), totals.astype(np.float64))


def whole_block_names(vectorizer: Vectorizer, block_number: int, contributions: Contributions) -> Strings:
    """For each row, a name such as "(encoder)" or, where the block gives one value, "(channel: atm)"."""
    block: AnyBlock = vectorizer.blocks[block_number]
    columns = contributions.columns
    names, name_of_row = [block.settings.kind], np.zeros(len(columns), np.int64)
    if isinstance(block, HasTerms):
        names += vectorizer.terms_of_blocks[block_number].tolist()
        has_one_value = columns.lengths == 1
        name_of_row[has_one_value] = 1 + columns.items[columns.offsets[:-1][has_one_value]]
    return Strings.of(f"({name})" for name in names)[name_of_row]


def _strongest(candidates: _Candidates, rows: int, count: int) -> Reasons:
    firsts, totals = _merged(candidates)
    is_reason = (totals > 0) & (candidates.texts.lengths[firsts] > 0)
    firsts, totals = firsts[is_reason], totals[is_reason]
    best, offsets = _top_in_each_row(candidates.rows[firsts], totals, rows, count)
    return Reasons(candidates.texts[firsts[best]].truncated(MAX_REASON_BYTES).compact(), totals[best], offsets)


def _merged(candidates: _Candidates) -> tuple[Longs, Floats]:
    """For each distinct row and hash, its first candidate and the sum of its contributions."""
    hash_ids = HashIndex(candidates.hashes, distinct_share=0.3).ids
    ids = HashIndex(pack_pairs(candidates.rows, hash_ids.astype(np.int64))).ids
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(ids), prepend=-1))  # ids are given in order of appearance
    return firsts, np.bincount(ids, candidates.contributions).astype(np.float32)


def _top_in_each_row(row_of_value: Longs, values: Floats, rows: int, count: int) -> tuple[Longs, Longs]:
    """The positions of each row's highest values, highest first, and each row's offset among them."""
    falling = np.iinfo(np.int32).max - values.view(np.int32).astype(np.int64)  # positive floats sort as their bits do
    order = np.argsort(pack_pairs(row_of_value, falling), kind="stable")
    sizes = np.bincount(row_of_value, minlength=rows)
    ranks = np.arange(len(order)) - np.repeat(offsets_of(sizes)[:-1], sizes)
    return order[ranks < count], offsets_of(np.minimum(sizes, count))
