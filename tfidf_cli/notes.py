"""What the library has to say while it works. It goes to the `tfidf_cli` logger; only `cli` prints."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

PROGRESS = 15  # a logging level between DEBUG and INFO
logger = logging.getLogger("tfidf_cli")
_is_silenced = ContextVar("is_silenced", default=False)


def note(message: str) -> None:
    """Tell the user of a choice made for them."""
    if not _is_silenced.get():
        logger.info(message)


def warn(message: str) -> None:
    """Tell the user of something that may not be what they meant."""
    if not _is_silenced.get():
        logger.warning(message)


@contextmanager
def silenced() -> Iterator[None]:
    """Drop the notes and warnings of this block, and of the tasks that it starts."""
    with _is_silenced.set(True):
        yield


def with_prefix(record: logging.LogRecord) -> str:
    """A note or a warning as it is shown."""
    return f"{'note' if record.levelno < logging.WARNING else 'warning'}: {record.getMessage()}"


def progress(activity: str, done: int | None = None, total: int | None = None) -> None:
    logger.log(PROGRESS, activity, extra={"done": done, "total": total})


def with_progress[T](items: Iterable[T], activity: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, and report each as progress unless `activity` is empty."""
    if activity:
        progress(activity, 0, total)
    for done, item in enumerate(items, 1):
        if activity:
            progress(activity, done, total)
        yield item
