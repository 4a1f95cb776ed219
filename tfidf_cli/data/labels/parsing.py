"""The one place where columns become labels: strings as written, without outer spaces and with accents composed."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tfidf_cli.data.labels import Labels, literals
from tfidf_cli.data.labels.literals import INDICATORS
from tfidf_cli.data.table import Column
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.array_types import Longs, Mask
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.arrays.strings import Strings

VECTOR_ITEMS = {"0", "1", "0.0", "1.0", "false", "true"}
MOST = 0.75  # more than half, as the ids 0 and 1 can be the commonest pair of labels
_is_probability = re.compile(r"0?\.\d+|[01](\.0)?|\d(\.\d+)?e-\d+").fullmatch


def are_indicators(cells: Iterable[str]) -> bool:
    """Whether every cell says yes or no, or is empty."""
    return all(cell.strip().lower() in INDICATORS for cell in cells)


def _are_most(facts: Sequence[bool]) -> bool:
    return sum(facts) > MOST * len(facts)


def _any_in_each_row(is_true: Mask, offsets: Longs) -> Mask:
    return np.diff(offsets_of(is_true)[offsets]) > 0


@frozen
class LabelRule:
    """How one source writes its labels. It is worked out once, from a sample, so that all chunks are read alike."""

    source: str
    separator: str | None = None
    brackets_are_lists: bool = False  # even without quotes, as in [a, b]
    vector_length: int | None = None  # each list has a 0 or 1 for each label
    indicator_names: Sequence[str] = ()  # each column stands for one label

    @classmethod
    def infer(
        cls, samples: Sequence[Sequence[str]], names: Sequence[str], separator: str | None, source: str
    ) -> LabelRule:
        """From the first cells and the name of each column of labels."""
        filled = [cell for sample in samples for raw in sample if (cell := raw.strip())]
        if len(samples) > 1 and _are_most([cell.lower() in INDICATORS for cell in filled]):
            return cls(source, indicator_names=_without_outer_key(names))
        counts = Counter(filled)
        in_brackets = [cell for cell in counts if literals.may_be_literal(cell)]
        are_lists = 2 * sum(counts[cell] for cell in in_brackets) > len(filled) and separator != ""
        rule = cls(source, separator, brackets_are_lists=are_lists)
        names_in = {cell: rule._names_in(cell) for cell in counts}
        return replace(
            rule, vector_length=rule._length_of_vectors([names_in[cell] for cell in filled if names_in[cell]])
        )

    def _length_of_vectors(self, lists: list[list[str]]) -> int | None:
        """Most rows decide, so that an odd one is refused later and cannot turn 0 and 1 into the classes."""
        length = Counter(map(len, lists)).most_common(1)[0][0] if lists else 0
        if length < 2:
            return None
        if _are_most([len(row) == length and VECTOR_ITEMS.issuperset(map(str.lower, row)) for row in lists]):
            return length
        if all(len(row) == length and all(map(_is_probability, row)) for row in lists):
            raise DataError(
                f"{self.source}: labels such as {quoted_list(lists[0], 3)} look like a probability for each class. "
                "Turn them into 0 and 1, or into the name of the likeliest class."
            )
        return None

    @property
    def description(self) -> str:
        """For a note, unless the labels are plain."""
        if self.indicator_names:
            return f"each of the columns {quoted_list(self.indicator_names)} marks one label"
        if self.vector_length:
            return f"each list marks {self.vector_length} labels by position, and they are named from 0"
        return "each row has a list of labels" if self.brackets_are_lists else ""

    def parse(self, columns: Sequence[Column]) -> Labels:
        if self.indicator_names:
            return self._from_indicator_columns(columns)
        labels = self._from_names(columns[0] if len(columns) == 1 else _side_by_side(columns))
        return self._from_vectors(labels) if self.vector_length else labels.without_repeats()

    def _from_names(self, column: Column) -> Labels:
        index = HashIndex(column.cells, distinct_share=0.01)
        cells = [cell.strip() for cell in index.distinct.tolist()]
        names_in = self._names_in_item if column.holds_lists else self._names_in
        id_of_name: dict[str, int] = {}
        ids = IntLists.of([[id_of_name.setdefault(name, len(id_of_name)) for name in names_in(cell)] for cell in cells])
        ids, is_gap = ids[index.ids], np.array([not cell for cell in cells], bool)[index.ids]
        if column.offsets is not None:  # a row has several cells
            ids = IntLists(ids.items, ids.offsets[column.offsets])
            is_gap = _any_in_each_row(is_gap, column.offsets)
        if column.holds_lists or any(map(self._is_literal, cells)):
            return Labels(list(id_of_name), ids, given_as_lists=True, is_missing=is_gap & (ids.lengths == 0))
        return Labels(list(id_of_name), ids, given_as_lists=bool(self.separator))

    def _is_literal(self, cell: str) -> bool:
        return bool(literals.is_surely_literal(cell) or (self.brackets_are_lists and literals.may_be_literal(cell)))

    def _names_in(self, cell: str) -> list[str]:
        try:
            items = literals.items_in(cell) if self._is_literal(cell) else None
        except ValueError:
            raise self._not_a_label(cell) from None
        return self._split(cell) if items is None else [name for item in items for name in self._names_in_item(item)]

    def _names_in_item(self, item: str) -> list[str]:
        if item.startswith(literals.TAXONOMY):
            return self._names_in(item)
        if literals.is_nested(item):
            raise self._not_a_label(item)
        return self._split(item)

    def _split(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text)
        return [name for part in (text.split(self.separator) if self.separator else [text]) if (name := part.strip())]

    def _not_a_label(self, cell: str) -> DataError:
        return DataError(
            f"{self.source}: {quoted_list([cell])} cannot be a label. Give each row a name, a list of names, or a "
            "0 or 1 for each label, and name that column with --label-column."
        )

    def _from_vectors(self, vectors: Labels) -> Labels:
        lengths, is_filled = vectors.ids.lengths, vectors.ids.lengths > 0
        if (lengths[is_filled] != self.vector_length).any():
            raise DataError(
                f"{self.source}: most lists of labels have a 0 or 1 for each of {self.vector_length} labels, but some "
                "have another length. Make them all equally long."
            )
        is_marked = np.zeros((len(vectors), lengths.max(initial=0)), bool)
        is_marked[is_filled] = self._as_booleans(vectors.names)[vectors.ids.items].reshape(is_marked[is_filled].shape)
        names = list(map(str, range(is_marked.shape[1])))
        return Labels(names, IntLists.from_indicator(is_marked), given_as_lists=True, is_missing=~is_filled)

    def _from_indicator_columns(self, columns: Sequence[Column]) -> Labels:
        cells = [column.text().strip() for column in columns]
        indexes = (HashIndex(own, distinct_share=0) for own in cells)
        is_marked = np.column_stack([self._as_booleans(index.distinct.tolist())[index.ids] for index in indexes])
        is_missing = sum(own.lengths for own in cells) == 0
        return Labels(list(self.indicator_names), IntLists.from_indicator(is_marked), True, np.asarray(is_missing))

    def _as_booleans(self, cells: Sequence[str]) -> Mask:
        if others := [cell for cell in cells if cell.lower() not in INDICATORS]:
            raise DataError(
                f"{self.source}: labels are marked by 1 and 0, but there is also {quoted_list(others, 3)}. "
                "Correct those rows, or remove them."
            )
        return np.array([INDICATORS[cell.lower()] for cell in cells], bool)


def _side_by_side(columns: Sequence[Column]) -> Column:
    """A column whose rows have the cells of all these, as for `tag_1` and `tag_2`."""
    cells, rows = Strings.concatenate([column.text() for column in columns]), len(columns[0])
    by_row = np.arange(len(cells)).reshape(len(columns), rows).T.ravel()
    return Column(cells[by_row], np.arange(rows + 1) * len(columns))


def _without_outer_key(names: Sequence[str]) -> list[str]:
    """`emotions.joy` and `emotions.fear` name the labels `joy` and `fear`."""
    outer_keys = {name.rpartition(".")[0] for name in names}
    prefix = f"{outer_keys.pop()}." if len(outer_keys) == 1 else ""
    return [unicodedata.normalize("NFC", name.removeprefix(prefix)) for name in names]
