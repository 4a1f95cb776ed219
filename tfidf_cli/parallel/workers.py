"""Workers on this machine: threads, which run side by side because kernels release the GIL."""

from __future__ import annotations

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from tfidf_cli.notes import progress
from tfidf_cli.parallel.spill import Held, SpillFile, Store

R = TypeVar("R")
Handle = Any  # stands for a value that stays where it was made: in memory, on disk or on a cluster


class Workers:
    """Items may be values, handles, or lists and tuples of handles. Functions always receive values."""

    lanes = 1  # shards that one solve advances at the same time
    shares_memory = True  # whether a function may change its arguments in place

    def __init__(self, jobs: int | None = None, memory_limit: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.jobs = jobs or cores or 1
        self._store = Store(memory_limit)

    def traffic(self) -> dict[str, Any]:
        """What was sent between machines, for a report."""
        return {}

    def unfold(self, function: Callable[..., Iterable[Any]], sources: Sequence[Any], *shared: Any) -> Iterable[Any]:
        """The items that `function(source, *shared)` yields for each source, in order."""
        return chain.from_iterable(function(source, *shared) for source in sources)

    def map(self, function: Callable[..., R], items: Iterable[Any], *shared: Any, activity: str = "") -> Iterator[R]:
        """Yield `function(item, *shared)` for each item, in order."""
        return self.drive(lambda item: function(resolve(item), *shared), items, activity)

    def keep(
        self,
        function: Callable[..., Any],
        items: Iterable[Any],
        *shared: Any,
        describe: Callable[[Any], Any] | None = None,
        **options: Any,
    ) -> tuple[list[Handle], list[Any]]:
        """Like `map`, but give a handle to each result, and what `describe` says of it. See `advance` for options."""
        return self.advance(_described, items, function, describe, *shared, **options)

    def advance(
        self,
        function: Callable[..., tuple[Any, Any]],
        items: Iterable[Any],
        *shared: Any,
        activity: str = "",
        passing: bool = False,
        fetch: bool = True,
    ) -> tuple[list[Handle], list[Any]]:
        """For a function that gives pairs: a handle to each first part, and each second part.

        Values that are `passing` will be read only a few times, and are the first to go to disk. Without
        `fetch`, the second parts may stay where they were made, and serve only as items.
        """
        file = SpillFile()

        def run(item: Any) -> tuple[Held, Any]:
            kept, returned = function(resolve(item), *shared)
            return self._store.hold(kept, file, passing), returned

        pairs = list(self.drive(run, items, activity))
        return [handle for handle, _ in pairs], [returned for _, returned in pairs]

    def exchange(
        self, split: Callable[..., Sequence[Any]], items: Iterable[Any], count: int, *shared: Any, activity: str = ""
    ) -> list[list[Handle]]:
        """Cut each item into `count` pieces with `split(item, count, *shared)`, and group the pieces by number."""
        file = SpillFile()

        def run(item: Any) -> list[Held]:
            return [self._store.hold(piece, file, passing=True) for piece in split(resolve(item), count, *shared)]

        return [list(group) for group in zip(*self.drive(run, items, activity), strict=True)]

    def alongside(self, function: Callable[..., R], *arguments: Any) -> Callable[[], R]:
        """Start the function now if there is a core to spare. Calling what this gives waits for its result."""
        if self.jobs == 1:
            return partial(function, *arguments)
        pool = ThreadPoolExecutor(1)
        future = pool.submit(function, *arguments)
        pool.shutdown(wait=False)
        return future.result

    def drive(self, function: Callable[[Any], R], items: Iterable[Any], activity: str = "") -> Iterator[R]:
        """Like `map`, but always on this machine's threads: for functions that themselves use the workers."""
        total = len(items) if isinstance(items, Sized) else None
        nested = threading.current_thread().name.startswith("tfidf-worker")
        inline = self.jobs == 1 or total == 1 or nested
        results = map(function, items) if inline else _map_ahead(function, items, self.jobs)
        return reporting(results, activity, total)


def reporting(results: Iterable[R], activity: str, total: int | None) -> Iterator[R]:
    if activity:
        progress(activity, 0, total)
    for done, result in enumerate(results, 1):
        if activity:
            progress(activity, done, total)
        yield result


def drain(handles: list[Handle]) -> Iterator[Handle]:
    """Empty the list as it is read, so that each value is freed once it has been used."""
    handles.reverse()
    while handles:
        yield handles.pop()


def _described(item: Any, function: Callable[..., Any], describe: Any, *shared: Any) -> tuple[Any, Any]:
    value = function(item, *shared)
    return value, describe and describe(value)


def resolve(item: Any) -> Any:
    if type(item) in (list, tuple):
        return type(item)(map(resolve, item))
    return item.get() if isinstance(item, Held) else item


def _map_ahead(function: Callable[[Any], R], items: Iterable[Any], jobs: int) -> Iterator[R]:
    """A separate thread reads the items, so a result is never held up by input that has not arrived."""
    pending: queue.SimpleQueue[Future[R] | BaseException | None] = queue.SimpleQueue()
    room = threading.Semaphore(2 * jobs)
    pool = ThreadPoolExecutor(jobs, "tfidf-worker")

    def feed() -> None:
        try:
            for item in items:
                pending.put(pool.submit(function, item))  # raises once the pool is shut down, which ends the feed
                room.acquire()
            pending.put(None)
        except BaseException as error:
            pending.put(error)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (future := pending.get()) is not None:
            if isinstance(future, BaseException):
                raise future
            yield future.result()
            room.release()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        room.release()
