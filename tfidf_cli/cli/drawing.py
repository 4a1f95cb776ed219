"""Drawing the elements of a summary with rich. Users' text never passes through rich's markup."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from itertools import pairwise

from rich import box, table
from rich.console import Console
from rich.text import Text

from tfidf_cli.report.elements import Element, HighlightedText, Table
from tfidf_cli.report.text import printable

WIDTH_IF_PIPED = 160
STRONG, NOTICEABLE = 0.5, 0.1  # strengths of a highlighted piece
SMALLEST_FIXED_POINT = 1e-3  # a smaller number is shown with an exponent


def draw(elements: Sequence[Element]) -> str:
    """With a blank line between the elements, except between two lines."""
    console = Console(highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else WIDTH_IF_PIPED)
    with console.capture() as captured:
        for previous, element in pairwise([None, *elements]):
            if previous is not None and not (isinstance(previous, str) and isinstance(element, str)):
                console.line()
            if isinstance(element, Table):
                console.print(_table(element))
            elif isinstance(element, HighlightedText):
                console.print(_highlighted(element))
            else:
                console.print(_cell(element), soft_wrap=True)
    return "".join(line.rstrip() + "\n" for line in captured.get().splitlines())


def _cell(value: object) -> Text:
    if value is None:
        return Text("-")
    if isinstance(value, float):
        return Text(f"{value:.4f}" if value == 0 or abs(value) >= SMALLEST_FIXED_POINT else f"{value:.1e}")
    return Text(f"{value:,}" if type(value) is int else printable(str(value)))


def _table(content: Table) -> table.Table:
    drawn = table.Table(
        title=_cell(content.title) if content.title else None,
        box=box.SIMPLE_HEAD if content.headings else None,
        show_header=bool(content.headings),
        show_edge=False,
        pad_edge=False,
        title_justify="left",
        title_style="bold",
        min_width=len(content.title),
    )
    for column, heading in enumerate(content.headings or ("", "")):
        is_numeric = content.headings and any(type(row[column]) in (int, float) for row in content.rows)
        drawn.add_column(_cell(heading), justify="right" if is_numeric else "left", overflow="fold")
    for row in content.rows:
        drawn.add_row(*map(_cell, row))
    return drawn


def _highlighted(content: HighlightedText) -> Text:
    text = Text()
    for piece, strength in content.pieces:
        colour = "green" if strength > 0 else "red"
        style = f"bold reverse {colour}" if abs(strength) > STRONG else colour
        text.append(printable(piece, keep="\n"), style if abs(strength) > NOTICEABLE else "")
    return text
