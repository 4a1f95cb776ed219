"""Finding the row that names the columns, if there is one."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tfidf_cli.corpus.request import Request
from tfidf_cli.errors import DataError

TITLE_ROWS = 12  # how far down a header is looked for
TEXT_NAMES = (
    *("text", "texts", "sentence", "content", "body", "message", "review", "document", "tweet", "comment"),
    *("question", "query", "utterance", "description", "abstract", "article", "sms", "phrase"),
    *("commenttext", "reviewtext", "tweettext", "fulltext", "messagetext"),
)
TITLE_NAMES = ("title", "subject", "headline")
LABEL_NAMES = (
    *("label", "labels", "category", "categories", "class", "classindex", "target", "intent", "sentiment"),
    *("topic", "tag", "tags"),
)
USUAL_NAMES = frozenset((*TEXT_NAMES, *TITLE_NAMES, *LABEL_NAMES, "id"))
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)*")


def simplified(name: str) -> str:
    """`Review Text`, ` review_text ` and `reviewText` are one name."""
    return re.sub(r"[\s_-]+", "", name).casefold() if len(name) < 200 else name


def usual_name_count(row: Sequence[str]) -> int:
    """How many cells are usual column names, in a row that could be a header."""
    return 0 if any(map(_is_prose, row)) else sum(simplified(cell) in USUAL_NAMES for cell in row)


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def find_header(rows: Sequence[Sequence[str]], width: int, request: Request, source: str) -> int | None:
    """The position of the header among these rows. Rows above it are a title."""
    settings, filled = request.settings, [at for at, row in enumerate(rows) if not is_blank(row)]
    if settings.header is False or not filled:
        return None
    asked = [*settings.text_column, settings.label_column, settings.id_column, settings.weight_column]
    asked += [*request.habit.text_column, *request.columns, *request.keep]
    asked_names = {simplified(name) for name in asked if name and not name.isdecimal()}
    for at in filled[:TITLE_ROWS]:
        row = rows[at]
        if len(row) == width and (asked_names & set(map(simplified, row)) or usual_name_count(row) > 1):
            return at
        if len(row) == width and (width == 1 or sum(bool(cell.strip()) for cell in row) > 1):  # not a title
            below = [rows[later] for later in filled if later > at and len(rows[later]) == width]
            if settings.header or _is_header([cell.strip() for cell in row], below, source):
                return at
            break
    return filled[0] if settings.header else None


def describe_header(row: Sequence[str] | None) -> str:
    if row is None:
        return "no header; --header if there is one"
    return "with a header" if usual_name_count(row) else "row 1 taken for a header; --no-header if it is data"


def _is_prose(cell: str) -> bool:
    return len(cell) > 60 or len(cell.split()) > 4


def _is_header(cells: Sequence[str], below: Sequence[Sequence[str]], source: str) -> bool:
    """Data has a number or a value that recurs. A header has a usual name, or is unlike what is below it."""
    if len(cells) > 1 and list(cells) == list(map(str, range(len(cells)))):  # as pandas writes unnamed columns
        return True
    columns = [[row[at].strip() for row in below if row[at].strip()] for at in range(len(cells))]
    if len(cells) == 1 and usual_name_count(cells):
        return True
    if any(NUMBER.fullmatch(cell) or cell in column for cell, column in zip(cells, columns, strict=True)):
        return False
    if usual_name_count(cells) or any(len(cell) > 60 for cell in cells):
        return bool(usual_name_count(cells))
    is_unlike = any(_is_unlike(cell, column) for cell, column in zip(cells, columns, strict=True) if column)
    if is_unlike and len(cells) == 1 and len(cells[0].split()) <= 2:
        raise DataError(f"{source}: {cells[0]!r} may be a column's name or a document. Pass --header or --no-header.")
    return is_unlike and len(cells) > 1


def _is_unlike(cell: str, column: Sequence[str]) -> bool:
    is_name_over_prose = len(cell.split()) <= 2 and 3 * len(cell) * len(column) <= sum(map(len, column))
    is_categorical = len(column) >= 4 and len(set(column)) <= len(column) / 2 and not _is_prose(column[0])
    return is_name_over_prose or is_categorical or all(map(NUMBER.fullmatch, column))
