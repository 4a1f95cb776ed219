"""Answering several queries as one batch, with the records of `predict --format jsonl`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain, islice

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.formats.json.writer import json_lines
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import DataError
from tfidf_cli.features.vectorizer import prepare
from tfidf_cli.report.answers import AnswerLayout
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.server.metrics import Answered
from tfidf_cli.server.query import Query
from tfidf_cli.server.refusal import Refusal
from tfidf_cli.workflows.predict import ReasonRequest, predict_with_reasons


def answer_each(queries: Sequence[Query], on_answered: Callable[[Answered], None]) -> list[bytes | Exception]:
    """The body of each answer, or else its error. The queries must have equal options."""
    try:
        return list(_answer_together(queries, on_answered))
    except Exception as error:
        if len(queries) > 1:  # only the query that is at fault may fail
            return [answer for query in queries for answer in answer_each([query], on_answered)]
        return [Refusal(400, str(error), _field_at_fault(queries[0])) if isinstance(error, DataError) else error]


def _answer_together(queries: Sequence[Query], on_answered: Callable[[Answered], None]) -> list[bytes]:
    options, texts = queries[0].options, _texts_of(queries)
    model = options.served.model
    prepared = prepare(texts, model.vectorizer.settings)
    rows = model.vectorizer.transform_prepared(prepared)
    if options.reason_count:
        predictions = predict_with_reasons(model, texts, prepared, rows, ReasonRequest(options.reason_count))
    else:
        predictions = model.predict_rows(rows)
    ids = Strings.of(chain.from_iterable([query.ids for query in queries])) if options.has_ids else None
    records = AnswerLayout(options.top_k, nested=True).records(Batch(predictions, ids=ids))
    lines = iter(json_lines(records).split(b"\n"))
    on_answered(Answered(predictions, model.vectorizer, prepared))
    return [
        next(lines) if query.field == "text" else b'{"predictions": [%s]}' % b", ".join(islice(lines, query.rows))
        for query in queries
    ]


def _texts_of(queries: Sequence[Query]) -> Texts:
    keys = queries[0].cells
    return Texts({key: Strings.of(chain.from_iterable([query.cells[key] for query in queries])) for key in keys})


def _field_at_fault(query: Query) -> str:
    refused = query.options.served.model.vectorizer.refused_cells(_texts_of([query]))
    return next((f"records[{row}].{key}" for row, key, _ in refused), query.field)
