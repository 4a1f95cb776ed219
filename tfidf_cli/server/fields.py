"""What a record's field may hold besides null, by the kind of block that reads it."""

from __future__ import annotations

from typing import NamedTuple

from tfidf_cli.data.cells import SpeltFloat
from tfidf_cli.json_form import JsonObject

TEXT = "text"  # the kind of a field that holds text; any other has the kind of its block


class FieldKind(NamedTuple):
    types: tuple[type, ...]  # as they are decoded
    description: str  # for messages
    schema: JsonObject  # for OpenAPI


FIELD_KINDS = {
    TEXT: FieldKind((str,), "a string", {"type": ["string", "null"]}),
    "number": FieldKind(
        (str, int, SpeltFloat),
        "a number",
        {"type": ["number", "string", "null"], "description": "A string must spell an amount."},
    ),
    "category": FieldKind(
        (str, int, SpeltFloat, bool), "a single value", {"type": ["string", "number", "boolean", "null"]}
    ),
    "vector": FieldKind((list,), "a list of numbers", {"type": ["array", "null"], "items": {"type": "number"}}),
}
OTHER_KIND = FIELD_KINDS["category"]  # for a kind of block that is not in the table
