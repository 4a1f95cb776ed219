"""When and where each query is answered."""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tfidf_cli.server.answering import answer_each
from tfidf_cli.server.metrics import Answered, Metrics
from tfidf_cli.server.query import Options, Query
from tfidf_cli.server.refusal import Refusal
from tfidf_cli.server.settings import ServerSettings

# Work within both takes a few milliseconds at most, which the event loop can spare. See `Query.outputs`.
QUICK_BYTES, QUICK_OUTPUTS = 10_000, 200


@dataclass(slots=True)
class _Waiting:
    queries: list[Query] = field(default_factory=list)
    futures: list[asyncio.Future[bytes]] = field(default_factory=list)
    body_bytes: int = 0
    outputs: int = 0


class Scheduler:
    """Quick queries that arrive together are answered as one batch, on the event loop. None waits for more to come.

    Any other query goes to a thread, so that it holds up neither them nor /health.
    """

    def __init__(self, settings: ServerSettings, metrics: Metrics) -> None:
        self._metrics, self._max_queue = metrics, settings.max_queue
        self._threads = ThreadPoolExecutor(settings.threads)
        self._quick: dict[Options, _Waiting] = {}
        self._slow_queries = 0

    async def answer(self, query: Query, body_size: int) -> bytes:
        outputs = query.outputs
        if body_size > QUICK_BYTES or outputs > QUICK_OUTPUTS or query.options.served.is_slow:
            return await self._answer_on_thread(query)
        loop = asyncio.get_running_loop()
        future: asyncio.Future[bytes] = loop.create_future()
        if (waiting := self._quick.get(query.options)) is None:
            waiting = self._quick[query.options] = _Waiting()
            loop.call_soon(self._answer_waiting, query.options)  # once the requests already read have had their turn
        waiting.queries.append(query)
        waiting.futures.append(future)
        waiting.body_bytes += body_size
        waiting.outputs += outputs
        if waiting.body_bytes > QUICK_BYTES or waiting.outputs > QUICK_OUTPUTS:
            self._answer_waiting(query.options)
        return await future

    def _answer_waiting(self, options: Options) -> None:
        if not (waiting := self._quick.pop(options, None)):
            return
        batches: list[Answered] = []
        for future, answer in zip(waiting.futures, answer_each(waiting.queries, batches.append), strict=True):
            if future.cancelled():
                continue
            if isinstance(answer, Exception):
                future.set_exception(answer)
            else:
                future.set_result(answer)
        for batch in batches:  # once the answers are sent, so that no client waits for it
            asyncio.get_running_loop().call_soon(self._metrics.count_answers, batch)

    async def _answer_on_thread(self, query: Query) -> bytes:
        if self._slow_queries >= self._max_queue:
            message = "Too many requests are waiting. Try again, or raise --max-queue or --workers."
            raise Refusal(503, message, headers={"Retry-After": "1"})
        self._slow_queries += 1
        try:
            loop = asyncio.get_running_loop()
            (answer,) = await loop.run_in_executor(self._threads, answer_each, [query], self._metrics.count_answers)
        finally:
            self._slow_queries -= 1
        if isinstance(answer, Exception):
            raise answer
        return answer
