"""Results on stdout; notes and progress on stderr."""

from __future__ import annotations

import json
import logging
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, TextIO, cast

from tfidf_cli import notes
from tfidf_cli.json_form import to_json
from tfidf_cli.report.elements import Element
from tfidf_cli.report.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BEFORE_PROGRESS_BAR = 0.7


def print_message(message: str) -> None:
    """If stderr cannot be written, the command still does its work."""
    try:
        print(printable(message, keep="\n"), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Send all that is written to it nowhere. Python flushes once more at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_json(result: object) -> None:
    text = json.dumps(to_json(result), indent=2, ensure_ascii=False, allow_nan=False)
    with standard_output() as stream:
        stream.write(text.encode(errors="replace") + b"\n")


def print_summary(summary: Iterable[Element]) -> None:
    elements = list(summary)
    lines = [element for element in elements if isinstance(element, str)]
    if len(lines) == len(elements):  # then rich need not be imported
        text = "".join(printable(line) + "\n" for line in lines)
    else:
        from tfidf_cli.cli.drawing import draw

        text = draw(elements)
    with standard_output():
        sys.stdout.write(text)


def write_as_they_come(stream: IO[bytes], parts: Iterable[bytes]) -> None:
    for part in parts:
        stream.write(part)
        stream.flush()


@contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    """If the reader goes away, as `head` does, the block ends quietly."""
    try:
        yield cast(IO[bytes], _TerminalOutput()) if sys.stdout.isatty() else sys.stdout.buffer
        sys.stdout.flush()
    except BrokenPipeError:
        discard(sys.stdout)


class _TerminalOutput:
    """Stands for stdout when a person is reading it, and keeps users' text from controlling the terminal."""

    def write(self, data: bytes) -> None:
        for handler in notes.logger.handlers:
            if isinstance(handler, _NoteHandler):
                handler.remove_bar()
        sys.stdout.write(printable(data.decode(), keep="\n\t"))

    def flush(self) -> None:
        sys.stdout.flush()


@contextmanager
def showing_notes(quiet: bool) -> Iterator[None]:
    usual_level = notes.PROGRESS if sys.stderr.isatty() else logging.INFO
    level = logging.WARNING if quiet else usual_level
    handler, former_level = _NoteHandler(level), notes.logger.level
    notes.logger.setLevel(level)
    notes.logger.addHandler(handler)
    try:
        yield
    finally:
        notes.logger.removeHandler(handler)
        notes.logger.setLevel(former_level)
        handler.remove_bar()


class _NoteHandler(logging.Handler):
    """Prints each distinct note once, and shows progress as a bar once the work has taken a while."""

    def __init__(self, level: int) -> None:
        super().__init__(level)
        self._started = time.monotonic()
        self._printed: set[str] = set()
        self._bar: Progress | None = None
        self._bar_lock = threading.RLock()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno == notes.PROGRESS:
            self._show_progress(message, vars(record)["done"], vars(record)["total"])
        elif message not in self._printed:
            self._printed.add(message)
            self.remove_bar()
            print_message(notes.with_prefix(record))

    def _show_progress(self, activity: str, done: int | None, total: int | None) -> None:
        is_slow = time.monotonic() - self._started > SECONDS_BEFORE_PROGRESS_BAR or activity.startswith("Compiling")
        if done is not None:
            activity += f" {done}/{total}" if total else f" batch {done}"
        with self._bar_lock:
            if self._bar is None and is_slow:
                self._bar = _start_progress_bar()
            if self._bar is not None:
                task = self._bar.tasks[0]
                task.total = total  # `update` cannot set it back to None
                self._bar.update(task.id, description=activity, completed=done or 0)

    def remove_bar(self) -> None:
        with self._bar_lock:
            if self._bar is not None:
                self._bar.stop()
            self._bar = None


def _start_progress_bar() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    columns = SpinnerColumn(), BarColumn(20), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False)
    bar.add_task("", total=None)
    bar.start()
    return bar
