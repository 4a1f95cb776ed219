"""Finding a column of a table: by position, by name, or by what its cells look like."""

from __future__ import annotations

from collections.abc import Sequence

from tfidf_cli.data.columns.names import TEXT_NAMES, TITLE_NAMES, simplified
from tfidf_cli.data.columns.profile import FEW_ROWS, ColumnProfile
from tfidf_cli.data.table import Table
from tfidf_cli.errors import DataError

MAX_LISTED_COLUMNS, MAX_QUOTED_CHARACTERS = 30, 30


class ColumnFinder:
    """Positions count from 0 here, and from 1 for users. A column that has a role is `taken`, and gets no other."""

    def __init__(self, table: Table, source: str) -> None:
        self.table, self.source = table, source
        self.simple_names = [simplified(name) for name in table.names]
        self.width = len(table.names)
        self.taken: set[int] = set()

    # By what the user said

    def has(self, reference: str) -> bool:
        """Whether a name or position refers to a column. A position does not, in a table of one column."""
        return bool(self._called(reference)) or (
            reference.isdecimal() and self.width > 1 and int(reference) <= self.width
        )

    def locate(self, reference: str, flag: str) -> int:
        if reference.isdecimal() and 1 <= int(reference) <= self.width:
            return int(reference) - 1
        found = self._called(reference)
        if len(found) != 1:
            problem = f"{'several columns are' if found else 'no column is'} called {reference!r}"
            raise self.error(problem, f"Give {flag} one of their names or positions.")
        return found[0]

    def locate_if_given(self, reference: str | None, flag: str) -> int | None:
        return None if reference is None else self.locate(reference, flag)

    def locate_remembered(self, references: Sequence[str]) -> list[int]:
        """The columns that training used, or none if this table lacks them. Positions apply only without a header."""
        if all(reference.isdecimal() for reference in references):
            positions = [int(reference) - 1 for reference in references]
            return positions if not any(self.simple_names) and all(at < self.width for at in positions) else []
        found = [self._called(reference) for reference in references]
        if any(found) and not all(found):
            raise self.error(
                f"training joined the columns {', '.join(references)}", "Name the text with --text-column."
            )
        return [positions[0] for positions in found if positions]

    def _called(self, name: str) -> list[int]:
        exact = [position for position, own in enumerate(self.table.names) if own == name]
        return exact or [position for position, own in enumerate(self.simple_names) if own and own == simplified(name)]

    # By guessing

    def free_columns_called(self, names: Sequence[str]) -> list[int]:
        return [at for at, name in enumerate(self.simple_names) if name in names and at not in self.taken]

    def take_if_only(self, candidates: list[int]) -> int | None:
        if len(candidates) != 1:
            return None
        self.taken.add(candidates[0])
        return candidates[0]

    def text_by_name(self) -> list[int]:
        bodies = self.free_columns_called(["text"]) or self.free_columns_called(TEXT_NAMES)
        if len(bodies) > 1:
            raise self.unclear_text_error()
        text, profiles = sorted(bodies + self.free_columns_called(TITLE_NAMES)[:1]), self._free_profiles()
        has_other_prose = any(p.is_prose and not p.values_recur and p.position not in text for p in profiles)
        body_holds_text = any(p.position in bodies and not p.is_numeric for p in profiles)
        if text and has_other_prose and not body_holds_text:  # only a title, or a usual name over numbers or gaps
            raise self.unclear_text_error()
        self.taken.update(text)
        return text

    def text_by_content(self) -> list[int]:
        free = [position for position in range(self.width) if position not in self.taken]
        if len(free) == 1:
            return free
        not_numbers = [profile for profile in self._free_profiles() if not profile.is_numeric]
        prose = [profile for profile in not_numbers if profile.is_prose]
        candidates = [profile for profile in prose if not profile.values_recur] or prose or not_numbers
        are_title_and_body = bool(prose) and not any(self.simple_names)
        if len(candidates) == 1 or are_title_and_body:
            return [profile.position for profile in candidates]
        raise self.unclear_text_error()

    def labels_by_content(self, text_is_known: bool) -> list[int]:
        """The columns that could hold labels."""
        profiles = self._free_profiles()
        if profiles and not text_is_known:
            likeliest_text = max(profiles, key=lambda p: (not p.is_numeric, not p.values_recur, p.mean_length))
            profiles.remove(likeliest_text)
        recurring = [profile for profile in profiles if profile.values_recur]
        few_and_short = [profile for profile in profiles if profile.filled <= FEW_ROWS and not profile.is_prose]
        return [profile.position for profile in recurring or few_and_short]

    def _free_profiles(self) -> list[ColumnProfile]:
        """Of the columns that have no role yet and are at least half filled."""
        profiles = [ColumnProfile.of(self.table, at) for at in range(self.width) if at not in self.taken]
        return [profile for profile in profiles if profile.filled >= max(len(self.table.sample), 1) / 2]

    # For notes and errors

    def reference(self, position: int) -> str:
        """What a flag would say for the column: its name, or failing that its position."""
        return self.table.names[position] or str(position + 1)

    def describe(self, position: int) -> str:
        return repr(self.table.names[position]) if self.table.names[position] else f"column {position + 1}"

    def error(self, problem: str, advice: str) -> DataError:
        columns = ", ".join(map(self._with_example, range(min(self.width, MAX_LISTED_COLUMNS))))
        description = f" ({self.table.description})" if self.table.description else ""
        return DataError(f"{self.source}{description}: {problem}. Its columns are {columns}. {advice}")

    def _with_example(self, position: int) -> str:
        name = self.table.names[position]
        cell = self.table.sample[0][position][:MAX_QUOTED_CHARACTERS] if self.table.sample else ""
        return str(position + 1) + (f" {name!r}" if name else "") + (f" (as in {cell!r})" if cell else "")

    def unclear_text_error(self) -> DataError:
        return self.error("it is not clear which column has the text", "Name it with --text-column.")

    def no_labels_error(self) -> DataError:
        if self.width == 1 or self.table.has_fixed_columns:
            return self.error("there are no labels", "Give data with labels, or set --input-format or --delimiter.")
        return self.error("it is not clear which column has the labels", "Name it with --label-column.")
