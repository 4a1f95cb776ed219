"""Parsers for settings. Each takes text (from a flag or YAML) or a Python value, and raises ValueError."""

import codecs
import math
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from tfidf_cli.phrases import suggest

LONGEST_NGRAM = 16
MAX_JOBS = 1024
LARGEST_INTEGER = 2**62
ENGLISH_STOP_WORDS = Path(__file__).with_name("english_stop_words.txt")  # scikit-learn's list, as a test checks
SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600}
SIZE_UNITS = {
    "": 1,
    "k": 10**3,
    "m": 10**6,
    "g": 10**9,
    "t": 10**12,
    "ki": 2**10,
    "mi": 2**20,
    "gi": 2**30,
    "ti": 2**40,
}


def text(value: object) -> str:
    if isinstance(value, Mapping | list | tuple):
        raise ValueError("it must be a single value")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def texts(value: object) -> tuple[str, ...]:
    return tuple(map(text, value if isinstance(value, list | tuple) else [value]))


def boolean(value: object) -> bool:
    if (word := text(value).lower()) not in ("true", "false"):
        raise ValueError("it must be true or false")
    return word == "true"


def choice(*names: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if text(value) not in names:
            raise ValueError(f"there is no such choice. {suggest(text(value), names)}")
        return text(value)

    return parse


def integer(least: int, most: int = LARGEST_INTEGER) -> Callable[[object], int]:
    def parse(value: object) -> int:
        if not re.fullmatch(r"\d[\d_]{0,24}", text(value)) or not least <= int(text(value)) <= most:
            raise ValueError(
                f"it must be a whole number from {least}" + (f" to {most}" if most < LARGEST_INTEGER else " up")
            )
        return int(text(value))

    return parse


jobs = integer(1, MAX_JOBS)


def number(value: object) -> float:
    try:
        if math.isfinite(parsed := float(text(value))):
            return parsed
    except ValueError:
        pass
    raise ValueError("it must be a number")


def positive(value: object) -> float:
    if not 1e-12 <= number(value) <= 1e12:
        raise ValueError("it must be above 0 (from 1e-12 to 1e12)")
    return number(value)


def share(value: object) -> float:
    if not 0 <= number(value) <= 1:
        raise ValueError("it must be from 0 to 1")
    return number(value)


def count_or_share(value: object) -> int | float:
    """As in scikit-learn, 1 is one document and 1.0 is all of them."""
    if text(value).isdecimal():
        return integer(1)(value)
    if not 0 <= number(value) <= 1:
        raise ValueError("it must be a whole number of documents, or a share from 0.0 to 1.0")
    return number(value)


def ngram_range(value: object) -> tuple[int, int]:
    bounds = re.split(r"[\s,-]+", value.strip("()[] ")) if isinstance(value, str) else texts(value)
    if len(bounds) != 2:
        raise ValueError("it must be two numbers, the shortest and the longest n-gram")
    shortest, longest = map(integer(1, LONGEST_NGRAM), bounds)
    if shortest > longest:
        raise ValueError("the shortest n-gram must come first")
    return shortest, longest


def token_pattern(value: object) -> str:
    try:
        groups = re.compile(text(value)).groups
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    if "\b" in text(value):
        raise ValueError(r"it holds a backspace, which is what \b means in double quotes; use single quotes")
    if groups > 1:
        raise ValueError("it may capture at most one group; write the others as (?:...)")
    return text(value)


class WordsFromFile(tuple[str, ...]):
    """They remember their file, so that no output overwrites it."""

    path: str


def stop_words(value: object) -> tuple[str, ...]:
    """The words themselves, so that a saved vectorizer depends on no other file."""
    if isinstance(value, list | tuple | set | frozenset):
        return tuple(sorted(set(map(text, value))))
    path = ENGLISH_STOP_WORDS if value == "english" else Path(text(value))
    try:
        words = WordsFromFile(stop_words(path.read_text("utf-8-sig").split()))
    except OSError, UnicodeError:
        raise ValueError("it must be 'english' or a readable UTF-8 file with one word on each line") from None
    words.path = str(path)
    return words


def language(value: object) -> str:
    import Stemmer

    return choice(*Stemmer.algorithms())(text(value).lower())


def encoding(value: object) -> str:
    try:
        "".encode(text(value))
    except LookupError:
        raise ValueError("no such encoding is known; usual ones are cp1252, latin-1 and utf-16") from None
    return codecs.lookup(text(value)).name


def delimiter(value: object) -> str:
    character = "\t" if value in ("tab", r"\t") else text(value)
    if len(character) != 1 or not character.isascii() or character in '"\r\n':
        raise ValueError("it must be one ASCII character, or 'tab'")
    return character


def byte_size(value: object) -> int:
    found = re.fullmatch(r"(\d+\.?\d*)\s*([kmgt]i?|)b?", text(value).lower())
    if not found or float(found[1]) * SIZE_UNITS[found[2]] < 1:
        raise ValueError("it must be a size such as 800KB, 1MB or 1.5GB")
    return int(float(found[1]) * SIZE_UNITS[found[2]])


def duration(value: object) -> float:
    """In seconds."""
    if not (found := re.fullmatch(r"(\d+\.?\d*)\s*([smh]?)", text(value))):
        raise ValueError("it must be a time such as 30, 30s or 5m")
    return float(found[1]) * SECONDS_IN[found[2]]


def named_values[T](parse: Callable[[object], T]) -> Callable[[object], dict[str, T]]:
    """A mapping, or one or more NAME=VALUE."""

    def parse_all(value: object) -> dict[str, T]:
        if isinstance(value, Mapping):
            return {text(name): parse(amount) for name, amount in value.items()}
        pairs = [pair.rpartition("=") for pair in texts(value)]
        if not all(name for name, _, _ in pairs):
            raise ValueError("it must have the form NAME=VALUE")
        return {name: parse(amount) for name, _, amount in pairs}

    return parse_all


def class_weight(value: object) -> str | dict[str, float]:
    if isinstance(value, Mapping):
        return named_values(positive)(value)
    if texts(value) == ("balanced",):
        return "balanced"
    after_each_number = r"(?<=\d),"  # a label may hold a comma too
    return named_values(positive)([pair for given in texts(value) for pair in re.split(after_each_number, given)])
