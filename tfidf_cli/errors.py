"""Mistakes a user can mend. Each message gives the cause and the next step."""

from collections.abc import Iterable


class TfidfError(Exception):
    """Base of every error that the command line reports without a traceback."""


class SettingError(TfidfError, ValueError):
    """A flag, argument or config file is wrong."""


class DataError(TfidfError, ValueError):
    """The documents cannot be read, or cannot serve the job."""


class ArtifactError(TfidfError):
    """A saved vectorizer, features file or model cannot be used."""


class ClusterError(TfidfError):
    """A Dask cluster cannot be reached or used."""


class TargetError(TfidfError):
    """The data cannot support an accuracy, precision or recall that was asked for."""


def no_rows(labelled: bool) -> DataError:
    if labelled:
        return DataError("The data has no rows with a label. Check the file, and --label-column.")
    return DataError("The data has no rows. Check the file, and --input-format.")


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(str(name)[:60]) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def suggestion(name: str, valid: Iterable[str]) -> str:
    """Point from an unknown name to the nearest valid one, or else list them."""
    from difflib import get_close_matches

    choices = list(valid)
    nearest = get_close_matches(name, choices, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {listing(choices, 30)}."
