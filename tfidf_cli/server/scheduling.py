"""When and where each query is answered."""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor

from tfidf_cli.server.answering import answer_each
from tfidf_cli.server.metrics import Answered, Metrics
from tfidf_cli.server.query import Options, Query
from tfidf_cli.server.refusal import Refusal
from tfidf_cli.server.settings import ServerSettings

# A query within both takes about a millisecond, which is less than it would lose by going to a thread and back.
QUICK_BYTES, QUICK_ANSWERS = 10_000, 200
MAX_JOINED_QUERIES = 64

Waiting = list[tuple[Query, asyncio.Future[bytes]]]


class Scheduler:
    """Quick queries that arrive together are answered as one batch, on the event loop. None waits for more to come.

    Any other query goes to a thread, so that it holds up neither them nor /health.
    """

    def __init__(self, settings: ServerSettings, metrics: Metrics) -> None:
        self._metrics, self._max_queue = metrics, settings.max_queue
        self._threads = ThreadPoolExecutor(settings.threads)
        self._quick: dict[Options, Waiting] = {}
        self._slow_queries = 0

    async def answer(self, query: Query, body_size: int) -> bytes:
        answers = query.rows * (1 + query.options.top_k)
        if body_size > QUICK_BYTES or answers > QUICK_ANSWERS or query.options.served.is_slow:
            return await self._answer_on_thread(query)
        loop = asyncio.get_running_loop()
        future: asyncio.Future[bytes] = loop.create_future()
        waiting = self._quick.setdefault(query.options, [])
        waiting.append((query, future))
        if len(waiting) == 1:  # this runs once the other requests that have been read have had their turn
            loop.call_soon(self._answer_waiting, query.options)
        elif len(waiting) == MAX_JOINED_QUERIES:
            self._answer_waiting(query.options)
        return await future

    def _answer_waiting(self, options: Options) -> None:
        if not (waiting := self._quick.pop(options, None)):
            return
        queries, futures = zip(*waiting, strict=True)
        batches: list[Answered] = []
        for future, answer in zip(futures, answer_each(queries, batches.append), strict=True):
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
