"""One label in several spellings: `Sports`, `sports` and `Sports.`, or `1` and `1.0`."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tfidf_cli.notes import note
from tfidf_cli.phrases import quoted_list

_is_whole_number = re.compile(r"-?\d+(\.0)?").fullmatch


def _key(name: str) -> str:
    """Equal for the spellings of one label. Other signs and digits matter, as in `C#` and `78.10`."""
    key = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return key.removesuffix(".0") if _is_whole_number(key) else key.rstrip(".") or key


def _by_key(names: Iterable[str]) -> dict[str, list[str]]:
    spellings = defaultdict(list)
    for name in names:
        spellings[_key(name)].append(name)
    return spellings


def commonest_spellings(counts: Mapping[str, int]) -> list[str]:
    """One name for each label, given the number of rows with each spelling. A note says what was merged."""
    groups = _by_key(sorted(counts, key=lambda name: (-counts[name], name))).values()
    if merged := [name for spellings in groups if len(spellings) > 1 for name in spellings]:
        note(
            f"Labels that differ only in spelling were merged into the commonest: {quoted_list(merged)}. "
            "--exact-labels keeps them apart."
        )
    names = [spellings[0] for spellings in groups]
    if all(map(_is_whole_number, names)):  # pandas writes integers as floats once their column has a gap
        return [name.removesuffix(".0") for name in names]
    return names


def matching_classes(names: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """For each name that is not a class but a spelling of exactly one, that class."""
    if not classes or not (others := set(names).difference(classes)):
        return {}
    spellings = _by_key(classes)
    return {name: found[0] for name in others if len(found := spellings.get(_key(name), [])) == 1}
