"""Finding the records in one JSON document."""

from __future__ import annotations

from tfidf_cli.data.columns.names import count_usual_names, is_prose
from tfidf_cli.data.sources import File
from tfidf_cli.data.sources.selecting import no_such_split_error, pick_split, split_named_in
from tfidf_cli.errors import DataError
from tfidf_cli.json_form import Json, JsonObject

Record = dict[str | int, Json]  # by key or, for a row that is an array, by position


def records_in(document: Json, file: File) -> list[Record]:
    if isinstance(document, dict) and (splits := _splits_in(document)):
        document = pick_split(splits, file.split, file.name)
    elif file.split is not None:
        raise no_such_split_error(file.name, file.split)
    if isinstance(document, dict):
        return as_records(_rows_of_object(document), file.name)
    return as_records(document if isinstance(document, list) else [document], file.name)


def _splits_in(document: JsonObject) -> JsonObject:
    """The values that each hold records. A single one is merely wrapped, as in {"data": [...]}."""
    collections = {key: value for key, value in document.items() if isinstance(value, list | dict) and value}
    split_names = list(filter(None, map(split_named_in, collections)))
    if "train" in split_names and len(split_names) > 1:
        return collections
    if _is_one_table(document):
        return {}
    return {key: value for key, value in collections.items() if _is_list_of_rows(value)}


def _is_list_of_rows(value: Json) -> bool:
    return isinstance(value, list) and isinstance(value[0], dict | list)


def _is_one_table(document: JsonObject) -> bool:
    """Whether its keys are those of one record, or name the columns."""
    lengths = {len(value) if isinstance(value, list) else None for value in document.values()}
    are_columns = len(document) > 1 and len(lengths) == 1 and None not in lengths and count_usual_names(list(document))
    return bool(are_columns) or isinstance(document.get("text"), str) or _is_from_pandas_in_parts(document)


def _is_from_pandas_in_parts(document: JsonObject) -> bool:
    """As `to_json(orient="split")` writes a frame."""
    return document.keys() - {"index"} == {"columns", "data"} and isinstance(document["columns"], list)


def _rows_of_object(document: JsonObject) -> list[Json]:
    """From columns, from records by their ids, from texts by their labels, or from a single record."""
    values = list(document.values())
    if _is_from_pandas_in_parts(document):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    if not values or not all(isinstance(value, list | dict) for value in values):
        return [document]
    if not count_usual_names(list(document)):
        if all(isinstance(value, dict) and count_usual_names(list(value)) for value in values):
            return [{"id": key, **record} for key, record in document.items()]
        if len(values) > 1 and all(map(_is_list_of_texts, values)):
            return [{"text": text, "label": label} for label, texts in document.items() for text in texts]
    if all(isinstance(value, dict) for value in values):  # columns by row name, as pandas writes by default
        rows = dict.fromkeys(row for column in values for row in column)
        return [{name: column.get(row) for name, column in document.items()} for row in rows]
    if len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _is_list_of_texts(value: Json) -> bool:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        return False
    return len(set(value)) > len(value) / 2 and any(" " in item or is_prose(item) for item in value)


def as_records(values: list[Json], location: str) -> list[Record]:
    """A string is a text, and an array is a row, of which the first may be a header."""
    if not all(isinstance(value, dict | str | list) for value in values):
        raise DataError(f'{location}: each record must be an object such as {{"text": "...", "label": "..."}}.')
    if values and all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise DataError(f"{location}: the rows are arrays of different lengths. Give each row every column.")
        if count_usual_names(list(map(str, values[0]))) > 1:
            return [dict(zip(values[0], row, strict=True)) for row in values[1:]]
        return [dict(enumerate(row)) for row in values]
    return [value if isinstance(value, dict) else {"text": value} for value in values]
