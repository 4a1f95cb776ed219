"""The routes."""

from __future__ import annotations

import asyncio
import json
import time
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from tfidf_cli.json_form import Json, to_json
from tfidf_cli.notes import warn
from tfidf_cli.server.guard import Guard
from tfidf_cli.server.metrics import CONTENT_TYPE, Metrics
from tfidf_cli.server.openapi import describe_api
from tfidf_cli.server.page import page_response
from tfidf_cli.server.query import parse_query
from tfidf_cli.server.refusal import Refusal
from tfidf_cli.server.scheduling import Scheduler
from tfidf_cli.server.served import ModelFile
from tfidf_cli.server.settings import ServerSettings
from tfidf_cli.workflows.inspect import describe_model

JSON = "application/json"


def make_app(settings: ServerSettings, key: str | None) -> ASGIApp:
    model_file, metrics, page = ModelFile(settings), Metrics(), page_response()

    async def show_page(request: Request) -> Response:
        return page

    async def health(request: Request) -> Response:
        return _json_response({"status": "ok"})

    async def model(request: Request) -> Response:
        served = model_file.served
        description = to_json(describe_model(served.model))
        return _json_response({**description, "fields": served.fields, "checksum": served.checksum})

    async def openapi(request: Request) -> Response:
        return _json_response(describe_api(model_file.served, settings, needs_key=bool(key)))

    def show_metrics(request: Request) -> Response:  # not async, so it runs on a thread: it may read many files
        return Response(metrics.exposition(), media_type=CONTENT_TYPE)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        watching = asyncio.create_task(model_file.watch(metrics.count_reload))
        yield
        watching.cancel()

    predict = PredictEndpoint(settings, model_file, metrics)
    routes = [
        Route("/predict", predict, methods=["POST"]),
        Route("/health", health),
        Route("/model", model),
        Route("/metrics", show_metrics),
        Route("/openapi.json", openapi),
        Route("/", show_page),
    ]
    app = Starlette(routes=routes, lifespan=lifespan, exception_handlers={HTTPException: _wrong_path_or_method})

    async def with_shortcut(scope: Scope, receive: Receive, send: Send) -> None:
        """Starlette's layers would add a tenth to the time of a prediction."""
        is_prediction = scope.get("path") == "/predict" and scope["method"] == "POST"
        await (predict if is_prediction else app)(scope, receive, send)

    return Guard(with_shortcut, settings, key)


class PredictEndpoint:
    """POST /predict, as a plain ASGI app."""

    def __init__(self, settings: ServerSettings, model_file: ModelFile, metrics: Metrics) -> None:
        self._settings, self._model_file, self._metrics = settings, model_file, metrics
        self._scheduler = Scheduler(settings, metrics)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        try:
            body = await self._read_body(scope, receive)
            query = parse_query(body, self._model_file.served, self._settings.max_batch)
            response = Response(await self._scheduler.answer(query, len(body)), media_type=JSON)
        except Refusal as refusal:
            response = refusal.response()
        except ClientDisconnect:
            return
        except Exception as error:  # its message may quote a text, so only its type and place are logged
            warn(f"A request failed with {type(error).__name__}:\n{''.join(traceback.format_tb(error.__traceback__))}")
            response = Refusal(500, "This is a fault in tfidf. The server's log says where.").response()
        await response(scope, receive, send)
        self._metrics.count_request(response.status_code, time.perf_counter() - started)

    async def _read_body(self, scope: Scope, receive: Receive) -> bytes:
        if scope["query_string"]:
            raise Refusal(400, "Options such as top_k go in the JSON body, not in the URL.", "query")
        self._check_size(int(dict(scope["headers"]).get(b"content-length", 0)))
        body = bytearray()
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            body += message["body"]
            self._check_size(len(body))
            if not message.get("more_body"):
                return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.max_body):
            raise Refusal(413, f"The body is over {limit:,} bytes. Send less, or raise --max-body.", "body")


def _json_response(content: Json) -> Response:
    return Response(json.dumps(content), media_type=JSON)


async def _wrong_path_or_method(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"{error.detail}. POST to /predict, or GET /, /health, /model, /metrics or /openapi.json."
    return Refusal(error.status_code, message, headers=error.headers).response()
