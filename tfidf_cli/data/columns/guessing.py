"""Guessing which columns hold the text and the labels, by their names and by what their cells look like."""

from __future__ import annotations

from tfidf_cli.data.columns.finder import ColumnFinder
from tfidf_cli.data.columns.names import BOOKKEEPING_NAMES, LABEL_NAMES, PRODIGY_ANSWERS, TEXT_NAMES, TITLE_NAMES
from tfidf_cli.data.columns.profile import FEW_ROWS, ColumnProfile
from tfidf_cli.data.labels.parsing import are_indicators
from tfidf_cli.errors import DataError


def text_by_name(finder: ColumnFinder) -> list[int]:
    bodies = finder.free_columns_called(["text"]) or finder.free_columns_called(TEXT_NAMES)
    if len(bodies) > 1:
        raise _unclear_text_error(finder)
    text, profiles = sorted(bodies + finder.free_columns_called(TITLE_NAMES)[:1]), _free_profiles(finder)
    has_other_prose = any(p.is_prose and not p.values_recur and p.position not in text for p in profiles)
    body_holds_text = any(p.position in bodies and not p.is_numeric for p in profiles)
    if text and has_other_prose and not body_holds_text:  # only a title, or a usual name over numbers or gaps
        raise _unclear_text_error(finder)
    finder.taken.update(text)
    return text


def text_by_content(finder: ColumnFinder) -> list[int]:
    free = [position for position in range(finder.width) if position not in finder.taken]
    profiles = _free_profiles(finder)
    worded = [profile for profile in profiles if not profile.is_numeric and not profile.holds_dates]
    if profiles and not worded and finder.width > 1:
        raise finder.error("no column holds words, only numbers and dates", "Name the text with --text-column.")
    if len(free) == 1:
        return free
    prose = [profile for profile in worded if profile.is_prose]
    candidates = [profile for profile in prose if not profile.values_recur] or prose or worded
    are_title_and_body = bool(prose) and not any(finder.simple_names)
    if len(candidates) == 1 or are_title_and_body:
        return [profile.position for profile in candidates]
    raise _unclear_text_error(finder)


def guess_labels(finder: ColumnFinder, text_is_known: bool) -> list[int]:
    """The one column that could hold them, a column of 0 and 1 for each label, or none if that is not clear."""
    if by_name := finder.free_columns_called(["label", "labels"]) or finder.free_columns_called(LABEL_NAMES):
        return finder.take_if_only(by_name)
    candidates, indicators = _labels_by_content(finder, text_is_known), _indicator_columns(finder)
    if len(indicators) > 1 and set(candidates) <= set(indicators):
        finder.taken.update(indicators)
        return indicators
    return finder.take_if_only(candidates)


def refuse_rejected_labels(finder: ColumnFinder) -> None:
    """Prodigy's tasks, once saved as a table, have the labels that were rejected beside those that were accepted."""
    for position in finder.free_columns_called(["answer"]):
        answers = {row[position] for row in finder.table.sample}
        if answers <= set(PRODIGY_ANSWERS) and answers - {"accept"}:
            raise finder.error(
                "the column 'answer' rejects some of the labels",
                "Give Prodigy's own JSON Lines, or only the accepted rows. --label-column takes labels as they are.",
            )


def _labels_by_content(finder: ColumnFinder, text_is_known: bool) -> list[int]:
    profiles = _free_profiles(finder)
    if profiles and not text_is_known:
        profiles.remove(max(profiles, key=_likeness_to_text))
    profiles = [profile for profile in profiles if not profile.holds_dates]
    recurring = [profile for profile in profiles if profile.values_recur]
    few_and_short = [profile for profile in profiles if profile.filled <= FEW_ROWS and not profile.is_prose]
    return [profile.position for profile in recurring or few_and_short]


def _likeness_to_text(profile: ColumnProfile) -> tuple[bool, bool, float]:
    return not profile.is_numeric, not profile.values_recur, profile.mean_length


def _indicator_columns(finder: ColumnFinder) -> list[int]:
    cells = {position: {row[position] for row in finder.table.sample} for position in _free_columns(finder)}
    return [at for at, own in cells.items() if finder.table.names[at] and own - {""} and are_indicators(own)]


def _free_columns(finder: ColumnFinder) -> list[int]:
    """Those that have no role yet, and are not an annotation tool's own."""
    names = enumerate(finder.simple_names)
    return [position for position, name in names if position not in finder.taken and name not in BOOKKEEPING_NAMES]


def _free_profiles(finder: ColumnFinder) -> list[ColumnProfile]:
    """Of the free columns that are at least half filled."""
    profiles = [ColumnProfile.of(finder.table, position) for position in _free_columns(finder)]
    return [profile for profile in profiles if profile.filled >= max(len(finder.table.sample), 1) / 2]


def _unclear_text_error(finder: ColumnFinder) -> DataError:
    return finder.error("it is not clear which column has the text", "Name it with --text-column.")
