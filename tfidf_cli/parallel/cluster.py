"""Workers on a Dask cluster. Every task is pure, so Dask can redo whatever a lost worker held."""

from __future__ import annotations

import logging
import operator
import pickle
import pkgutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count as counter
from typing import Any

from tfidf_cli.errors import ClusterError
from tfidf_cli.parallel.spill import Held
from tfidf_cli.parallel.workers import Handle, R, Workers, reporting, resolve

try:
    import dask.config
    import distributed
except ImportError:
    raise ClusterError("--scheduler needs Dask. Install tfidf-cli with its extra: pip install '.[cluster]'.") from None

CONNECT_SECONDS, PATIENCE_SECONDS = 5, 60  # the second is for a cluster that has lost all its workers
MUST_MATCH = {"tfidf-cli": "tfidf_cli:__version__", "Unicode": "unicodedata:unidata_version"}


@contextmanager
def connect(address: str) -> Iterator[Any]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    # Weights travel inside the task graph on purpose: scattered data cannot be recovered.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise ClusterError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
        with client:
            _check_workers(client, address)
            yield client


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise ClusterError(f"The scheduler has no workers. Start some with `dask worker {address}`.") from None
    for what, name in MUST_MATCH.items():
        ours = pkgutil.resolve_name(name)
        for worker, theirs in client.run(pkgutil.resolve_name, name, on_error="return").items():
            if theirs != ours:
                found = f"cannot import {what}" if isinstance(theirs, Exception) else f"has {what} version {theirs}"
                raise ClusterError(
                    f"The worker at {worker} {found}, and this machine has version {ours}. "
                    "Install the same tfidf-cli and Python on every worker."
                )


class Parcel(Held):
    """Keeps Dask from looking inside a value, and tells it the size, by which it places and spills."""

    def __init__(self, value: Any) -> None:
        super().__init__(value)
        arrays: list[pickle.PickleBuffer] = []
        self.size = len(pickle.dumps(value, 5, buffer_callback=arrays.append)) + sum(a.raw().nbytes for a in arrays)

    def __sizeof__(self) -> int:
        return self.size


class ClusterWorkers(Workers):
    shares_memory = False

    def __init__(self, client: Any, jobs: int | None = None) -> None:
        threads = client.nthreads()
        super().__init__(jobs or sum(threads.values()))
        self._client, self._addresses, self._turn = client, sorted(threads), counter()
        self.lanes, self._bytes = len(threads), 0

    def traffic(self) -> dict[str, Any]:
        return {"cluster": {"workers": self.lanes, "bytes_exchanged": self._bytes}}

    def unfold(self, function: Callable[..., Iterable[Any]], sources: Sequence[Any], *shared: Any) -> Iterable[Any]:
        call = self._send(function, shared)
        lists = [self._submit(_run_listing, call, self._wrapped(source), spread=True) for source in sources]
        sizes = [self._submit(len, each) for each in lists]
        parts = [
            self._submit(operator.getitem, each, at)
            for each, size in zip(lists, sizes, strict=True)
            for at in range(self._result(size))
        ]
        # With fewer files than workers, the idle ones would otherwise get no share.
        return parts if len(sources) >= self.lanes else [self._submit(_same, part, spread=True) for part in parts]

    def map(self, function: Callable[..., R], items: Iterable[Any], *shared: Any, activity: str = "") -> Iterator[R]:
        def results() -> Iterator[R]:
            call, pending = self._send(function, shared), deque[Any]()
            for item in items:
                pending.append(self._submit(_run, call, self._wrapped(item), spread=type(item) is list))
                if len(pending) > 2 * self.jobs:
                    yield self._fetch(pending.popleft())
            while pending:
                yield self._fetch(pending.popleft())

        return reporting(results(), activity, None)

    def advance(
        self,
        function: Callable[..., tuple[Any, Any]],
        items: Iterable[Any],
        *shared: Any,
        activity: str = "",
        passing: bool = False,
        fetch: bool = True,
    ) -> tuple[list[Handle], list[Any]]:
        kept, returned = self._split(function, items, shared, 2) or ([], [])
        return kept, list(reporting(map(self._fetch, returned), activity, len(returned))) if fetch else returned

    def exchange(
        self, split: Callable[..., Sequence[Any]], items: Iterable[Any], count: int, *shared: Any, activity: str = ""
    ) -> list[list[Handle]]:
        return self._split(split, items, (count, *shared), count)

    def _split(self, function: Callable[..., Any], items: Iterable[Any], shared: Any, count: int) -> list[list[Any]]:
        """For a function that gives `count` things: a list of futures for each."""
        call = self._send(function, shared)
        wholes = [self._submit(_run_listing, call, self._wrapped(item), spread=type(item) is list) for item in items]
        return [[self._submit(operator.getitem, whole, at) for whole in wholes] for at in range(count)]

    def _submit(self, function: Callable[..., Any], *arguments: Any, spread: bool = False) -> Any:
        """A task runs where its data is, unless it is to be spread: then the workers take turns."""
        turn = (
            {"workers": [self._addresses[next(self._turn) % self.lanes]], "allow_other_workers": True} if spread else {}
        )
        return self._client.submit(function, *arguments, pure=False, **turn)

    def _send(self, function: Callable[..., Any], shared: Sequence[Any]) -> Any:
        parcel = Parcel((function, shared))
        self._bytes += parcel.size * self.lanes
        return self._submit(_same, parcel)

    def _wrapped(self, item: Any) -> Any:
        if type(item) in (list, tuple):
            return type(item)(map(self._wrapped, item))
        return item if isinstance(item, distributed.Future) else Parcel(item)

    def _fetch(self, future: Any) -> Any:
        parcel = self._result(future)
        self._bytes += parcel.size
        return parcel.get()

    def _result(self, future: Any) -> Any:
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < PATIENCE_SECONDS:
            try:
                return future.result(timeout=2)
            except TimeoutError:
                if self._client.status == "running" and self._client.nthreads():
                    last_seen = time.monotonic()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise ClusterError(f"The cluster gave up on a task ({error}). See its logs.") from None
        raise ClusterError(f"The cluster has had no workers for {PATIENCE_SECONDS} s. See its logs.")


def _same(parcel: Parcel) -> Parcel:
    return parcel


def _run(call: Parcel, item: Any) -> Parcel:
    function, shared = call.get()
    return Parcel(function(resolve(item), *shared))


def _run_listing(call: Parcel, item: Any) -> list[Parcel]:
    function, shared = call.get()
    return [Parcel(each) for each in function(resolve(item), *shared)]
