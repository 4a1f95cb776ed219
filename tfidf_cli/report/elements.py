"""What a summary for the terminal is made of. `cli.console` draws these."""

from __future__ import annotations

from collections.abc import Sequence

from tfidf_cli.frozen import frozen

SHOWN_ROWS = 10  # of a list that may be long


@frozen
class Table:
    headings: Sequence[str] | None  # None for a list of names and values
    rows: Sequence[Sequence[object]]
    title: str = ""


@frozen
class HighlightedText:
    pieces: Sequence[tuple[str, float]]  # each with a strength from -1 (against) to 1 (for)


Element = str | Table | HighlightedText  # a str is one line
