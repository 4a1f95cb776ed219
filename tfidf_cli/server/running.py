"""Starting uvicorn, in one process or several."""

from __future__ import annotations

import json
import logging
import os
import socket
import sys
import tempfile
import time
from dataclasses import asdict, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tfidf_cli import notes
from tfidf_cli.errors import SettingError, TfidfError
from tfidf_cli.server.served import Served
from tfidf_cli.server.settings import KEY_VARIABLE, SHARED_FOLDER_VARIABLE, SHORTEST_KEY, ServerSettings

if TYPE_CHECKING:
    from starlette.types import ASGIApp

LIBRARIES = ("starlette", "uvicorn", "prometheus_client")
SETTINGS_VARIABLE = "TFIDF_SERVER_SETTINGS"  # how worker processes get them
SECONDS_BEFORE_RETRY = 3
SECONDS_TO_FINISH = 30  # that requests in flight get after SIGTERM
SECONDS_TO_KEEP_ALIVE = 75  # longer than proxies and clients do, so that it is they who close an idle connection
UVICORN_OPTIONS: dict[str, Any] = {
    "access_log": False,  # a URL could hold text
    "log_level": "warning",
    "proxy_headers": False,
    "server_header": False,
    "ws": "none",
    "timeout_graceful_shutdown": SECONDS_TO_FINISH,
    "timeout_keep_alive": SECONDS_TO_KEEP_ALIVE,
}


def serve(settings: ServerSettings) -> None:
    """Returns after SIGTERM or Ctrl-C, once the requests in flight are answered."""
    if missing := [name for name in LIBRARIES if not find_spec(name)]:
        raise SettingError(
            f"Serving needs {missing[0]}. Install tfidf with its extra `serve`: in a checkout, pip install '.[serve]'."
        )
    key = _checked_key(settings)
    settings = replace(settings, port=_free_port(settings))
    if settings.workers == 1:
        from tfidf_cli.server.app import make_app

        _run(make_app(settings, key), settings)
        return
    Served.load(settings)  # so that a wrong file is one error, and not one in each process
    with tempfile.TemporaryDirectory() as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        os.environ[SETTINGS_VARIABLE] = json.dumps([asdict(settings), notes.logger.getEffectiveLevel()])
        _run(f"{__name__}:{app_for_worker.__name__}", settings)


def _run(app: ASGIApp | str, settings: ServerSettings) -> None:
    import uvicorn

    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    notes.note(f"Serving {settings.model} at http://{host}:{settings.port}. Press Ctrl-C to stop.")
    is_factory = isinstance(app, str)
    uvicorn.run(
        app, host=settings.host, port=settings.port, workers=settings.workers, factory=is_factory, **UVICORN_OPTIONS
    )


class _NoteFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return notes.with_prefix(record)


def app_for_worker() -> ASGIApp:
    from tfidf_cli.server.app import make_app

    settings, log_level = json.loads(os.environ[SETTINGS_VARIABLE])
    handler = logging.StreamHandler()
    handler.setFormatter(_NoteFormatter())
    notes.logger.addHandler(handler)
    notes.logger.setLevel(max(log_level, logging.INFO))
    server_settings = ServerSettings(**settings)
    try:
        app = make_app(server_settings, _checked_key(server_settings))
    except (TfidfError, OSError) as error:  # it replaces a worker that died, and the file has been damaged since
        notes.warn(f"A worker cannot start, and will be tried again. {error}")
        time.sleep(SECONDS_BEFORE_RETRY)
        sys.exit(1)
    notes.note(f"The worker with process id {os.getpid()} is ready.")
    return app


def _checked_key(settings: ServerSettings) -> str | None:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    advice = f"Set {KEY_VARIABLE} to at least {SHORTEST_KEY} random characters, as from `openssl rand -hex 16`."
    if not key and not settings.is_on_loopback:
        raise SettingError(f"Other machines could reach --host {settings.host}, so it needs a key. {advice}")
    if 0 < len(key) < SHORTEST_KEY:
        raise SettingError(f"The key is too short to be safe. {advice}")
    return key or None


def _free_port(settings: ServerSettings) -> int:
    """The port that was asked for or, for 0, any. uvicorn would report a taken one with another exit status."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        with socket.socket(family) as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            trial.bind((settings.host, settings.port))
            return trial.getsockname()[1]
    except (OSError, UnicodeError, TypeError) as error:
        raise SettingError(
            f"Cannot listen on {settings.host}, port {settings.port} ({error}). Check --host and --port."
        ) from None
