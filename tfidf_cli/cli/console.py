"""Results on stdout; notes and progress on stderr."""

from __future__ import annotations

import json
import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from tfidf_cli import notes
from tfidf_cli.report.text import printable

PATIENCE = 0.7  # seconds of work before a progress bar is worth showing


def say(message: str) -> None:
    print(printable(message, keep="\n"), file=sys.stderr, flush=True)


class _Handler(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self._started, self._said = time.monotonic(), set[str]()
        self._bar: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno > notes.PROGRESS and message not in self._said:
            self._said.add(message)
            self.clear()
            say(f"{'note' if record.levelno < logging.WARNING else 'warning'}: {message}")
        elif record.levelno == notes.PROGRESS:
            if self._bar is None and (time.monotonic() - self._started > PATIENCE or message.startswith("Compiling")):
                self._bar = _progress_bar()
            if self._bar is not None:
                done, total = vars(record)["done"], vars(record)["total"]
                count = "" if done is None else f" {done}/{total}" if total else f" batch {done}"
                self._bar.tasks[0].total = total
                self._bar.update(0, description=message + count, completed=done or 0)

    def clear(self) -> None:
        with self.lock:  # type: ignore[union-attr]
            if self._bar is not None:
                self._bar.stop()
            self._bar = None


def _progress_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    columns = SpinnerColumn(), BarColumn(20), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False)
    bar.add_task("", total=None)
    bar.start()
    return bar


@contextmanager
def showing_notes(quiet: bool) -> Iterator[None]:
    level = logging.WARNING if quiet else notes.PROGRESS if sys.stderr.isatty() else logging.INFO
    handler, former_level = _Handler(level), notes.logger.level
    notes.logger.setLevel(level)
    notes.logger.addHandler(handler)
    try:
        yield
    finally:
        notes.logger.removeHandler(handler)
        notes.logger.setLevel(former_level)
        handler.clear()


class _Terminal:
    """Stands for stdout when a person is reading it."""

    def write(self, data: bytes) -> None:
        for handler in notes.logger.handlers:
            if isinstance(handler, _Handler):
                handler.clear()
        sys.stdout.write(printable(data.decode(), keep="\n\t"))

    def flush(self) -> None:
        sys.stdout.flush()


@contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    """If the reader goes away, as `head` does, the block ends quietly."""
    try:
        yield _Terminal() if sys.stdout.isatty() else sys.stdout.buffer  # type: ignore[misc]
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more at exit


def print_json(report: Any) -> None:
    with standard_output() as stream:
        stream.write(json.dumps(report, indent=2, ensure_ascii=False, allow_nan=False).encode(errors="replace") + b"\n")


def print_parts(parts: str | Iterable[Any]) -> None:
    """A sentence, or what rich can draw, with a blank line between the parts."""
    if isinstance(parts, str):
        text = printable(parts) + "\n"
    else:
        from rich.console import Console

        console = Console(highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else 160)
        with console.capture() as captured:
            for at, part in enumerate(parts):
                console.line(int(at > 0))
                console.print(part)
        text = "".join(line.rstrip() + "\n" for line in captured.get().splitlines())
    with standard_output():
        sys.stdout.write(text)
