"""Reading and checking the body of POST /predict."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import NamedTuple

from tfidf_cli.data.cells import SpeltFloat, cell_text, number_text
from tfidf_cli.data.texts import JOINED_TEXT, ValueColumn
from tfidf_cli.json_form import Json, JsonObject
from tfidf_cli.phrases import quoted_list
from tfidf_cli.server.fields import FIELD_KINDS, OTHER_KIND
from tfidf_cli.server.refusal import Refusal, bad_field
from tfidf_cli.server.served import Served
from tfidf_cli.workflows.explain import can_explain
from tfidf_cli.workflows.predict import highest_top_k

INPUT_FIELDS, OPTION_FIELDS = ("text", "texts", "records"), ("top_k", "explain")
MAX_TOP_K, MAX_REASONS = 1000, 100
BYTE_ORDER_MARK = "\ufeff"
SHOWN_CHARACTERS = 40  # of a field's name
_decode = json.JSONDecoder(parse_float=SpeltFloat).decode  # as files are read


class Options(NamedTuple):
    """Queries with equal options can be answered as one batch."""

    served: Served
    top_k: int
    reason_count: int
    has_ids: bool


@dataclass(slots=True)
class Query:
    options: Options
    field: str  # the one of INPUT_FIELDS that was given
    rows: int
    cells: dict[str, list[str]]  # by their key in `Texts`
    ids: list[str]

    @property
    def outputs(self) -> int:
        """The labels and reasons that its answer may have."""
        return self.rows * (1 + self.options.top_k + self.options.reason_count)


def highest_options(served: Served) -> dict[str, int]:
    return {"top_k": highest_top_k(served.model) or MAX_TOP_K, "explain": MAX_REASONS}


def parse_query(body: bytes, served: Served, max_batch: int) -> Query:
    request = _json_object(body)
    if unknown := [name for name in request if name not in (*INPUT_FIELDS, *OPTION_FIELDS)]:
        raise bad_field(unknown[0][:SHOWN_CHARACTERS], f"is not a field. Use {', '.join(INPUT_FIELDS + OPTION_FIELDS)}")
    given = [name for name in INPUT_FIELDS if name in request]
    if len(given) != 1:
        raise Refusal(400, "Give exactly one of text, texts and records.", given[-1] if given else "text")
    (field,) = given
    top_k, explain = _whole_number_option(request, "top_k", served), _whole_number_option(request, "explain", served)
    if explain and not can_explain(served.model):
        raise bad_field("explain", "needs a model that has weights for terms")
    rows = [request[field]] if field == "text" else request[field]
    if type(rows) is not list:
        raise bad_field(field, "must be a list")
    if len(rows) > max_batch:
        raise Refusal(413, f"{field} has over {max_batch:,} items. Send fewer, or raise --max-batch.", field)
    cells, ids = _read_records(rows, served) if field == "records" else (_read_texts(rows, field, served), [])
    return Query(Options(served, top_k, explain, bool(ids)), field, len(rows), cells, ids)


def _json_object(body: bytes) -> JsonObject:
    try:
        request = _decode(body.decode().removeprefix(BYTE_ORDER_MARK))
    except ValueError, RecursionError:
        request = None
    if type(request) is not dict:
        raise bad_field("body", 'must be a JSON object in UTF-8, such as {"text": "..."}')
    return request


def _whole_number_option(request: JsonObject, name: str, served: Served) -> int:
    if (value := request.get(name)) is None:
        return 0
    value, highest = float(value) if type(value) is SpeltFloat else value, highest_options(served)[name]
    if type(value) not in (int, float) or not 0 <= value <= highest or value != int(value):
        raise bad_field(name, f"must be a whole number from 0 to {highest:,}")
    return int(value)


def _read_texts(texts: list[Json], field: str, served: Served) -> dict[str, list[str]]:
    keys = served.model.vectorizer.columns_read
    if needed := [key for key in keys if isinstance(key, ValueColumn)]:
        raise bad_field(field, f"is not enough, as the model also reads {quoted_list(needed)}. Send records")
    for position, text in enumerate(texts):
        if type(text) is not str:
            raise bad_field(field if field == "text" else f"texts[{position}]", "must be a string")
    return dict.fromkeys(keys, texts)


def _read_records(records: list[Json], served: Served) -> tuple[dict[str, list[str]], list[str]]:
    """Their cells, and their ids if any has one. As in a file, other keys are ignored."""
    columns: dict[str, list[str]] = {name: [] for name in served.fields}
    for position, record in enumerate(records):
        if type(record) is not dict:
            raise bad_field(f"records[{position}]", "must be an object")
        for name, kind in served.fields.items():
            if name not in record:
                raise bad_field(f"records[{position}].{name}", "is missing. Send null if it is empty")
            value, allowed = record[name], FIELD_KINDS.get(kind, OTHER_KIND)
            if value is not None and type(value) not in allowed.types:
                raise bad_field(f"records[{position}].{name}", f"must be {allowed.description}")
            columns[name].append(number_text(value) if kind == "number" else cell_text(value))
        if type(record.get("id")) in (list, dict, bool):
            raise bad_field(f"records[{position}].id", "must be a string or a number")
    cells = {
        key: list(map(" ".join, zip(*map(columns.get, served.joined_fields), strict=True)))
        if key == JOINED_TEXT
        else columns[key]
        for key in served.model.vectorizer.columns_read
    }
    has_ids = any("id" in record for record in records)
    return cells, [cell_text(record.get("id")) for record in records] if has_ids else []
