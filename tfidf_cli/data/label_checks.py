"""Checking that the labels of training data are plausible as classes."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from tfidf_cli.errors import DataError, no_rows_error
from tfidf_cli.notes import warn
from tfidf_cli.phrases import quoted_list

# Labels look like ids if there are more than this many, and more than this many for each row.
MANY_CLASSES, ID_LIKE_CLASSES_PER_ROW = 1000, 0.8
USUAL_SEPARATORS = ",;|"
MIN_LIST_LIKE_CLASSES = 3  # fewer could be real names that happen to hold a comma


def check_classes(classes: Sequence[str], rows: int, multi_label: bool) -> None:
    if not rows or not classes:
        raise no_rows_error(labelled=True)
    if len(classes) == 1 and not multi_label:
        raise DataError(
            f"The data has only one class, {classes[0]!r}. A classifier needs two or more; check --label-column."
        )
    if len(classes) > max(ID_LIKE_CLASSES_PER_ROW * rows, MANY_CLASSES) and not multi_label:
        raise DataError(
            f"The {rows:,} rows have {len(classes):,} different labels, which look like ids. Check --label-column."
        )
    spellings = defaultdict(list)
    for name in classes:
        spellings[unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").rstrip(".")].append(name)
    if similar := [name for names in spellings.values() if len(names) > 1 for name in names]:
        warn(f"Labels that differ only in case or spelling stay separate classes: {quoted_list(similar)}.")


def check_not_unsplit_lists(classes: Sequence[str]) -> None:
    """Refuse classes such as "a,b" beside "a" and "b", which would silently be learnt as classes of their own."""
    known = set(classes)
    for separator in USUAL_SEPARATORS:
        split = re.compile(rf"\s*{re.escape(separator)}\s*").split
        lists = [name for name in classes if separator in name and known.issuperset(split(name))]
        if len(lists) >= MIN_LIST_LIKE_CLASSES:
            raise DataError(
                f"Labels such as {quoted_list(lists, 3)} look like lists of other labels. Pass --label-separator "
                f"'{separator}' to split them, or --label-separator '' to keep them whole."
            )
