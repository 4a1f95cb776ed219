"""Workers on a Dask cluster. Every task is pure, so Dask can redo whatever a lost worker held."""

from __future__ import annotations

import concurrent.futures
import itertools
import logging
import operator
import os
import pickle
import pkgutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from typing import Any

from tfidf_cli.errors import ClusterError, SettingError
from tfidf_cli.notes import with_progress
from tfidf_cli.runtime.array_types import Array
from tfidf_cli.runtime.handles import Gathered, Handle, Item, Pair
from tfidf_cli.runtime.threads import TASKS_PER_THREAD
from tfidf_cli.runtime.workers import Traffic, Workers

try:
    import dask.config
    import distributed
except ImportError:
    raise ClusterError("--scheduler needs Dask. Install tfidf-cli with its extra: pip install '.[cluster]'.") from None


CONNECT_SECONDS = 5
POLL_SECONDS = 2
NO_WORKERS_SECONDS = 60  # how long to wait for a cluster that has lost all its workers
# What must be equal on every machine for them to find the same tokens: a function that gives it, and its argument.
VERSIONS: dict[str, tuple[Callable[[str], object], str]] = {
    "tfidf-cli": (pkgutil.resolve_name, "tfidf_cli:__version__"),
    "Unicode": (pkgutil.resolve_name, "unicodedata:unidata_version"),
    "PyStemmer": (metadata.version, "PyStemmer"),
}


@contextmanager
def connect(address: str) -> Iterator[distributed.Client]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    # Weights travel inside the task graph on purpose: scattered data cannot be recovered.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError, ValueError:
            raise ClusterError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
        with client:
            _check_workers(client, address)
            yield client


def _check_workers(client: distributed.Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise ClusterError(f"The scheduler has no workers. Start some with `dask worker {address}`.") from None
    for what, (look_up, name) in VERSIONS.items():
        ours = look_up(name)
        for worker, theirs in client.run(look_up, name, on_error="return").items():
            if theirs != ours:
                found = f"cannot import {what}" if isinstance(theirs, Exception) else f"has {what} version {theirs}"
                raise ClusterError(
                    f"The worker at {worker} {found}, and this machine has version {ours}. "
                    "Install the same tfidf-cli, PyStemmer and Python on every worker."
                )


class Opaque[T]:
    """Keeps Dask from looking inside a value, and tells it the size, which it uses to place and spill values."""

    def __init__(self, value: T) -> None:
        self.value = value
        arrays: list[pickle.PickleBuffer] = []
        without_arrays = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
        self.size = len(without_arrays) + sum(array.raw().nbytes for array in arrays)

    def __sizeof__(self) -> int:
        return self.size


class OnCluster[T](Handle[T]):
    is_remote = True

    def __init__(self, future: distributed.Future, workers: ClusterWorkers) -> None:
        self.future, self._workers = future, workers

    def load(self) -> T:
        return self._workers.fetch(self.future)


class ClusterWorkers(Workers):
    def __init__(self, client: distributed.Client, jobs: int | None = None) -> None:
        threads = client.nthreads()
        super().__init__()
        self.jobs = jobs or sum(threads.values())  # whatever memory this machine has
        self._downloads = concurrent.futures.ThreadPoolExecutor(self.jobs + 1)
        self.threads_per_task = 1
        self.replicas = len(threads)
        self._client = client
        self._addresses_in_turn = itertools.cycle(sorted(threads))
        self._bytes_exchanged = 0

    def map[T, R](self, function: Callable[[T], R], items: Iterable[Item[T]], activity: str = "") -> Iterator[R]:
        def results() -> Iterator[R]:
            sent = self._send(function)
            running: deque[distributed.Future] = deque()
            for item in items:
                running.append(self._submit_item(_run, sent, item))
                if len(running) > TASKS_PER_THREAD * self.jobs:
                    yield self.fetch(running.popleft())
            while running:
                yield self.fetch(running.popleft())

        return with_progress(results(), activity)

    def flat_map[T, R](self, function: Callable[[T], Iterable[R]], sources: Sequence[T]) -> Iterable[Item[R]]:
        sent = self._send(function)
        lists = [self._submit(_run_for_several, sent, Opaque(source), in_turn=True) for source in sources]
        lengths = [self._submit(len, results) for results in lists]
        futures = [
            self._submit(operator.getitem, results, position)
            for results, length in zip(lists, lengths, strict=True)
            for position in range(self._wait_for(length))
        ]
        if len(sources) < self.replicas:  # the workers that read no file would otherwise stay idle
            futures = [self._submit(_identity, future, in_turn=True) for future in futures]
        return [OnCluster(future, self) for future in futures]

    def store_with_summaries[T, R, S](
        self,
        function: Callable[[T], tuple[R, S]],
        items: Iterable[Item[T]],
        activity: str = "",
        temporary: bool = False,
    ) -> tuple[list[Handle[R]], list[S]]:
        pairs = self.store_pairs(function, items)
        summaries = with_progress((summary.load() for _, summary in pairs), activity, len(pairs))
        return [result for result, _ in pairs], list(summaries)

    def store_pairs[T, R, S](
        self,
        function: Callable[[T], tuple[R, S]],
        items: Iterable[Item[T]],
        activity: str = "",
        temporary: bool = False,
    ) -> list[tuple[Handle[R], Handle[S]]]:
        return [(first, second) for first, second in self._store_several(function, items, 2)]

    def shuffle[T, R](
        self, split: Callable[[T], Sequence[R]], items: Iterable[Item[T]], pieces: int, activity: str = ""
    ) -> list[Handle[list[R]]]:
        pieces_by_item = self._store_several(split, items, pieces)
        return [Gathered([of_item[k] for of_item in pieces_by_item]) for k in range(pieces)]

    def locate(self, source: str) -> str:
        if source == "-":
            raise SettingError(
                "A cluster's workers cannot read standard input. Give a path or URL that they can reach."
            )
        return os.path.abspath(source) if os.path.exists(source) else source

    @staticmethod
    def writable(array: Array) -> Array:
        """A copy, as Dask may run the task again on the same inputs."""
        return array.copy()

    def traffic(self) -> Traffic:
        return Traffic(self.replicas, self._bytes_exchanged)

    def fetch(self, future: distributed.Future) -> Any:
        result = self._wait_for(future)
        self._bytes_exchanged += result.size
        return result.value

    def _store_several[T](
        self, function: Callable[[T], Sequence[object]], items: Iterable[Item[T]], count: int
    ) -> list[list[Handle[Any]]]:
        """For a function that gives `count` results: a handle to each result for each item."""
        sent = self._send(function)
        lists = [self._submit_item(_run_for_several, sent, item) for item in items]
        return [
            [OnCluster(self._submit(operator.getitem, results, k), self) for k in range(count)] for results in lists
        ]

    def _send[T](self, function: Callable[[T], object]) -> distributed.Future:
        """Send a function and its bound arguments once, for all the tasks that use it."""
        wrapped = Opaque(function)
        self._bytes_exchanged += wrapped.size * self.replicas
        return self._submit(_identity, wrapped)

    def _submit_item(self, runner: Callable[..., object], sent: distributed.Future, item: object) -> distributed.Future:
        # The pieces of a shuffle are on every worker, so Dask could send all the merges to one.
        return self._submit(runner, sent, _as_dask_argument(item), in_turn=isinstance(item, Gathered))

    def _submit(self, function: Callable[..., object], *arguments: object, in_turn: bool = False) -> distributed.Future:
        """A task runs where its data is or, with `in_turn`, on the next worker in turn."""
        placement = {"workers": [next(self._addresses_in_turn)], "allow_other_workers": True} if in_turn else {}
        return self._client.submit(function, *arguments, pure=False, **placement)

    def _wait_for(self, future: distributed.Future) -> Any:
        """Dask's own timeout would also limit the download, so another thread waits for the result without one."""
        download, last_had_workers = self._downloads.submit(future.result), time.monotonic()
        while not concurrent.futures.wait([download], POLL_SECONDS).done:
            if self._client.status == "running" and self._client.nthreads():
                last_had_workers = time.monotonic()
            elif time.monotonic() - last_had_workers > NO_WORKERS_SECONDS:
                raise ClusterError(f"The cluster has had no workers for {NO_WORKERS_SECONDS} s. See its logs.")
        try:
            return download.result()
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise ClusterError(f"The cluster gave up on a task ({error}). See its logs.") from None


def _as_dask_argument(item: object) -> object:
    """Dask replaces futures by their values, also inside lists and tuples."""
    if isinstance(item, Pair):
        return _as_dask_argument(item.first), _as_dask_argument(item.second)
    if isinstance(item, Gathered):
        return [_as_dask_argument(inner) for inner in item.handles]
    if isinstance(item, OnCluster):
        return item.future
    return Opaque(item.load() if isinstance(item, Handle) else item)


def _unwrap(argument: Any) -> Any:
    """On a worker, the value of the item that `_as_dask_argument` was given."""
    return argument.value if isinstance(argument, Opaque) else type(argument)(map(_unwrap, argument))


def _identity[T](value: T) -> T:
    return value


def _run[T, R](function: Opaque[Callable[[T], R]], argument: object) -> Opaque[R]:
    return Opaque(function.value(_unwrap(argument)))


def _run_for_several[T, R](function: Opaque[Callable[[T], Iterable[R]]], argument: object) -> list[Opaque[R]]:
    return [Opaque(result) for result in function.value(_unwrap(argument))]
