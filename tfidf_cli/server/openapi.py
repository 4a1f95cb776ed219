"""The OpenAPI description. It follows the model: its fields, its kind of answer and its limits."""

from __future__ import annotations

from tfidf_cli import __version__
from tfidf_cli.json_form import JsonObject
from tfidf_cli.server.fields import FIELD_KINDS, OTHER_KIND, TEXT
from tfidf_cli.server.query import highest_options
from tfidf_cli.server.served import Served
from tfidf_cli.server.settings import ServerSettings

STRING, NUMBER, BOOLEAN = {"type": "string"}, {"type": "number"}, {"type": "boolean"}
PROBABILITY = {"type": "number", "minimum": 0, "maximum": 1}
OPTION_MEANINGS = {
    "top_k": "Also give this many of the most probable labels.",
    "explain": "Also give this many of the words or phrases that most decided each answer.",
}
REFUSALS = {
    "400": "The request is wrong, in the field that the answer names.",
    "401": "The key is missing or wrong.",
    "413": "The body or the batch is over its limit.",
    "503": "Too many requests are waiting.",
}


def describe_api(served: Served, settings: ServerSettings, needs_key: bool) -> JsonObject:
    answer = {"oneOf": [_reference("Prediction"), _object({"predictions": _array(_reference("Prediction"))})]}
    predict = {
        "operationId": "predict",
        "summary": "Label one text, several texts, or records.",
        "requestBody": {"required": True, "content": {"application/json": {"schema": _reference("Query")}}},
        "responses": {"200": _response("One prediction for `text`, or else a list.", answer), **_refusals(*REFUSALS)},
    }
    model = _object({"labels": _array(STRING), "fields": {"type": "object"}, "checksum": STRING})
    health = _get("health", _response("The server is up.", _object({"status": STRING})))
    paths = {
        "/predict": {"post": predict},
        "/model": {"get": _get("model", _response("What the model is, and the fields that it reads.", model), "401")},
        "/metrics": {"get": _get("metrics", _response("Counts for Prometheus.", STRING, "text/plain"), "401")},
        "/health": {"get": health | {"security": []}},
    }
    schemas = {
        "Query": _query(served, settings.max_batch),
        "Prediction": _prediction(served.model.labels.multi_label),
        "Error": _object({"error": STRING}, optional={"field": STRING}),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "tfidf", "version": __version__},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
        "security": [{"key": []}] if needs_key else [],
    }


def _query(served: Served, max_batch: int) -> JsonObject:
    options = {
        name: {"type": ["integer", "null"], "minimum": 0, "maximum": highest, "description": OPTION_MEANINGS[name]}
        for name, highest in highest_options(served).items()
    }
    fields = {name: FIELD_KINDS.get(kind, OTHER_KIND).schema for name, kind in served.fields.items()}
    record = _object(fields, optional={"id": {"type": ["string", "number", "null"]}})
    limit = {"description": f"More than {max_batch:,} get the status 413."}
    inputs: dict[str, JsonObject] = {"records": _array(record) | limit}
    if set(served.fields.values()) == {TEXT}:
        inputs = {"text": STRING, "texts": _array(STRING) | limit, **inputs}
    return {"oneOf": [_object({name: own}, options) | {"additionalProperties": False} for name, own in inputs.items()]}


def _prediction(multi_label: bool) -> JsonObject:
    answer: dict[str, JsonObject] = {"predicted": STRING, "probability": PROBABILITY}
    required = {name: _array(schema) if multi_label else schema for name, schema in answer.items()}
    optional = {
        "id": STRING,
        "abstained": BOOLEAN,
        "best_guess": STRING,
        "top": _array(_object({"label": STRING, "probability": PROBABILITY})),
        "reasons": _array(STRING),
        "contributions": _array(NUMBER),
    }
    return _object(required | {"no_known_terms": BOOLEAN}, optional)


def _get(name: str, response: JsonObject, *refusals: str) -> JsonObject:
    return {"operationId": name, "responses": {"200": response, **_refusals("400", *refusals)}}


def _refusals(*statuses: str) -> JsonObject:
    return {status: _response(REFUSALS[status], _reference("Error")) for status in statuses}


def _response(description: str, schema: JsonObject, media_type: str = "application/json") -> JsonObject:
    return {"description": description, "content": {media_type: {"schema": schema}}}


def _object(required: JsonObject, optional: JsonObject | None = None) -> JsonObject:
    return {"type": "object", "properties": (optional or {}) | required, "required": list(required)}


def _array(items: JsonObject) -> JsonObject:
    return {"type": "array", "items": items}


def _reference(name: str) -> JsonObject:
    return {"$ref": f"#/components/schemas/{name}"}
