"""Running a function over items on several threads. They run side by side because kernels release the GIL."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

THREAD_NAME = "tfidf-worker"
TASKS_PER_THREAD = 2  # that may be running or waiting to be collected


def map_in_order(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Like the built-in `map`, on several threads. A call made from one of those threads starts no more."""
    is_nested = threading.current_thread().name.startswith(THREAD_NAME)
    has_one_item = isinstance(items, Sized) and len(items) == 1
    if threads == 1 or has_one_item or is_nested:
        return map(function, items)
    return _map_on_pool(function, items, threads)


def _map_on_pool(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """A separate thread reads the items, so that a result is never held up by input that has not arrived."""
    submitted: queue.SimpleQueue[Future[R] | BaseException | None] = queue.SimpleQueue()  # None ends it
    free_places = threading.Semaphore(TASKS_PER_THREAD * threads)
    pool = ThreadPoolExecutor(threads, THREAD_NAME)

    def submit_all() -> None:
        try:
            for item in items:
                submitted.put(pool.submit(function, item))  # raises once the pool is shut down, which ends this thread
                free_places.acquire()
            submitted.put(None)
        except BaseException as error:
            submitted.put(error)

    threading.Thread(target=submit_all, daemon=True).start()
    try:
        while (future := submitted.get()) is not None:
            if isinstance(future, BaseException):
                raise future
            yield future.result()
            free_places.release()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        free_places.release()
