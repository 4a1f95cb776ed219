"""Finding a column of a table by its position or its name."""

from __future__ import annotations

from collections.abc import Sequence

from tfidf_cli.data.columns.names import simplified
from tfidf_cli.data.columns.profile import ColumnProfile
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
        self._shift_to_remember = min(table.first_number - 1, 0)  # a model counts from 1, even if pandas does not

    def has(self, reference: str) -> bool:
        """Whether a name or position refers to a column. A position does not, in a table of one column."""
        return bool(self._called(reference)) or (self.width > 1 and bool(self._numbered(reference)))

    def locate(self, reference: str, flag: str) -> int:
        found = self._numbered(reference) or self._called(reference)
        if len(found) != 1:
            problem = f"{'several columns are' if found else 'no column is'} called {reference!r}"
            raise self.error(problem, f"Give {flag} one of their names or positions.")
        return found[0]

    def locate_if_given(self, reference: str | None, flag: str) -> int | None:
        return None if reference is None else self.locate(reference, flag)

    def locate_remembered(self, references: Sequence[str]) -> list[int]:
        """The columns that training used, or none if this table lacks them. Positions apply only without a header."""
        if all(reference.isdecimal() for reference in references):
            numbered = [self._numbered(str(int(own) + self._shift_to_remember)) for own in references]
            return [found[0] for found in numbered] if all(numbered) and not any(self.simple_names) else []
        found = [self._called(reference) for reference in references]
        if any(found) and not all(found):
            raise self.error(
                f"training read the columns {', '.join(references)}",
                "Add what is missing, or name the columns with --text-column and --label-column.",
            )
        return [positions[0] for positions in found if positions]

    def locate_remembered_text(self, references: Sequence[str]) -> list[int]:
        """Without a header, numbers or labels at those positions show that the columns have moved."""
        positions = self.locate_remembered(references)
        if any(self.simple_names):
            return positions
        profiles = [ColumnProfile.of(self.table, position) for position in positions]
        return (
            []
            if any(p.filled and (p.is_numeric or (p.values_recur and not p.is_prose)) for p in profiles)
            else positions
        )

    def _numbered(self, reference: str) -> list[int]:
        position = int(reference) - self.table.first_number if reference.isdecimal() else -1
        return [position] if 0 <= position < self.width else []

    def _called(self, name: str) -> list[int]:
        exact = [position for position, own in enumerate(self.table.names) if own == name]
        return exact or [position for position, own in enumerate(self.simple_names) if own and own == simplified(name)]

    def free_columns_called(self, names: Sequence[str]) -> list[int]:
        return [at for at, name in enumerate(self.simple_names) if name in names and at not in self.taken]

    def take_if_only(self, candidates: list[int]) -> list[int]:
        if len(candidates) != 1:
            return []
        self.taken.update(candidates)
        return candidates

    # For notes and errors

    def reference(self, position: int) -> str:
        """What a flag would say for the column: its name, or failing that its position."""
        return self.table.names[position] or self._number(position)

    def reference_to_remember(self, position: int) -> str:
        return self.table.names[position] or self._number(position - self._shift_to_remember)

    def describe(self, position: int) -> str:
        return repr(self.table.names[position]) if self.table.names[position] else f"column {self._number(position)}"

    def error(self, problem: str, advice: str) -> DataError:
        columns = ", ".join(map(self._with_example, range(min(self.width, MAX_LISTED_COLUMNS))))
        description = f" ({self.table.description})" if self.table.description else ""
        return DataError(f"{self.source}{description}: {problem}. Its columns are {columns}. {advice}")

    def no_labels_error(self) -> DataError:
        if self.width == 1 or self.table.has_fixed_columns:
            return self.error("there are no labels", self.table.how_to_label)
        return self.error("it is not clear which column has the labels", "Name it with --label-column.")

    def _number(self, position: int) -> str:
        return str(position + self.table.first_number)

    def _with_example(self, position: int) -> str:
        name = self.table.names[position]
        cell = self.table.sample[0][position][:MAX_QUOTED_CHARACTERS] if self.table.sample else ""
        return self._number(position) + (f" {name!r}" if name else "") + (f" (as in {cell!r})" if cell else "")
