"""Choosing the classes of training data, and checking that they are plausible."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

from tfidf_cli.data.labels import LabelSummary
from tfidf_cli.data.labels.spellings import commonest_spellings
from tfidf_cli.errors import DataError, no_rows_error
from tfidf_cli.notes import note
from tfidf_cli.phrases import quoted_list
from tfidf_cli.settings.schema import MAX_CLASSES, DataSettings

# Labels look like ids if there are more than this many for each row. Among fewer rows, labels need not repeat.
ID_LIKE_CLASSES_PER_ROW, MIN_ROWS_TO_JUDGE = 0.8, 6
# Fractions look like scores if there are more than this many for each row, or many that are all small.
SCORE_LIKE_CLASSES_PER_ROW, MANY_SCORES, LARGEST_SCORE = 0.5, 20, 10
_is_decimal_number = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?").fullmatch

SPELLINGS_OF_GAPS = ("NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "\\N")
USUAL_SEPARATORS = (",", ";", "|", "#")
PARTS_OF_NAMES = (" ", "-", "_", ".", "/", "&")  # so one or two labels that they split into others prove nothing
MIN_LIST_LIKE_CLASSES = 3
_SIGNS = re.compile(r"[\W_]+")


def choose_classes(labels: LabelSummary, settings: DataSettings) -> list[str]:
    """The classes in order. `settings` say whether to merge spellings, and whether labels have been split."""
    if len(labels.counts) > MAX_CLASSES:
        raise DataError(
            f"The data has {len(labels.counts):,} different labels, and the limit is {MAX_CLASSES:,} classes. "
            "Check --label-column, or merge rare classes."
        )
    names = list(labels.counts) if settings.exact_labels else commonest_spellings(labels.counts)
    classes = sorted(names, key=int) if labels.type == "int" else sorted(names)
    check_class_count(classes, labels.multi_label)
    if gaps := [name for name in classes if name in SPELLINGS_OF_GAPS]:
        note(f"{quoted_list(gaps)} will be learnt like any other label. If it marks a missing one, empty those cells.")
    if not labels.multi_label:
        if settings.label_separator is None:
            _refuse_unsplit_lists(classes)
        _check_that_labels_recur(classes, labels)
    return classes


def check_class_count(classes: Sequence[str], multi_label: bool) -> None:
    if not classes:
        raise no_rows_error(labelled=True)
    if len(classes) == 1 and not multi_label:
        raise DataError(
            f"The data has only one class, {classes[0]!r}. A classifier needs two or more; check --label-column."
        )


def _check_that_labels_recur(classes: Sequence[str], labels: LabelSummary) -> None:
    if labels.rows < MIN_ROWS_TO_JUDGE:
        return
    if _look_like_scores(classes, labels.rows):
        kind = "continuous scores"
    elif len(classes) > ID_LIKE_CLASSES_PER_ROW * labels.rows:
        kind = "ids"
    else:
        return
    finding = f"The {labels.rows:,} rows have {len(classes):,} different labels, such as {quoted_list(classes[:2])}"
    if labels.is_guessed:
        raise DataError(
            f"{finding}, which look like {kind}. Name the labels with --label-column, even if they are these."
        )
    note(f"{finding}. Each becomes a class, so check that they are not {kind}.")


def _look_like_scores(classes: Sequence[str], rows: int) -> bool:
    if not all(map(_is_decimal_number, classes)):
        return False
    numbers = [float(name.replace(",", ".")) for name in classes]
    are_fractions = sum(not number.is_integer() for number in numbers) > len(numbers) / 2
    are_many_and_small = len(numbers) > MANY_SCORES and max(map(abs, numbers)) <= LARGEST_SCORE
    return are_fractions and (are_many_and_small or len(numbers) > SCORE_LIKE_CLASSES_PER_ROW * rows)


def _refuse_unsplit_lists(classes: Sequence[str]) -> None:
    """Refuse classes such as "a#b" beside "a" and "b", which would silently be learnt as classes of their own."""
    known = set(classes)
    candidates = Counter(signs.strip() or " " for name in classes for signs in _SIGNS.findall(name))
    for separator, _ in candidates.most_common(2 * len(USUAL_SEPARATORS)):
        joined = [name for name in classes if separator in name]
        lists = [name for name in joined if _is_list_of(known, name, separator)]
        are_several, are_most = len(lists) >= MIN_LIST_LIKE_CLASSES, 2 * len(lists) > len(joined)
        is_usual = separator in USUAL_SEPARATORS
        if (are_several and (are_most or is_usual)) or (are_most and separator not in PARTS_OF_NAMES):
            raise DataError(
                f"Labels such as {quoted_list(lists, 3)} look like lists of other labels. Pass --label-separator "
                f"'{separator}' to split them, or --label-separator '' to keep them whole."
            )


def _is_list_of(known: Collection[str], name: str, separator: str) -> bool:
    is_code_or_range = separator in (".", "-") and name[0].isdigit()  # such as 1.2 or 1-5
    parts = [part for piece in name.split(separator) if (part := piece.strip())]
    return len(parts) > 1 and all(part in known for part in parts) and not is_code_or_range
