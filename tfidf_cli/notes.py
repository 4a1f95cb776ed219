"""What the library has to say while it works. It goes to the `tfidf_cli` logger; only `cli` prints."""

import logging

PROGRESS = 15
logger = logging.getLogger("tfidf_cli")


def note(message: str) -> None:
    """Tell the user of a choice made for them."""
    logger.info(message)


def warn(message: str) -> None:
    """Tell the user of something that may not be what they meant."""
    logger.warning(message)


def progress(activity: str, done: int | None = None, total: int | None = None) -> None:
    logger.log(PROGRESS, activity, extra={"done": done, "total": total})


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"
