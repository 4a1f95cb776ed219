"""Remembering vectors during a job that transforms the same texts several times, as encoding is its slowest part."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from tfidf_cli.runtime.array_types import Floats

MAX_BYTES = 500_000_000


class EmbeddingCache:
    """It holds nothing outside an `enabled` block, so a model that only predicts never grows."""

    def __init__(self) -> None:
        self._vectors: dict[Hashable, Floats] = {}
        self._jobs, self._free_bytes, self._lock = 0, 0, threading.Lock()

    @contextmanager
    def enabled(self, memory_limit: int | None) -> Iterator[None]:
        with self._lock:
            self._jobs += 1
            self._free_bytes = min(MAX_BYTES, memory_limit // 4) if memory_limit else MAX_BYTES
        try:
            yield
        finally:
            with self._lock:
                self._jobs -= 1
                if not self._jobs:
                    self._vectors, self._free_bytes = {}, 0

    def get(self, key: Hashable) -> Floats | None:
        return self._vectors.get(key)

    def put_if_room(self, key: Hashable, vector: Floats) -> None:
        with self._lock:
            if self._free_bytes >= vector.nbytes:
                self._vectors[key] = vector.copy()  # it may be a view of all the tokens' vectors
                self._free_bytes -= vector.nbytes


EMBEDDING_CACHE = EmbeddingCache()
