"""Finding the row that names the columns, if there is one."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tfidf_cli.settings.schema import DataSettings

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
    return not any(cell.strip() for cell in row)


def find_header(rows: Sequence[Sequence[str]], width: int, settings: DataSettings) -> int | None:
    """The position of the header among these rows. Rows above it are a title."""
    filled = [at for at, row in enumerate(rows) if not is_blank(row)]
    if settings.header is False or not filled:
        return None
    asked = [*settings.text_column, settings.label_column, settings.id_column, settings.weight_column]
    asked_names = {simplified(name) for name in asked if name and not name.isdecimal()}
    for at in filled[:TITLE_ROWS]:
        row = rows[at]
        is_title = len(row) != width or (width > 1 and sum(bool(cell.strip()) for cell in row) == 1)
        named = asked_names & set(map(simplified, row)) or usual_name_count(row) > 1
        if named and len(row) == width:
            return at
        if not is_title:
            below = [rows[later] for later in filled if later > at]
            if settings.header or not _is_data(row, below):
                return at
            break
    return filled[0] if settings.header else None


def _is_prose(cell: str) -> bool:
    return len(cell) > 60 or len(cell.split()) > 4


def _is_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    cells = [cell.strip() for cell in row]
    if len(cells) == 1:
        return not usual_name_count(cells)
    if cells == list(map(str, range(len(cells)))):  # what pandas writes for columns without names
        return False
    recurs = any(cell and cell == other.strip() for lower in below for cell, other in zip(cells, lower, strict=False))
    if recurs or any(NUMBER.fullmatch(cell) for cell in cells):
        return True
    return not usual_name_count(cells) and any(_is_prose(cell) or len(cell.split()) > 2 for cell in cells)
