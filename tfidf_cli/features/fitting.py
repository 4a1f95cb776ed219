"""Choosing a vocabulary.

An n-gram is in no more documents than either of its (n-1)-grams, so a level counts only those whose two
parts passed `min_df`. In the same way, `max_features` sets a floor under the counts that can still matter.
Both shortcuts are exact.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.corpus.batch import Batch, Remarks, Texts, in_batches
from tfidf_cli.errors import DataError, no_rows
from tfidf_cli.features.block import Block
from tfidf_cli.features.inputs import read_batch
from tfidf_cli.features.tally import Tally, count_level
from tfidf_cli.features.tokens import Tokens
from tfidf_cli.features.trie import Trie
from tfidf_cli.features.vectorizer import Vectorizer, tokenize_batch
from tfidf_cli.native import Flags, Longs
from tfidf_cli.notes import note, plural, warn
from tfidf_cli.parallel.workers import Handle, Workers, drain
from tfidf_cli.settings.config import changed, flag_of
from tfidf_cli.settings.schema import DataSettings, VectorizerSettings


@dataclass(frozen=True)
class Census:
    """What one batch of tokens holds, block by block."""

    rows: int
    distinct: list[int]
    positions: list[int]
    mended: list[bool]
    remarks: Counter[str]
    habit: DataSettings

    @classmethod
    def of(cls, batch: Batch[Sequence[Tokens]]) -> Census:
        blocks = batch.content
        distinct, positions = ([len(each.distinct) for each in blocks], [len(each.units.items) for each in blocks])
        return cls(len(blocks[0]), distinct, positions, [each.mended for each in blocks], batch.remarks, batch.habit)


def fit(
    workers: Workers,
    parts: Iterable[Handle],
    blocks: Sequence[VectorizerSettings],
    labelled_only: bool = False,
) -> tuple[Vectorizer, list[Handle]]:
    """The vectorizer, and the batches as tokens, since a pipe cannot be read twice."""
    for settings in blocks:
        _comment_on(settings)
    batches, censuses = workers.keep(
        _read_tokens, parts, blocks, labelled_only, describe=Census.of, activity="Reading", passing=True
    )
    Remarks.say(census.remarks for census in censuses)
    if not sum(census.rows for census in censuses):
        raise no_rows(labelled_only)
    fitted = tuple(_fit_block(workers, batches, censuses, at, settings) for at, settings in enumerate(blocks))
    return Vectorizer(fitted, censuses[0].habit), batches


def vectorize_all(
    workers: Workers, batch: Batch[Texts], blocks: Sequence[VectorizerSettings]
) -> tuple[Vectorizer, Matrix]:
    """Fit on texts that are in memory, and give their matrix too."""
    vectorizer, tokens = fit(workers, workers.unfold(in_batches, [Batch(batch.content)]), blocks)
    return vectorizer, Matrix.concatenate(
        [rows.content for rows in workers.map(finish_rows, drain(tokens), vectorizer)]
    )


def finish_rows(batch: Batch[Sequence[Tokens]], vectorizer: Vectorizer) -> Batch[Matrix]:
    return vectorizer.rows(batch)


def _read_tokens(part: Handle, blocks: Sequence[VectorizerSettings], labelled_only: bool) -> Batch[Sequence[Tokens]]:
    return tokenize_batch(read_batch(part, labelled_only), blocks)


def _comment_on(settings: VectorizerSettings) -> None:
    given = changed(settings)
    idle = ["tokens", "token_pattern", "stop_words", "stem"] if settings.analyzer != "word" else []
    for name in idle or (["tokens"] if settings.token_pattern else []):
        if name in given:
            cause = f"--analyzer {settings.analyzer}" if idle else "--token-pattern"
            warn(f"{flag_of(name)} has no effect with {cause}.")


def _document_bounds(settings: VectorizerSettings, rows: int) -> tuple[float, float]:
    low, high = (bound if isinstance(bound, int) else bound * rows for bound in (settings.min_df, settings.max_df))
    if settings.max_df == 1 and isinstance(settings.max_df, int):
        note("max_df 1 is a count: it keeps only terms in at most 1 document. For no limit, write 1.0.")
    if settings.min_df == 1 and isinstance(settings.min_df, float):
        note(f"min_df 1.0 is a share: it keeps only terms in all {rows:,} documents. For no limit, write 1.")
    return low, high


class _Floor:
    """The count that a term needs in order to be among the `max_features` most frequent seen so far."""

    def __init__(self, settings: VectorizerSettings, max_df: float) -> None:
        self._settings, self._max_df = settings, max_df
        self._best, self.height = np.empty(0, np.int64), 0

    def counts(self, tally: Tally) -> Longs:
        return tally.frequencies if self._settings.tf == "binary" else tally.totals

    def raise_by(self, tally: Tally, n: int) -> None:
        most = self._settings.max_features
        if most and n >= self._settings.ngram_range[0]:
            rivals = self.counts(tally)[tally.frequencies <= self._max_df]
            self._best = np.concatenate([self._best, rivals[rivals > self.height]])
            if len(self._best) >= most:
                self._best = np.partition(self._best, -most)[-most:]
                self.height = int(self._best[0])

    def above(self, tally: Tally) -> Tally:
        return tally[self.counts(tally) >= self.height] if self.height else tally


def _fit_block(
    workers: Workers, batches: Sequence[Handle], censuses: Sequence[Census], at: int, settings: VectorizerSettings
) -> Block:
    rows = sum(census.rows for census in censuses)
    min_df, max_df = _document_bounds(settings, rows)
    floor, trie, tallies, found = _Floor(settings, max_df), None, [], 0
    for n in range(1, settings.ngram_range[1] + 1):
        expected = sum(census.positions[at] // 2 if trie else 2 * census.distinct[at] for census in censuses)
        survivors: list[Tally] = []
        for tally, seen in count_level(workers, batches, at, trie, expected, min_df):
            floor.raise_by(tally, n)
            survivors = [*map(floor.above, survivors), floor.above(tally)]
            found += seen if n == 1 else 0
        tallies.append(Tally.concatenate(survivors).sorted())
        trie = Trie(tallies[0].keys, tuple(tally.keys for tally in tallies[1:]))
    assert trie

    frequencies = np.concatenate([tally.frequencies for tally in tallies])
    in_range = _in_ngram_range(trie, settings)
    chosen = in_range & (frequencies <= max_df)
    if not chosen.any():
        raise _nothing_left(settings, rows, found, int(in_range.sum()))
    columns = _alphabetical_columns(trie, chosen, settings)
    nodes = np.empty(chosen.sum(), np.int64)  # of each column
    nodes[columns[chosen]] = np.flatnonzero(chosen)
    kept = np.ones(len(nodes), bool)
    if settings.max_features:
        counts = np.concatenate([floor.counts(tally) for tally in tallies])[nodes]
        kept[np.argsort(-counts, kind="stable")[settings.max_features :]] = False  # ties go to the earlier term
    mended = any(census.mended[at] for census in censuses)
    return Block(settings, trie, columns, frequencies[nodes], rows, mended).subset(kept)


def _in_ngram_range(trie: Trie, settings: VectorizerSettings) -> Flags:
    in_range = np.repeat(np.arange(1, len(trie.sizes) + 1), trie.sizes) >= settings.ngram_range[0]
    # As in scikit-learn, a word shorter than the shortest n-gram counts whole.
    return in_range | trie.whole_words() if settings.analyzer == "char_wb" else in_range


def _alphabetical_columns(trie: Trie, chosen: Flags, settings: VectorizerSettings) -> np.ndarray:
    columns = trie.alphabetical_ranks(chosen)
    if settings.analyzer == "word" and trie.levels and settings.token_pattern:
        # A token may itself hold a space, and then the order of tokens is not that of the joined text.
        columns[np.flatnonzero(chosen)[trie.strings(" ")[chosen].sort_order()]] = np.arange(chosen.sum())
    return columns


def _nothing_left(settings: VectorizerSettings, rows: int, tokens: int, frequent: int) -> DataError:
    start = f"No terms are left: {plural(rows, 'document')} held {plural(tokens, 'distinct token')}"
    if not tokens:
        culprit = "--stop-words" if settings.stop_words else "--token-pattern" if settings.token_pattern else None
        return DataError(f"{start}. Check {culprit or '--text-column, or keep single characters with --tokens all'}.")
    steps = f"min_df {settings.min_df} left {plural(frequent, 'term')}, and max_df {settings.max_df} left 0"
    advice = "Raise --max-df" if frequent else "Lower --min-df" + " or --ngram-range" * (settings.ngram_range[0] > 1)
    return DataError(f"{start}; {steps}. {advice}.")
