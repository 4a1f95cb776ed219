"""Running a function over items on several threads. They run side by side because kernels release the GIL."""

from __future__ import annotations

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import cache, partial

from tfidf_cli.runtime.limits import available_cores

THREAD_NAME = "tfidf-worker"
TASKS_PER_THREAD = 2  # that may be running or waiting to be collected

_threads_of_job: ContextVar[int | None] = ContextVar("threads_of_job", default=None)  # as a task sees it


def map_in_order[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Like the built-in `map`, on several threads. A call made from one of those threads starts no more."""
    is_nested = threading.current_thread().name.startswith(THREAD_NAME)
    has_one_item = isinstance(items, Sized) and len(items) == 1
    task = partial(_run_task, function, threads)
    if threads == 1 or has_one_item or is_nested:
        return map(task, items)
    context = copy_context()
    return _map_on_pool(lambda item: context.copy().run(task, item), items, threads)


def _run_task[T, R](function: Callable[[T], R], threads: int, item: T) -> R:
    token = _threads_of_job.set(threads)
    try:
        return function(item)
    finally:
        _threads_of_job.reset(token)


def map_within_task[T, R](function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """For a task so slow that even one batch needs every thread. All tasks share one pool, so --jobs still holds."""
    threads = _threads_of_job.get() or available_cores()
    return map(function, items) if len(items) == 1 else _shared_pool(threads, os.getpid()).map(function, items)


@cache
def _shared_pool(threads: int, process: int) -> ThreadPoolExecutor:
    """A forked process needs a pool of its own, as it inherits no threads."""
    return ThreadPoolExecutor(threads, THREAD_NAME)


def _map_on_pool[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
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
