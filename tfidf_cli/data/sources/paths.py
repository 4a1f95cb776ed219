"""How a data argument is written."""

from __future__ import annotations

import os
import re

from tfidf_cli.files import is_url, is_web_address, plain_path

TABLE_EXTENSIONS = (
    ".csv",
    ".tsv",
    ".tab",
    ".jsonl",
    ".ndjson",
    ".json",
    ".parquet",
    ".arrow",
    ".feather",
    ".xlsx",
    ".xls",
    ".fasttext",
)
ARCHIVE_EXTENSIONS = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
COMPRESSED_EXTENSIONS = (".gz", ".bz2", ".xz", ".zst", ".zstd")
DATA_EXTENSIONS = (*TABLE_EXTENSIONS, *ARCHIVE_EXTENSIONS, *COMPRESSED_EXTENSIONS, ".txt")


def is_on_hub(argument: str) -> bool:
    return argument.startswith("hf:") and not is_url(argument)


def without_query(path: str) -> str:
    return path.partition("?")[0] if is_web_address(path) else path


def is_glob(path: str) -> bool:
    return "*" in without_query(path) and not os.path.exists(path)


def is_archive(path: str) -> bool:
    return without_query(path).lower().endswith(ARCHIVE_EXTENSIONS) and "::" not in path and not os.path.isdir(path)


def without_compression(path: str) -> str:
    return path.rpartition(".")[0] if path.lower().endswith(COMPRESSED_EXTENSIONS) else path


def path_and_split(argument: str) -> tuple[str, str | None]:
    """`PATH:SPLIT` as its two parts. Any other argument has no split."""
    argument = plain_path(argument if "::" in argument else re.sub(r"^(zip|tar)://", "", argument))
    found = re.fullmatch(r"(.+):([\w-]+)", argument)
    if not found or os.path.exists(argument):
        return argument, None
    is_remote_path = "/" in found[1].partition("://")[2] and "?" not in argument  # so not a port or part of a query
    is_path = os.path.exists(found[1]) or is_glob(found[1]) or is_remote_path
    return (found[1], found[2]) if is_path else (argument, None)


def looks_like_sentence(argument: str) -> bool:
    """Whether it is no path, and does not look like a mistyped one."""
    if os.path.exists(path_and_split(argument)[0]) or is_on_hub(argument) or is_url(argument) or "/*" in argument:
        return False
    extension = os.path.splitext(argument)[1][1:]
    looks_like_path = extension.isalnum() or os.path.isdir(os.path.dirname(argument))
    return (" " in argument or not argument.isascii()) and not looks_like_path
