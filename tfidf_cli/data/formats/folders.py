"""Folders: of documents, one subfolder for each class; of data files; or saved by `datasets`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tfidf_cli.data.stream import COMPRESSIONS, decode_utf8
from tfidf_cli.data.table import DOCUMENT_TOO_LONG, MAX_DOCUMENT_BYTES, Table, chunks_of_rows
from tfidf_cli.errors import DataError
from tfidf_cli.phrases import plural, quoted_list

DATA_FILE = re.compile(r".*\.(csv|tsv|jsonl|ndjson|parquet|arrow|feather|xlsx)(\.(gz|bz2|xz|zst))?", re.IGNORECASE)
SPLIT_NAME = re.compile(r"(?:^|[\W_])(train|test)(?:$|[\W_])", re.IGNORECASE)
MAX_SPLITS = 3  # train, validation and test
SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def data_files(folder: str) -> list[str]:
    """The data files that a folder stands for; none if it holds documents."""
    root = Path(folder)
    entries = _visible(root)
    if (root / "state.json").exists() and (root / "dataset_info.json").exists():
        return _files_saved_by_datasets(root)
    files = [entry for entry in entries if entry.is_file() and DATA_FILE.fullmatch(entry.name)]
    if files and sum(entry.is_dir() for entry in entries) > 1:
        raise DataError(f"{folder} holds both folders and {files[0].name}. Name the data files, or move them out.")
    candidates = files or [entry for entry in entries if entry.is_dir()]
    splits = {found[1].lower() for entry in candidates if (found := SPLIT_NAME.search(entry.name))}
    may_be_classes = not files and len(candidates) > MAX_SPLITS  # "train" and "test" can be classes among others
    if (len(splits) > 1 and not may_be_classes) or (root / "dataset_dict.json").exists():
        raise DataError(
            f"{folder} holds several splits ({quoted_list(entry.name for entry in candidates)}). Name one of them."
        )
    return list(map(str, files))


def _files_saved_by_datasets(root: Path) -> list[str]:
    try:
        state = json.loads((root / "state.json").read_bytes())
        return [str(root / entry["filename"]) for entry in state["_data_files"]]
    except (ValueError, LookupError, TypeError):
        raise DataError(f"{root / 'state.json'} is damaged. Save the data set again.") from None


def read_documents(folder: str, encoding: str) -> Table:
    """Each file is a document, and its path is its id."""
    root = Path(folder)
    entries = _visible(root)
    classes = [entry for entry in entries if entry.is_dir()]
    files = (file for entry in classes or entries for file in _files_in(entry))
    rows = ([_read(file, encoding), _relative(file, root), _relative(file, root).partition("/")[0]] for file in files)
    description = "a folder for each class" if classes else "one document in each file"
    if classes and len(entries) > len(classes):
        description += f", leaving out {plural(len(entries) - len(classes), 'file')} beside the folders"
    return Table(
        ["text", "id", "label"] if classes else ["text", "id"],
        [],
        chunks_of_rows(rows),
        description,
        has_fixed_columns=True,
    )


def _visible(folder: Path) -> list[Path]:
    return [folder / name for name in sorted(os.listdir(folder)) if name[0] != "." and name.lower() not in SYSTEM_FILES]


def _files_in(entry: Path) -> Iterator[Path]:
    if entry.is_dir():
        for inner in _visible(entry):
            yield from _files_in(inner)
    else:
        yield entry


def _relative(file: Path, root: Path) -> str:
    return "/".join(file.parts[len(root.parts) :])


def _read(file: Path, encoding: str) -> str:
    if file.stat().st_size > MAX_DOCUMENT_BYTES:
        raise DataError(f"{file}: {DOCUMENT_TOO_LONG}. Move it out of the folder.")
    if DATA_FILE.fullmatch(file.name):
        raise DataError(f"{file} is a data file, not one document. Name such files themselves, or their own folder.")
    data = file.read_bytes()
    if data.startswith(tuple(COMPRESSIONS)):
        raise DataError(f"{file} is compressed. Unpack the documents in the folder.")
    try:
        return (decode_utf8(data, str(file)) if encoding == "utf-8" else data.decode(encoding)).removeprefix("\ufeff")
    except UnicodeError:
        raise DataError(f"{file} is not {encoding} text. Check --encoding.") from None
