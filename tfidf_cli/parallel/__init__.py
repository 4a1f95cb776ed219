"""Where work runs. Each stage is written once, as pure functions of batches, against `Workers`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tfidf_cli.parallel.workers import Workers


@contextmanager
def start_workers(
    jobs: int | None = None, memory_limit: int | None = None, scheduler: str | None = None
) -> Iterator[Workers]:
    if not scheduler:
        yield Workers(jobs, memory_limit)
        return
    from tfidf_cli.parallel.cluster import ClusterWorkers, connect

    with connect(scheduler) as client:
        yield ClusterWorkers(client, jobs)
