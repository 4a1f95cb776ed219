"""A real server process on loopback, and a small client for it."""

import http.client
import json
import os
import re
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from helpers import COMMAND

KEY = "a-key-of-sixteen-or-more"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(ConnectionError):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError


class Server:
    def __init__(self, process, log_file):
        self.process, self._log_file = process, log_file
        address = wait_until(lambda: process.poll() is not None or re.search(r"http://[\d.]+:(\d+)", self.log))
        assert process.poll() is None, self.log
        self.port = int(address[1])
        self.url = f"http://127.0.0.1:{self.port}"
        wait_until(lambda: self.get("/health")[0] == 200)

    @property
    def log(self):
        return self._log_file.read_text("utf-8")

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60))

    def request(self, method, path, body=None, headers=None):
        """The status, and the answer as JSON or else as text."""
        with self.connect() as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            text = response.read().decode()
        return response.status, json.loads(text) if "json" in response.headers["content-type"] else text

    def get(self, path, **headers):
        return self.request("GET", path, headers=headers)

    def post(self, query, **headers):
        return self.request("POST", "/predict", query if isinstance(query, bytes) else json.dumps(query), headers)

    def metrics(self):
        lines = [line.rsplit(" ", 1) for line in self.get("/metrics")[1].splitlines() if not line.startswith("#")]
        return {name: float(value) for name, value in lines}


@contextmanager
def serving(model, *flags, key=""):
    with tempfile.TemporaryDirectory() as folder, open(log_file := Path(folder, "log"), "wb") as log:
        command = [*COMMAND, "serve", "-m", str(model), "--port", "0", *map(str, flags)]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | {"TFIDF_API_KEY": key})
        try:
            yield Server(process, log_file)
        finally:
            process.terminate()
            process.wait(60)
