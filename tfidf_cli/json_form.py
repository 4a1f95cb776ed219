"""The one place where results become JSON. A dataclass becomes an object with a key for each field, in order."""

import dataclasses
from collections.abc import Mapping
from typing import Any, cast

type Json = Any  # what `json.loads` can return
type JsonObject = dict[str, Json]

# Give one of these as a field's `metadata` to change how the field appears.
FLATTENED = {"json": "flattened"}  # its own keys stand in its place; a later field of the same name replaces one
OMITTED_IF_NONE = {"json": "omitted if None"}
OMITTED = {"json": "omitted"}


def to_json(value: object) -> Json:
    """Plain dictionaries, lists, strings and numbers, ready for `json.dumps`."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    result: JsonObject = {}
    for field in dataclasses.fields(cast(Any, value)):
        name, metadata, item = field.name, field.metadata, getattr(value, field.name)
        if metadata == FLATTENED:
            result |= to_json(item) or {}
        elif metadata != OMITTED and not (item is None and metadata == OMITTED_IF_NONE):
            result[name] = to_json(item)
    return result
