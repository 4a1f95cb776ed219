"""Small pieces of English that messages are built from."""

from collections.abc import Iterable

LONGEST_QUOTED_NAME = 60


def plural(count: int, noun: str) -> str:
    """For example "1 row", "2,000 rows" or "3 classes"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}{'es' if noun.endswith('s') else 's'}"


def quoted_list(names: Iterable[object], limit: int = 12) -> str:
    """The names in quotes. Those past the limit are only counted."""
    quoted = [repr(str(name)[:LONGEST_QUOTED_NAME]) for name in names]
    shown = ", ".join(quoted[:limit])
    return f"{shown} and {len(quoted) - limit:,} more" if len(quoted) > limit else shown


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to an unknown one, or else lists them all."""
    from difflib import get_close_matches

    choices = list(valid)
    longer = [choice for choice in choices if choice.startswith(f"{name}_")]
    nearest = longer or get_close_matches(name, choices, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {quoted_list(choices, limit=30)}."
