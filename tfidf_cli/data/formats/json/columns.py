"""Turning JSON records into columns."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import chain

from tfidf_cli.data.cells import TypedCells
from tfidf_cli.data.columns.names import LABEL_NAMES, USUAL_NAMES, simplified
from tfidf_cli.data.formats.json.layouts import Record
from tfidf_cli.data.labels.literals import is_object_of_indicators
from tfidf_cli.data.table import SAMPLE_ROWS, Column, ParsedChunk
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import Json

KeyPath = tuple[str | int, ...]  # a key, and perhaps one inside its value


@frozen
class Keys:
    paths: list[KeyPath]  # one for each column
    are_all_kept: bool

    @classmethod
    def of(cls, records: list[Record], are_all_kept: bool) -> Keys:
        """The keys of an object inside a record are columns. The object is one too if it may be kept, or be labels."""
        paths: list[KeyPath] = []
        for name in dict.fromkeys(chain.from_iterable(records)):
            values = [value for record in records[:SAMPLE_ROWS] if (value := record.get(name)) is not None]
            objects = [value for value in values if isinstance(value, dict)]
            inner_keys = [key for key in dict.fromkeys(chain.from_iterable(objects)) if key != "choices"]
            marks_labels = simplified(str(name)) in LABEL_NAMES and all(map(is_object_of_indicators, objects))
            if not inner_keys or len(objects) < len(values) or marks_labels or are_all_kept:
                paths.append((name,))
            paths += [(name, key) for key in inner_keys]
        return cls(paths, are_all_kept)

    @property
    def names(self) -> list[str]:
        return [".".join(key for key in path if isinstance(key, str)) for path in self.paths]

    @property
    def outermost(self) -> list[int]:
        return [position for position, path in enumerate(self.paths) if len(path) == 1]

    def sample(self, records: list[Record]) -> list[list[str]]:
        return [list(row) for row in zip(*(map(_text, _values(records, path)) for path in self.paths), strict=True)]

    def columns(self, records: list[Record], wanted: Sequence[int]) -> ParsedChunk:
        return ParsedChunk(
            {position: Column.of_typed(_values(records, self.paths[position]), _text) for position in wanted},
            typed=lambda position: TypedCells(_values(records, self.paths[position])),
        )

    def unknown_that_matter(self, records: list[Record], wanted: Sequence[int]) -> Iterator[tuple[int, str]]:
        """Each record with a key that has no column and may hold what is to be read, and that key."""
        if not (unknown := set().union(*records) - {path[0] for path in self.paths}):
            return
        needed = {self.paths[position][0] for position in wanted}
        for row, record in enumerate(records):
            for key in sorted(map(str, unknown & record.keys())):
                if self.are_all_kept or simplified(key) in USUAL_NAMES or not needed <= record.keys():
                    yield row, key
                    break


def late_key_message(key: str) -> str:
    return (
        f"the key {key!r} is not in the first records, which name the columns. Rename it, or add it to the first "
        "record with the value null."
    )


def _values(records: list[Record], path: KeyPath) -> list[Json]:
    values = [record.get(path[0]) for record in records]
    if len(path) == 1:
        return values
    return [value.get(path[1]) if isinstance(value, dict) else None for value in values]


def _text(value: Json) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
