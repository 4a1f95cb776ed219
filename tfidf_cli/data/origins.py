"""What says how rows are related: the values of --group-column and --time-column, and their details."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Doubles2D, Longs, Selection

NO_GROUP = 0  # the signature of an empty cell


@frozen
class Origins:
    groups: Longs | None = None  # the signature of each row's cell
    times: Doubles2D | None = None  # both readings of each row's cell; see `dates`
    details: Longs | None = None  # see `detail_hashes`; it is set as texts are prepared

    def __bool__(self) -> bool:
        return self.groups is not None or self.times is not None

    def __getitem__(self, rows: Selection) -> Origins:
        return Origins(
            None if self.groups is None else self.groups[rows],
            None if self.times is None else self.times[rows],
            None if self.details is None else self.details[rows],
        )

    def group_keys(self, row_hashes: Longs) -> Longs:
        """Each row's given group or, where it has none, its own hash."""
        return row_hashes if self.groups is None else np.where(self.groups == NO_GROUP, row_hashes, self.groups)

    @property
    def flags(self) -> tuple[str, ...]:
        """Those that it was read with."""
        columns = {"--group-column": self.groups, "--time-column": self.times}
        return tuple(flag for flag, column in columns.items() if column is not None)

    @classmethod
    def concatenate(cls, parts: Sequence[Origins]) -> Origins:
        require_same_flags([part.flags for part in parts])
        columns = zip(*((part.groups, part.times, part.details) for part in parts), strict=True)
        return cls(*(None if any(own is None for own in column) else np.concatenate(column) for column in columns))


def require_same_flags(flags_of_parts: Sequence[tuple[str, ...]]) -> None:
    if len(set(flags_of_parts)) > 1:
        raise DataError(
            "Only some of the files have groups or times. Give the same --group-column and --time-column for all, "
            "and to `tfidf transform` for features."
        )
