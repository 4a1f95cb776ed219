"""What the files in a folder amount to: parts of one table, or documents with a subfolder for each class."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from urllib.parse import unquote

from tfidf_cli.data.sources import Documents, File, Folder, Source
from tfidf_cli.data.sources.archives import Archive
from tfidf_cli.data.sources.paths import COMPRESSED_EXTENSIONS, TABLE_EXTENSIONS
from tfidf_cli.data.sources.selecting import choose_split, split_inside, split_named_in, without_excluded
from tfidf_cli.data.table import MAX_DOCUMENT_BYTES
from tfidf_cli.errors import DataError
from tfidf_cli.notes import note
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.settings.schema import DataSettings

# Marks in a path; see `_marked`
DATA_MARKS = [f"{own}{packed}\n" for own in TABLE_EXTENSIONS for packed in ("", *COMPRESSED_EXTENSIONS)]
HIDDEN_MARKS = ("/.", "/~$", "/__macosx/", "/thumbs.db\n", "/desktop.ini\n", ".npz\n")
VERSIONED_TABLES = {"/_delta_log/": "Delta Lake", "/.hoodie": "Hudi", ".metadata.json\n": "Iceberg"}
_is_part = re.compile(r"(^|/)part-[^/]*$").search  # as Spark and Hadoop name them, with any extension or none
_is_bookkeeping = re.compile(r"(^|/)(_[^/=.]*(/|$)|dataset_(infos?|dict)\.json$)").search  # such as _SUCCESS
_is_about_the_data = re.compile(r"(^|/)(readme|licen[cs]e)[^/]*$", re.IGNORECASE).search
_is_split_folder = re.compile(r"(.*[-_ ])?(train|test|validation|valid|val|dev)", re.IGNORECASE).fullmatch
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
MAX_SPLITS = 3  # train, validation and test


def sources_in(folder: Folder, split: str | None, settings: DataSettings) -> list[Source]:
    listed = folder.list_files()
    _refuse_versioned_table(folder, listed)
    hidden = set(_marked(listed, HIDDEN_MARKS))
    paths = without_excluded([path for path in listed if path not in hidden], settings.exclude, folder.name)
    paths.sort(key=lambda path: path.replace("/", "\0"))  # so that a folder's files stay together
    if settings.label_from_name:
        return _file_for_each_class(folder, paths, split)
    if isinstance(folder, Archive) and len(paths) == 1:
        return [_data_file(folder, paths[0], split)]
    if states := [path for path in _marked(paths, ["/state.json\n"]) if _beside(path, "dataset_info.json") in paths]:
        return _saved_by_datasets(folder, states, split)
    data_files = _marked(paths, DATA_MARKS)
    if _marked(paths, ["/_success\n"]):
        data_files = list(dict.fromkeys([*data_files, *filter(_is_part, paths)]))
    if not (data_files := [path for path in data_files if not _is_bookkeeping(path)]):
        return [_documents(folder, paths, split)]
    chosen = choose_split(data_files, folder.name, split)
    not_chosen = set(data_files).difference(chosen)
    _check_nothing_is_lost(folder, chosen, [p for p in paths if p not in not_chosen and not _is_bookkeeping(p)])
    return [_data_file(folder, path, split) for path in chosen]


def _marked(paths: Sequence[str], marks: Collection[str]) -> list[str]:
    """The paths that hold a mark, when written in lower case between "/" and a line feed.

    Testing each path would take as long as reading its file, so one search first shows whether any has a mark.
    """
    has_mark = re.compile("|".join(map(re.escape, marks))).search
    if not has_mark("/" + "\n/".join(paths).lower() + "\n"):
        return []
    return [path for path in paths if has_mark(f"/{path.lower()}\n")]


def _refuse_versioned_table(folder: Folder, paths: Sequence[str]) -> None:
    if own_files := _marked(paths, VERSIONED_TABLES):
        kind = next(kind for mark, kind in VERSIONED_TABLES.items() if _marked(own_files, [mark]))
        raise DataError(
            f"{folder.name} holds a table in the {kind} format, whose files still have deleted and replaced rows. "
            "Export its current rows as Parquet, and give that."
        )


def _beside(path: str, name: str) -> str:
    return path[: path.rfind("/") + 1] + name


def _data_file(folder: Folder, path: str, split: str | None) -> File:
    return replace(folder.file(path), split=split_inside(path, split), partitions=_partitions(path))


def _file_for_each_class(folder: Folder, paths: Sequence[str], split: str | None) -> list[Source]:
    """A class may be called "test", so names count as splits only if one is "train"."""
    chosen = [path for path in paths if not _is_about_the_data(path)]
    if split or "train" in map(split_named_in, chosen):
        chosen = choose_split(chosen, folder.name, split)
    if len({path.rpartition("/")[0] for path in chosen}) > 1:
        raise DataError(f"{folder.name} has subfolders. If they are the classes, leave out --label-from-name.")
    _note_left_out(folder, len(chosen), list(filter(_is_about_the_data, paths)))
    return [_data_file(folder, path, split) for path in chosen]


def _saved_by_datasets(folder: Folder, states: Sequence[str], split: str | None) -> list[Source]:
    chosen = choose_split(states, folder.name, split)
    if len(chosen) > 1:
        raise DataError(f"{folder.name} holds several splits: {quoted_list(chosen)}. Give the folder of one.")
    try:
        (content,) = folder.read(chosen, MAX_DOCUMENT_BYTES)
        paths = [_beside(chosen[0], entry["filename"]) for entry in json.loads(content)["_data_files"]]
    except ValueError, LookupError, TypeError:
        raise DataError(f"{folder.file(chosen[0]).name} is damaged. Save the data set again.") from None
    return [_data_file(folder, path, split) for path in paths]


def _partitions(path: str) -> dict[str, str]:
    """The columns in a path such as `year=2024/label=spam/part-0.parquet`."""
    pairs = (part.partition("=") for part in path.split("/")[:-1] if "=" in part)
    return {unquote(name): "" if value == HIVE_NULL else unquote(value) for name, _, value in pairs}


def _check_nothing_is_lost(folder: Folder, data_files: Sequence[str], paths: Sequence[str]) -> None:
    """Data files must share one folder, but for partitions. Others, such as a README, may lie there or above."""

    def place(path: str) -> str:
        return "".join(f"{part}/" for part in path.split("/")[:-1] if "=" not in part)

    home, are_read = place(data_files[0]), set(data_files)
    for path in paths:
        if not home.startswith(place(path)) or (path in are_read and place(path) != home):
            raise DataError(
                f"{folder.name} holds both {data_files[0]} and {path}, which do not look like parts of one table. "
                f"Name the files to read, or leave some out, as with --exclude {shlex.quote(data_files[0])}."
            )
    _note_left_out(folder, len(data_files), [path for path in paths if path not in are_read])


def _note_left_out(folder: Folder, files_read: int, left_out: Sequence[str]) -> None:
    if left_out:
        note(f"{folder.name}: read {plural(files_read, 'data file')}, and left out {quoted_list(left_out, 3)}.")


def _documents(folder: Folder, paths: list[str], split: str | None) -> Documents:
    root = ""  # the part of each path before its class
    if isinstance(folder, Archive) and len({path.partition("/")[0] for path in paths}) == 1:
        root = paths[0].partition("/")[0] + "/"  # archives usually wrap their content in one folder
    classes = _subfolder_of_each(paths, root)
    subfolders = sorted(set(classes) - {""})
    splits = [split_named_in(name) for name in subfolders if _is_split_folder(name) or name in ("training", "testing")]
    are_splits = len(splits) > 1 and "train" in splits and len(subfolders) <= max(MAX_SPLITS, len(splits))
    if split or are_splits:
        chosen = choose_split(subfolders, folder.name, split)
        if len(chosen) != 1 or split_inside(chosen[0], split):
            raise DataError(f"{folder.name} has no single folder for the split {split!r}. Give that folder itself.")
        root += chosen[0] + "/"
        paths = [path for path in paths if path.startswith(root)]
        classes = _subfolder_of_each(paths, root)
    if not any(classes):
        return Documents(folder, paths, labels=None, left_out=0)
    return Documents(folder, list(compress(paths, classes)), list(filter(None, classes)), left_out=classes.count(""))


def _subfolder_of_each(paths: Sequence[str], root: str) -> list[str]:
    """The first folder after `root`, or "" for a file that lies in `root` itself."""
    start = len(root)
    return [path[start:end] if (end := path.find("/", start)) > 0 else "" for path in paths]
