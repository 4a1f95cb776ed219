"""Choosing among paths by --exclude and --split."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Collection, Mapping, Sequence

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


def choose_split(paths: Sequence[str], where: str, split: str | None) -> list[str]:
    """The paths of one split. A lone path that names none is kept, as the split may be inside that file."""
    start = _length_of_shared_folder(paths)  # a folder that holds them all is no split
    split_of_path = {path: split_named_in(path[start:]) for path in paths}
    splits = sorted(set(filter(None, split_of_path.values())))
    if split is None:
        if len(splits) > 1:
            raise several_splits_error(where, splits)
        return list(paths)
    if usual_name := _SPLIT_NAME.fullmatch(split.lower()):
        chosen = [path for path in paths if split_of_path[path] == usual_name[1]]
    else:
        chosen = [path for path in paths if _has_word(path[start:], split)]
    if not chosen and (len(paths) > 1 or splits):
        raise no_such_split_error(where, split, splits)
    return chosen or list(paths)


def split_inside(path: str, split: str | None) -> str | None:
    """The split that is still to be chosen inside a file, unless its path has chosen it."""
    return None if split and _has_word(path, split) else split


def pick_split[T](splits: Mapping[str, T], split: str | None, where: str, other_way: str = "") -> T:
    """From named splits. See `several_splits_error`."""
    if split is None and len(splits) > 1:
        raise several_splits_error(where, list(splits), other_way)
    if split is not None and split not in splits:
        raise no_such_split_error(where, split, splits)
    return splits[split or next(iter(splits))]


def _has_word(path: str, word: str) -> bool:
    return bool(re.search(rf"(?<![a-z]){re.escape(word.lower())}(ing)?(?![a-z])", path.lower()))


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
