"""What the files in a folder amount to: parts of one table, or documents with a subfolder for each class."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

from tfidf_cli.data.sources import Documents, Folder, Source
from tfidf_cli.data.sources.archives import Archive
from tfidf_cli.data.sources.paths import TABLE_EXTENSIONS, without_compression
from tfidf_cli.data.sources.selecting import choose_split, split_named_in, without_excluded
from tfidf_cli.data.table import MAX_DOCUMENT_BYTES
from tfidf_cli.errors import DataError
from tfidf_cli.notes import note
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.settings.schema import DataSettings

_is_part = re.compile(r"(^|/)part-[^/]*$").search  # as Spark and Hadoop name them, with any extension or none
_is_hidden = re.compile(r"(^|/)(\.|~\$|__macosx/|thumbs\.db$|desktop\.ini$)|\.npz$", re.IGNORECASE).search
_is_bookkeeping = re.compile(r"(^|/)(_[^/=]*(/|$)|dataset_(infos?|dict)\.json$)").search  # such as _SUCCESS
_TABLE_FORMAT = re.compile(r"(?:^|/)(_delta_log/|\.hoodie|metadata/[^/]*\.metadata\.json$)", re.MULTILINE)
TABLE_FORMATS = {"_": "Delta Lake", ".": "Hudi", "m": "Iceberg"}  # by the first character of that match
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
MAX_SPLITS = 3  # train, validation and test


def sources_in(folder: Folder, split: str | None, settings: DataSettings) -> list[Source]:
    listed = folder.list_files()
    _refuse_versioned_table(folder, listed)
    visible = without_excluded([path for path in listed if not _is_hidden(path)], settings.exclude, folder.name)
    paths = sorted(visible, key=lambda path: path.split("/"))
    if settings.label_from_name or (isinstance(folder, Archive) and len(paths) == 1):
        return _data_files(folder, paths, split)
    if states := [
        path for path in paths if path.endswith("state.json") and _beside(path, "dataset_info.json") in paths
    ]:
        return _saved_by_datasets(folder, states, split)
    is_from_spark = any(path.endswith("_SUCCESS") for path in paths)
    data_files = [path for path in paths if _is_data_file(path) or (is_from_spark and _is_part(path))]
    if not (data_files := [path for path in data_files if not _is_bookkeeping(path)]):
        return [_documents(folder, paths, split)]
    chosen, split = choose_split(data_files, folder.name, split)
    not_chosen = set(data_files).difference(chosen)
    _check_nothing_is_lost(folder, chosen, [p for p in paths if p not in not_chosen and not _is_bookkeeping(p)])
    return [replace(folder.file(path), split=split, partitions=_partitions(path)) for path in chosen]


def _is_data_file(path: str) -> bool:
    return without_compression(path).lower().endswith(TABLE_EXTENSIONS)


def _refuse_versioned_table(folder: Folder, paths: Sequence[str]) -> None:
    if found := _TABLE_FORMAT.search("\n".join(paths)):
        raise DataError(
            f"{folder.name} holds a {TABLE_FORMATS[found[1][0]]} table, whose files still have deleted and replaced "
            "rows. Export its current rows as Parquet, and give that."
        )


def _beside(path: str, name: str) -> str:
    return path[: path.rfind("/") + 1] + name


def _data_files(folder: Folder, paths: Sequence[str], split: str | None) -> list[Source]:
    chosen, split = choose_split(paths, folder.name, split)
    return [replace(folder.file(path), split=split) for path in chosen]


def _saved_by_datasets(folder: Folder, states: Sequence[str], split: str | None) -> list[Source]:
    chosen, unused_split = choose_split(states, folder.name, split)
    if len(chosen) > 1:
        raise DataError(f"{folder.name} holds several splits: {quoted_list(chosen)}. Give the folder of one.")
    try:
        (content,) = folder.read(chosen, MAX_DOCUMENT_BYTES)
        paths = [_beside(chosen[0], entry["filename"]) for entry in json.loads(content)["_data_files"]]
    except (ValueError, LookupError, TypeError):
        raise DataError(f"{folder.file(chosen[0]).name} is damaged. Save the data set again.") from None
    return [replace(folder.file(path), split=unused_split) for path in paths]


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
                "Name the files to read, or leave some out with --exclude."
            )
    if left_out := [path for path in paths if path not in are_read]:
        note(f"{folder.name}: read {plural(len(data_files), 'data file')}, and left out {quoted_list(left_out, 3)}.")


def _documents(folder: Folder, paths: list[str], split: str | None) -> Documents:
    root = ""  # the part of each path before its class
    if isinstance(folder, Archive) and len({path.partition("/")[0] for path in paths}) == 1:
        root = paths[0].partition("/")[0] + "/"  # archives usually wrap their content in one folder
    subfolders = _subfolders(paths, root)
    splits = list(filter(None, map(split_named_in, subfolders)))
    are_splits = len(splits) > 1 and "train" in "".join(splits) and len(subfolders) <= max(MAX_SPLITS, len(splits))
    if split or are_splits:
        chosen, unused_split = choose_split(subfolders, folder.name, split)
        if unused_split or len(chosen) > 1:
            raise DataError(f"{folder.name} has no single folder for the split {split!r}. Give that folder itself.")
        root += chosen[0] + "/"
        paths = [path for path in paths if path.startswith(root)]
    if not (in_subfolders := [path for path in paths if "/" in path[len(root) :]]):
        return Documents(folder, paths, labels=None, left_out=0)
    labels = [path[len(root) :].partition("/")[0] for path in in_subfolders]
    return Documents(folder, in_subfolders, labels, left_out=len(paths) - len(in_subfolders))


def _subfolders(paths: Sequence[str], root: str) -> list[str]:
    return sorted({name for path in paths for name, slash, _ in [path[len(root) :].partition("/")] if slash})
