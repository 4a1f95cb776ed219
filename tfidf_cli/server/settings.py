"""What a server is started with."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass

KEY_VARIABLE = "TFIDF_API_KEY"
SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # if set as processes start, they add up their metrics there
SHORTEST_KEY = 16  # characters


@dataclass(frozen=True)
class ServerSettings:
    model: str  # a path
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1  # processes
    threads: int = 1  # in each process, for large requests
    allowed_hosts: tuple[str, ...] = ()  # in the Host header
    max_body: int = 2_000_000  # bytes
    max_batch: int = 1000  # texts in a request
    max_queue: int = 256  # large requests that are waiting or running, in each process
    min_confidence: float | None = None
    abstain_label: str | None = None

    @property
    def is_on_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"
