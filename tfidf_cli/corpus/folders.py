"""Folders: of documents, one subfolder for each class; of data files; or saved by `datasets`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tfidf_cli.corpus.stream import COMPRESSIONS, decode
from tfidf_cli.corpus.table import LONGEST_DOCUMENT, TOO_LONG, Table, pieces_of_rows
from tfidf_cli.errors import DataError, listing
from tfidf_cli.notes import plural

DATA_FILE = re.compile(r".*\.(csv|tsv|jsonl|ndjson|parquet|arrow|feather|xlsx)(\.(gz|bz2|xz|zst))?", re.IGNORECASE)
SPLIT_NAME = re.compile(r"(?:^|[\W_])(train|test)(?:$|[\W_])", re.IGNORECASE)
CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def data_files(folder: str) -> list[str]:
    """The data files that a folder stands for; none if it holds documents."""
    root = Path(folder)
    entries = _visible(root)
    if (root / "state.json").exists() and (root / "dataset_info.json").exists():
        try:
            return [
                str(root / each["filename"]) for each in json.loads((root / "state.json").read_bytes())["_data_files"]
            ]
        except (ValueError, LookupError, TypeError):
            raise DataError(f"{root / 'state.json'} is damaged. Save the data set again.") from None
    files = [entry for entry in entries if entry.is_file() and DATA_FILE.fullmatch(entry.name)]
    if files and sum(entry.is_dir() for entry in entries) > 1:
        raise DataError(f"{folder} holds both folders and {files[0].name}. Name the data files, or move them out.")
    candidates = files or [entry for entry in entries if entry.is_dir()]
    splits = {found[1].lower() for entry in candidates if (found := SPLIT_NAME.search(entry.name))}
    # Classes may be called "train" and "test" too, but then there are others beside them.
    if (len(splits) > 1 and (files or len(candidates) <= 3)) or (root / "dataset_dict.json").exists():
        raise DataError(
            f"{folder} holds several splits ({listing(each.name for each in candidates)}). Name one of them."
        )
    return list(map(str, files))


def read_documents(folder: str, encoding: str) -> Table:
    """Each file is a document, and its path is its id."""
    root = Path(folder)
    entries = _visible(root)
    classes = [entry for entry in entries if entry.is_dir()]
    files = (file for entry in classes or entries for file in _files_in(entry))
    rows = ([_read(file, encoding), _relative(file, root), _relative(file, root).partition("/")[0]] for file in files)
    form = "a folder for each class" if classes else "one document in each file"
    if classes and len(entries) > len(classes):
        form += f", leaving out {plural(len(entries) - len(classes), 'file')} beside the folders"
    return Table(["text", "id", "label"] if classes else ["text", "id"], [], pieces_of_rows(rows), form, plain=True)


def _visible(folder: Path) -> list[Path]:
    return [folder / name for name in sorted(os.listdir(folder)) if name[0] != "." and name.lower() not in CLUTTER]


def _files_in(entry: Path) -> Iterator[Path]:
    if entry.is_dir():
        for inner in _visible(entry):
            yield from _files_in(inner)
    else:
        yield entry


def _relative(file: Path, root: Path) -> str:
    return "/".join(file.parts[len(root.parts) :])


def _read(file: Path, encoding: str) -> str:
    if file.stat().st_size > LONGEST_DOCUMENT:
        raise DataError(f"{file}: {TOO_LONG}. Move it out of the folder.")
    if DATA_FILE.fullmatch(file.name):
        raise DataError(f"{file} is a data file, not one document. Name such files themselves, or their own folder.")
    data = file.read_bytes()
    if data.startswith(tuple(COMPRESSIONS)):
        raise DataError(f"{file} is compressed. Unpack the documents in the folder.")
    try:
        return (decode(data, str(file)) if encoding == "utf-8" else data.decode(encoding)).removeprefix("\ufeff")
    except UnicodeError:
        raise DataError(f"{file} is not {encoding} text. Check --encoding.") from None
