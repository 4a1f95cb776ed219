"""Snowball stems, and noticing when they may have changed since a vectorizer was fitted."""

import functools

from tfidf_cli.notes import warn
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings.blocks import NgramSettings


def is_used(settings: NgramSettings) -> bool:
    return settings.analyzer == "word" and settings.stem is not None


def stem(words: Strings, language: str) -> Strings:
    import Stemmer

    return Strings.of(Stemmer.Stemmer(language, maxCacheSize=0).stemWords(words.tolist()))


@functools.cache
def installed_version() -> str:
    from importlib import metadata

    return metadata.version("PyStemmer")  # `Stemmer.version()` says 2.0.1 in PyStemmer 3.0


def warn_if_changed(saved_version: str | None, path: str) -> None:
    if saved_version is None:
        warn(
            f"{path} does not record the version of PyStemmer that made its stems. If that was not "
            f"{installed_version()}, some words may no longer match its terms. Fit it again to be sure."
        )
    elif saved_version != installed_version():
        warn(
            f"{path} has stems from PyStemmer {saved_version}, but {installed_version()} is installed, so some words "
            f"may no longer match its terms. Fit it again, or install PyStemmer=={saved_version}."
        )
