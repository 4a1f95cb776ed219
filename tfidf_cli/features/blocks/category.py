"""A block for a category, such as a payment's channel: one column for each value, ignoring case and spacing."""

from __future__ import annotations

import re
from functools import cached_property

import numpy as np

from tfidf_cli.artifacts.reader import Artifact, require
from tfidf_cli.artifacts.writer import Contents
from tfidf_cli.data.batch_notes import BatchNotes, note_for_rows
from tfidf_cli.data.matching import comparable
from tfidf_cli.errors import DataError
from tfidf_cli.features.blocks.protocol import PreparedCorpus
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Doubles, Ints
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings.blocks import CategorySettings

WHOLE_NUMBER = re.compile(r"^(\d+)\.0$")  # as pandas saves a code, if its column has gaps


@frozen
class Categories:
    values: list[str]  # "" stands for an empty cell
    value_of_row: Ints


@frozen
class CategoryBlock:
    settings: CategorySettings
    values: list[str]

    @staticmethod
    def prepare(cells: Strings, settings: CategorySettings) -> Categories:
        index = HashIndex(cells, distinct_share=0.01)
        return Categories([WHOLE_NUMBER.sub(r"\1", comparable(cell)) for cell in index.distinct.tolist()], index.ids)

    @staticmethod
    def summarize(prepared: Categories) -> list[str]:
        return prepared.values

    @classmethod
    def fit(cls, corpus: PreparedCorpus[Categories, list[str]], settings: CategorySettings) -> CategoryBlock:
        if not (values := sorted(set().union(*corpus.summaries) - {""})):
            raise DataError(f"The column {settings.column!r} is empty. Check its name, or leave its block out.")
        return cls(settings, values)

    @property
    def width(self) -> int:
        return len(self.values)

    def transform(self, prepared: Categories) -> SparseMatrix:
        columns = np.array([self._column_of_value.get(value, -1) for value in prepared.values], np.int32)
        return SparseMatrix.one_hot(columns[prepared.value_of_row], self.settings.weight)

    def notes(self, prepared: Categories) -> BatchNotes:
        is_new = np.array([bool(value) and value not in self._column_of_value for value in prepared.values], bool)
        message = f"{{rows}} with a value of {self.settings.column!r} that training never saw, read as empty."
        return note_for_rows(message, is_new[prepared.value_of_row].sum())

    @cached_property
    def _column_of_value(self) -> dict[str, int]:
        return {value: column for column, value in enumerate(self.values)}

    def terms(self) -> Strings:
        return Strings.of(f"{self.settings.column}: {value}" for value in self.values)

    def idf(self) -> Doubles:
        return np.ones(self.width)

    def saved(self) -> Contents:
        return Contents(arrays={"values": np.frombuffer("\n".join(self.values).encode(), np.uint8)})

    @classmethod
    def load(cls, saved: Artifact, settings: CategorySettings) -> CategoryBlock:
        values = saved.array("values", np.uint8).tobytes().decode().split("\n")  # `prepare` leaves none in a value
        require(all(values) and len(set(values)) == len(values), "the list of categories")
        return cls(settings, values)
