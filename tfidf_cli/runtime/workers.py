"""The one interface through which every stage does its work.

A stage is a pure function of one batch, and a merge. `Workers` runs those functions on this machine's threads,
and `cluster.ClusterWorkers` on Dask. For a cluster they are pickled, so give module-level functions, with any
other arguments bound by `functools.partial`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache, partial
from itertools import chain

from tfidf_cli.frozen import frozen
from tfidf_cli.notes import with_progress
from tfidf_cli.runtime.array_types import Array
from tfidf_cli.runtime.handles import Gathered, Handle, InMemory, Item, load
from tfidf_cli.runtime.limits import available_cores, available_memory
from tfidf_cli.runtime.spill import SpillFile, Store
from tfidf_cli.runtime.threads import map_in_order

BYTES_PER_THREAD = 60_000_000  # for its batches in flight, as text, tokens and rows
THREADS_SHARE = 0.5  # of the memory limit
FEW_THREADS = 8  # too few to be worth asking the system how much memory is free


@frozen
class Traffic:
    """What this machine has sent to a cluster and fetched from it."""

    workers: int
    bytes_exchanged: int


class Workers:
    """Runs functions on items, which may be values or handles. `activity` names the work in a progress bar."""

    def __init__(self, jobs: int | None = None, memory_limit: int | None = None) -> None:
        self.jobs = _threads_that_fit(jobs or available_cores(), memory_limit)
        self.memory_limit = memory_limit
        self.threads_per_task = self.jobs  # that a task may start for work of its own
        self.replicas = 1  # copies of the weights that the solver improves side by side
        self._store = Store(memory_limit)

    def map[T, R](self, function: Callable[[T], R], items: Iterable[Item[T]], activity: str = "") -> Iterator[R]:
        """Yield the result for each item, in order."""
        return self.map_locally(lambda item: function(load(item)), items, activity)

    def flat_map[T, R](self, function: Callable[[T], Iterable[R]], sources: Sequence[T]) -> Iterable[Item[R]]:
        """All the items that the function yields for each source, in order."""
        return chain.from_iterable(map(function, sources))

    def store[T, R](
        self, function: Callable[[T], R], items: Iterable[Item[T]], temporary: bool = False
    ) -> list[Handle[R]]:
        """Like `map`, but leave the results with the workers."""
        return [
            handle for handle, _ in self.store_pairs(partial(_paired_with_none, function), items, temporary=temporary)
        ]

    def store_with_summaries[T, R, S](
        self,
        function: Callable[[T], tuple[R, S]],
        items: Iterable[Item[T]],
        activity: str = "",
        temporary: bool = False,
    ) -> tuple[list[Handle[R]], list[S]]:
        """For a function that gives a large result and a small summary: store the results, and fetch the summaries."""
        pairs = self.store_pairs(function, items, activity, temporary)
        return [result for result, _ in pairs], [summary.load() for _, summary in pairs]

    def store_pairs[T, R, S](
        self,
        function: Callable[[T], tuple[R, S]],
        items: Iterable[Item[T]],
        activity: str = "",
        temporary: bool = False,
    ) -> list[tuple[Handle[R], Handle[S]]]:
        """For a function that gives two results: a handle to each.

        The first may be spilled to disk, and is spilled sooner if `temporary` says that it will be read only a few
        times. The second never is.
        """
        file = SpillFile()

        def run(item: Item[T]) -> tuple[Handle[R], Handle[S]]:
            first, second = function(load(item))
            return self._store.put(first, file, temporary), InMemory(second)

        return list(self.map_locally(run, items, activity))

    def shuffle[T, R](
        self, split: Callable[[T], Sequence[R]], items: Iterable[Item[T]], pieces: int, activity: str = ""
    ) -> list[Handle[list[R]]]:
        """Split each item into this many pieces, and regroup them: result k has piece k of every item."""
        file = SpillFile()

        def run(item: Item[T]) -> list[Handle[R]]:
            return [self._store.put(piece, file, temporary=True) for piece in split(load(item))]

        pieces_by_item = list(self.map_locally(run, items, activity))
        return [Gathered([of_item[k] for of_item in pieces_by_item]) for k in range(pieces)]

    def map_locally[T, R](self, function: Callable[[T], R], items: Iterable[T], activity: str = "") -> Iterator[R]:
        """Like `map`, but always on this machine's threads, for functions that themselves use the workers."""
        total = len(items) if isinstance(items, Sized) else None
        return with_progress(map_in_order(function, items, self.jobs), activity, total)

    def in_background[R](self, function: Callable[[], R]) -> Callable[[], R]:
        """Start the function now if there is a core to spare. Call what this returns to wait for the result."""
        if self.jobs == 1:
            return cache(function)
        pool = ThreadPoolExecutor(1)
        future = pool.submit(copy_context().run, function)
        pool.shutdown(wait=False)
        return future.result

    def locate(self, source: str) -> str:
        """A data argument in the form in which the workers can open it."""
        return source

    @staticmethod
    def writable(array: Array) -> Array:
        """Called by a task on an array that it was given, before changing it. Here that needs no copy."""
        return array

    def traffic(self) -> Traffic | None:
        return None


@contextmanager
def start_workers(
    jobs: int | None = None, memory_limit: int | None = None, scheduler: str | None = None
) -> Iterator[Workers]:
    """Workers on the Dask cluster at `scheduler`, or else on this machine."""
    if not scheduler:
        yield Workers(jobs, memory_limit)
        return
    from tfidf_cli.runtime.cluster import ClusterWorkers, connect

    with connect(scheduler) as client:
        yield ClusterWorkers(client, jobs)


def _threads_that_fit(wanted: int, memory_limit: int | None) -> int:
    if not memory_limit and wanted <= FEW_THREADS:
        return wanted
    return max(min(wanted, int(THREADS_SHARE * (memory_limit or available_memory()) / BYTES_PER_THREAD)), 1)


def _paired_with_none[T, R](function: Callable[[T], R], item: T) -> tuple[R, None]:
    return function(item), None
