"""Noticing an unused column that held-out rows should perhaps be split by."""

from __future__ import annotations

import re
import shlex

from tfidf_cli.data.columns.finder import ColumnFinder
from tfidf_cli.data.columns.names import is_prose
from tfidf_cli.data.columns.profile import ColumnProfile

GROUP_WORDS = (
    *("customer", "client", "user", "account", "author", "sender", "patient", "speaker", "member", "company"),
    *("thread", "conversation", "session", "dialog", "group"),
)
MIN_GROUPS = 20  # a column of another name with fewer values is more likely a category
_is_code = re.compile(r"[^\W\d]*[-_#]?\d+|[0-9a-f-]{8,}|\S+@\S+").fullmatch  # such as C-1041, a UUID or an address


def group_hint(finder: ColumnFinder, used: set[int | None]) -> str:
    """A note that names the first such column, or "" if there is none."""
    for position in range(finder.width):
        if position not in used and _looks_like_groups(finder, position):
            return (
                f"{finder.source}: values of {finder.describe(position)} repeat. If new text will come from new ones, "
                f"pass --group-column {shlex.quote(finder.reference(position))}, or held-out scores may be too high."
            )
    return ""


def _looks_like_groups(finder: ColumnFinder, position: int) -> bool:
    profile, name = ColumnProfile.of(finder.table, position), finder.simple_names[position]
    cells = [cell for row in finder.table.sample if (cell := row[position].strip())]
    if not 1 < profile.distinct < profile.filled or is_prose(cells[0]) or profile.holds_dates:
        return False
    if any(word in name for word in GROUP_WORDS):
        return True
    holds_codes = all(map(_is_code, cells)) and (name.endswith("id") or not profile.is_numeric)
    return holds_codes and profile.values_recur and profile.distinct >= MIN_GROUPS
