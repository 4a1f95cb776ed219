"""Which rows must stay on the same side of a split: copies, near copies and rows of one --group-column value."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np

from tfidf_cli.data.batch import Batch, split_into_batches
from tfidf_cli.data.matching import NO_HASH, combined, detail_hashes, text_hashes
from tfidf_cli.data.origins import Origins
from tfidf_cli.data.texts import JOINED_TEXT, Texts
from tfidf_cli.errors import DataError
from tfidf_cli.features.blocks.ngrams.block import NgramBlock
from tfidf_cli.features.blocks.protocol import PreparedBatch
from tfidf_cli.features.fitting import fit_blocks
from tfidf_cli.frozen import frozen
from tfidf_cli.models.training_set import Shard
from tfidf_cli.runtime.array_types import Ints, Longs, Mask, Selection
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.handles import consume
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.near_copies import Sketches, TermRarity, WordColumns, first_linked_rows, first_near_copies
from tfidf_cli.settings.blocks import NgramSettings

# Near copies that chain more rows than both of these together come from a template, which new text will follow too.
MAX_CHAIN_SHARE, MAX_CHAIN_ROWS = 0.002, 30
# Likewise for copies that would join the user's groups into one with more than this share of the rows.
MAX_JOINED_SHARE = 0.2


@frozen
class RowKeys:
    """All that a split needs to know of some rows. It is far smaller than they are."""

    hashes: Longs  # equal for equal rows
    sketches: Sketches
    labels: IntLists
    origins: Origins

    @classmethod
    def of(cls, shard: Shard, rarity: TermRarity) -> RowKeys:
        return cls(shard.row_hashes(), rarity.sketch(shard.rows.pattern), shard.labels, shard.origins)

    @classmethod
    def concatenate(cls, parts: Sequence[RowKeys]) -> RowKeys:
        return cls(
            np.concatenate([part.hashes for part in parts]),
            Sketches.concatenate([part.sketches for part in parts]),
            IntLists.concatenate([part.labels for part in parts]),
            Origins.concatenate([part.origins for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.hashes)

    def __getitem__(self, rows: Selection) -> RowKeys:
        sketches = Sketches(self.sketches.ranks[rows], self.sketches.unique_terms[rows])
        return RowKeys(self.hashes[rows], sketches, self.labels[rows], self.origins[rows])

    def copies(self, rarity: TermRarity) -> Copies:
        return Copies.of(self.hashes, self.sketches, rarity, self.origins.details)


def find_groups(keys: RowKeys, rarity: TermRarity) -> Longs:
    """A number for each row's group, which does not depend on the order of the rows."""
    return keys.copies(rarity).groups(keys.origins)


@frozen
class Copies:
    hashes: Longs  # equal for equal rows
    first_equal: Ints  # for each row, the first that it repeats, or else itself
    first_near: Ints  # and the first that a chain of near copies links it to

    @classmethod
    def of(cls, hashes: Longs, sketches: Sketches, rarity: TermRarity, details: Longs | None) -> Copies:
        return cls(hashes, first_with_same_key(hashes), with_same_details(first_near_copies(sketches, rarity), details))

    @classmethod
    def in_text(cls, workers: Workers, rows: Texts) -> tuple[Copies, Mask]:
        """For rows that have no features yet, and whether each has any text. Case and spacing are ignored."""
        texts, details = rows.joined(), detail_hashes(rows.columns)
        batches = split_into_batches(Batch(Texts({JOINED_TEXT: texts})))
        hashes = np.concatenate(list(workers.map_locally(lambda lazy: text_hashes(lazy().content.joined()), batches)))
        return cls.of(combined(hashes, details), *sketch_words(workers, texts), details), hashes != NO_HASH

    def among(self, rows: Longs) -> Copies:
        """Only these rows, numbered from 0."""
        hashes = self.hashes[rows]
        return Copies(hashes, first_with_same_key(hashes), first_with_same_key(self.first_near[rows].astype(np.int64)))

    def groups(self, origins: Origins) -> Longs:
        """See `find_groups`."""
        first_rows, group_keys = self.first_copies(), origins.group_keys(self.hashes)
        if origins.groups is not None:
            first_in_given_group = first_with_same_key(group_keys)
            joined = first_linked_rows(first_in_given_group, first_rows)
            is_too_large = np.bincount(joined)[joined] > MAX_JOINED_SHARE * len(self.hashes)
            first_rows = np.where(is_too_large, first_in_given_group, joined)
        lowest_keys = group_keys.copy()
        np.minimum.at(lowest_keys, first_rows, group_keys)
        return lowest_keys[first_rows]

    def first_copies(self) -> Ints:
        """For each row, the first of its copies and near copies."""
        chains, rows = first_linked_rows(self.first_equal, self.first_near), len(self.hashes)
        distinct_rows = np.bincount(chains, self.first_equal == np.arange(rows))
        is_template = distinct_rows[chains] > max(MAX_CHAIN_SHARE * rows, MAX_CHAIN_ROWS)
        return np.where(is_template, self.first_equal, chains)


def with_same_details(first_rows: Ints, details: Longs | None) -> Ints:
    """Split each set of rows that share a first row by their details. See `detail_hashes`."""
    return first_rows if details is None else first_with_same_key(combined(first_rows.astype(np.int64), details))


def first_with_same_key(keys: Longs) -> Ints:
    """For each row, the first row that has its key."""
    index = HashIndex(keys & np.iinfo(np.int64).max)  # it takes no negative keys
    highest_id_so_far = np.maximum.accumulate(index.ids)  # ids are given in order of first appearance
    first_rows = np.flatnonzero(np.diff(highest_id_so_far, prepend=-1))
    return first_rows[index.ids].astype(np.int32)


def find_groups_in_text(workers: Workers, batch: Batch[Texts]) -> Longs:
    """`find_groups` for rows that have no features yet."""
    copies, _ = Copies.in_text(workers, batch.content)
    return copies.groups(batch.origins)


def sketch_words(workers: Workers, texts: Strings) -> tuple[Sketches, TermRarity]:
    """Batch by batch, so that the counts of all the texts are never held at once."""
    try:
        vectorizer, prepared = fit_blocks(
            workers, split_into_batches(Batch(Texts({JOINED_TEXT: texts}))), [NgramSettings()]
        )
    except DataError:  # no text has a word
        rarity = TermRarity.of(np.zeros(0, np.int32), len(texts), WordColumns(np.zeros(0, bool)))
        return rarity.sketch(IntLists.of([[]] * len(texts))), rarity
    words = cast(NgramBlock, vectorizer.blocks[0]).vocabulary
    rarity = TermRarity.of(
        words.document_frequencies.astype(np.int32), len(texts), WordColumns(np.ones(words.width, bool))
    )

    def sketch(batch: PreparedBatch) -> Sketches:
        return rarity.sketch(words.count(batch.content[0]).pattern)

    return Sketches.concatenate(list(workers.map(sketch, consume(prepared)))), rarity
