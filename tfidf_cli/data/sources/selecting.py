"""Choosing among paths by --exclude and --split."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Collection, Sequence

from tfidf_cli.errors import DataError
from tfidf_cli.notes import warn
from tfidf_cli.phrases import quoted_list

_SPLIT_NAME = re.compile(r"(?<![a-z])(train|test|validation|valid|val|dev|eval|unsupervised)(?:ing)?(?![a-z])")


def without_excluded(paths: Sequence[str], patterns: Sequence[str], where: str) -> list[str]:
    """A pattern may match a file or a folder, at any depth."""
    for pattern in patterns:
        name = fnmatch.translate(pattern.removeprefix("./").rstrip("/")).removesuffix(r"\Z").removesuffix(r"\z")
        matches = re.compile(rf"(?:^|/){name}(?:/|$)").search
        kept = [path for path in paths if not matches(path)]
        if len(kept) == len(paths):
            warn(f"--exclude {pattern} matches nothing in {where}.")
        paths = kept
    return list(paths)


def split_named_in(path: str) -> str | None:
    """Such as "train" for `data/train-00001.parquet`."""
    found = _SPLIT_NAME.findall(path.lower())
    return found[-1] if found else None


def choose_split(paths: Sequence[str], where: str, split: str | None) -> tuple[list[str], str | None]:
    """The paths of one split, and then the split if it is still to be chosen inside the only path."""
    start = _length_of_shared_folder(paths)  # a folder that holds them all is no split
    splits = {split_named_in(path[start:]) for path in paths} - {None}
    if split is None:
        if len(splits) > 1:
            raise several_splits_error(where, sorted(map(str, splits)))
        return list(paths), None
    has_the_name = re.compile(rf"(?<![a-z]){re.escape(split.lower())}(?:ing)?(?![a-z])").search
    if chosen := [path for path in paths if has_the_name(path[start:].lower())]:
        return chosen, None
    if len(paths) == 1 and not splits:
        return list(paths), split
    raise no_such_split_error(where, split, sorted(map(str, splits)))


def _length_of_shared_folder(paths: Sequence[str]) -> int:
    folder = paths[0][: paths[0].rfind("/") + 1] if paths else ""
    while not all(path.startswith(folder) for path in paths):
        folder = folder[: folder.rfind("/", 0, -1) + 1]
    return len(folder)


def several_splits_error(where: str, names: Sequence[str], other_way: str = "") -> DataError:
    """`other_way` to choose is a template for the split's name."""
    example = "train" if "train" in names else names[0]
    return DataError(
        f"{where} holds several splits: {quoted_list(names)}. Choose one, as with --split {example} or by writing "
        f"{other_way.format(example) or f'{where}:{example}'}."
    )


def no_such_split_error(where: str, split: str, names: Collection[str] = ()) -> DataError:
    advice = f"It has {quoted_list(names)}." if names else "It has none, so leave out --split."
    return DataError(f"{where} has no split {split!r}. {advice}")
