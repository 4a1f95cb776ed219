"""A score or a probability for each row and class, in a form that need not grow with the number of classes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Array, Floats, Floats2D, Longs, Selection
from tfidf_cli.runtime.arrays.lists import IntLists


@frozen
class ClassTable:
    """Either a column for every class, or a shortlist.

    A shortlist has a column for each of a row's best classes, and a last one whose value all the others share.
    """

    values: Floats2D  # (row, column)
    class_count: int
    shortlists: Array | None = None  # (row, column but the last): the class that the column stands for

    @classmethod
    def concatenate(cls, parts: Sequence[ClassTable]) -> ClassTable:
        shortlists = [part.shortlists for part in parts if part.shortlists is not None]
        values = np.concatenate([part.values for part in parts])
        return cls(values, parts[0].class_count, np.concatenate(shortlists) if shortlists else None)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Selection) -> ClassTable:
        return ClassTable(
            self.values[rows], self.class_count, None if self.shortlists is None else self.shortlists[rows]
        )

    def with_values(self, values: Floats2D) -> ClassTable:
        return ClassTable(values, self.class_count, self.shortlists)

    @property
    def listed_values(self) -> Floats2D:
        """The columns that each stand for one class."""
        return self.values if self.shortlists is None else self.values[:, :-1]

    @property
    def listed_classes(self) -> Array:
        """The class of each of `listed_values`."""
        if self.shortlists is None:
            return np.broadcast_to(np.arange(self.class_count), self.values.shape)
        return self.shortlists

    @property
    def classes_per_column(self) -> Floats:
        """1 for each column, but the last of a shortlist stands for all the unlisted classes."""
        counts = np.ones(self.values.shape[1], np.float32)
        counts[-1] = self.classes_in_last_column
        return counts

    @property
    def classes_in_last_column(self) -> int:
        return self.class_count - self.values.shape[1] + 1

    def columns_of(self, rows: Array, classes: Array) -> Longs:
        """The column that holds each of these classes in the matching row."""
        if self.shortlists is None:
            return classes
        is_there = self.shortlists[rows] == classes[:, None]
        return np.where(is_there.any(axis=1), is_there.argmax(axis=1), self.shortlists.shape[1])

    def cells_of(self, labels: IntLists) -> tuple[Longs, Longs]:
        """The row and the column of each item of these lists, which have a row each."""
        rows = labels.row_of_each_item()
        return rows, self.columns_of(rows, labels.items)

    def at(self, classes: Array) -> Floats:
        """The value of one class in each row."""
        rows = np.arange(len(self))
        return self.values[rows, self.columns_of(rows, classes)]

    def at_labels(self, labels: IntLists) -> Floats:
        return self.values[self.cells_of(labels)]

    def of_class(self, position: int) -> Floats:
        return self.at(np.full(len(self), position))

    def only_listed(self) -> ClassTable:
        """Probabilities with 0 for the classes that are not listed."""
        return self if self.shortlists is None else self.with_values(np.pad(self.listed_values, [(0, 0), (0, 1)]))

    def best(self, other_than: int | None = None) -> Longs:
        """The class with the highest value in each row."""
        values = self.listed_values
        if other_than is not None:
            values = np.where(self.listed_classes == other_than, -np.inf, values)
        columns = values.argmax(axis=1)
        return columns if self.shortlists is None else self.shortlists[np.arange(len(self)), columns].astype(np.int64)

    def top(self, count: int) -> tuple[Array, Floats2D]:
        """The highest classes and their values, each shaped (row, rank). There are no more than are listed."""
        columns = np.argsort(-self.listed_values, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(self.listed_classes, columns, axis=1), np.take_along_axis(
            self.values, columns, axis=1
        )

    def ranks_of(self, labels: IntLists) -> Longs:
        """For each item of these lists, its place in the order of `top`, from 0. Unlisted ones come last."""
        rows, columns = self.cells_of(labels)
        values = self.listed_values[rows]
        own = self.values[rows, columns][:, None]
        is_ahead = np.where(np.arange(values.shape[1]) < columns[:, None], values >= own, values > own)
        return np.where(columns < values.shape[1], is_ahead.sum(axis=1), self.class_count)

    def to_dense(self) -> Floats2D:
        """Shaped (row, class)."""
        if self.shortlists is None:
            return self.values
        dense = np.repeat(self.values[:, -1:], self.class_count, axis=1)
        np.put_along_axis(dense, self.shortlists, self.listed_values, axis=1)
        return dense

    def widened(self, new_positions: Longs, class_count: int) -> ClassTable:
        """Probabilities over more classes, in which the present ones have these positions.

        The new classes get 0 or, beside a shortlist, a share of what the unlisted ones had.
        """
        if self.shortlists is None:
            values = np.zeros((len(self), class_count), np.float32)
            values[:, new_positions] = self.values
            return ClassTable(values, class_count)
        wider = ClassTable(self.values, class_count, new_positions[self.shortlists])
        return wider.with_values(self.values * self.classes_per_column / wider.classes_per_column)
