"""Finding a column of a table: by position, by name, or by the shape of its cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tfidf_cli.corpus.header import NUMBER, TEXT_NAMES, TITLE_NAMES, simplified
from tfidf_cli.corpus.table import Table
from tfidf_cli.errors import DataError


@dataclass(frozen=True)
class Shape:
    """What the sampled cells of a column look like."""

    position: int
    filled: int
    distinct: int
    length: float  # on average
    wordy: bool  # most cells are several words, or in a script that may have no spaces
    numeric: bool

    @classmethod
    def of(cls, table: Table, position: int) -> Shape:
        cells = [cell for row in table.sample if (cell := row[position].strip())]
        wordy = sum(
            ((" " in cell or not cell.isascii()) and any(map(str.isalpha, cell[:12]))) or len(cell) > 60
            for cell in cells
        )
        numeric = all(NUMBER.fullmatch(cell) for cell in cells)
        length = sum(map(len, cells)) / max(len(cells), 1)
        return cls(position, len(cells), len(set(cells)), length, 2 * wordy > len(cells), numeric)

    @property
    def recurs(self) -> bool:
        return self.distinct < self.filled * (0.8 if self.filled > 20 else 1)


class Finder:
    """A column that has been given a role is `taken`, and is no candidate for another."""

    def __init__(self, table: Table, source: str) -> None:
        self.table, self.source = table, source
        self.names = [simplified(name) for name in table.names]
        self.taken: set[int] = set()

    def describe(self, position: int) -> str:
        return repr(self.table.names[position]) if self.table.names[position] else f"column {position + 1}"

    def refuse(self, problem: str, advice: str) -> DataError:
        first = self.table.sample[0] if self.table.sample else [""] * len(self.names)
        columns = [
            f"{at + 1}{f' {name!r}' if name else ''}{f' (as in {cell[:30]!r})' if cell else ''}"
            for at, (name, cell) in enumerate(zip(self.table.names[:30], first, strict=False))
        ]
        form = f" ({self.table.form})" if self.table.form else ""
        return DataError(f"{self.source}{form}: {problem}. Its columns are {', '.join(columns)}. {advice}")

    def no_labels(self) -> DataError:
        if len(self.names) == 1 or self.table.plain:
            return self.refuse("there are no labels", "Give data with labels, or set --input-format or --delimiter.")
        return self.refuse("it is not clear which column has the labels", "Name it with --label-column.")

    def matches(self, name: str) -> list[int]:
        exact = [at for at, each in enumerate(self.table.names) if each == name]
        return exact or [at for at, each in enumerate(self.names) if each and each == simplified(name)]

    def has(self, name: str) -> bool:
        return bool(self.matches(name)) or (name.isdecimal() and int(name) <= len(self.names) > 1)

    def locate(self, name: str, flag: str) -> int:
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        if len(found := self.matches(name)) != 1:
            problem = f"{'several columns are' if found else 'no column is'} called {name!r}"
            raise self.refuse(problem, f"Give {flag} one of their names or positions.")
        return found[0]

    def optional(self, name: str | None, flag: str) -> int | None:
        return None if name is None else self.locate(name, flag)

    def habitual(self, names: Sequence[str]) -> list[int]:
        if all(name.isdecimal() for name in names):
            applies = not any(self.names) and all(int(name) <= len(self.names) for name in names)
            return [int(name) - 1 for name in names if applies]
        found = [self.matches(name) for name in names]
        if any(found) and not all(found):
            raise self.refuse(f"training joined the columns {', '.join(names)}", "Name the text with --text-column.")
        return [each[0] for each in found if each]

    def references(self, positions: Sequence[int]) -> tuple[str, ...]:
        """What a flag would say for each column: its name, or failing that its position."""
        return tuple(self.table.names[at] or str(at + 1) for at in positions)

    def are_usual(self, text: Sequence[int]) -> bool:
        return all(self.names[at] in ("", *TEXT_NAMES, *TITLE_NAMES) for at in text)

    def named(self, names: Sequence[str]) -> list[int]:
        return [at for at, name in enumerate(self.names) if name in names and at not in self.taken]

    def take(self, candidates: list[int]) -> int | None:
        """The candidate, if there is just one."""
        if len(candidates) != 1:
            return None
        self.taken.add(candidates[0])
        return candidates[0]

    def shapes(self) -> list[Shape]:
        """Of the free columns that are mostly filled."""
        shapes = [Shape.of(self.table, at) for at in range(len(self.names)) if at not in self.taken]
        return [shape for shape in shapes if 2 * shape.filled >= max(len(self.table.sample), 1)]

    def text_by_name(self) -> list[int]:
        bodies, titles = self.named(["text"]) or self.named(TEXT_NAMES), self.named(TITLE_NAMES)
        if len(bodies) > 1:
            raise self.unclear_text()
        text, shapes = sorted(bodies + titles[:1]), self.shapes()
        has_rival = any(shape.wordy and not shape.recurs and shape.position not in text for shape in shapes)
        if has_rival and not any(shape.position in bodies and not shape.numeric for shape in shapes):
            if text:  # a title alone, or a usual name over numbers or gaps, beside prose under another name
                raise self.unclear_text()
            return []
        self.taken.update(text)
        return text

    def labels_by_shape(self, text: list[int]) -> list[int]:
        shapes = self.shapes()
        if not text and shapes:
            longest = max(shapes, key=lambda shape: (not shape.numeric, not shape.recurs, shape.length))
            shapes.remove(longest)
        recurring = [shape for shape in shapes if shape.recurs]
        # A few rows need not repeat a label.
        brief = [shape for shape in shapes if shape.filled <= 20 and not shape.wordy]
        return [shape.position for shape in recurring or brief]

    def text_by_shape(self) -> list[int]:
        free = [at for at in range(len(self.names)) if at not in self.taken]
        if len(free) == 1:
            return free
        shapes = [shape for shape in self.shapes() if not shape.numeric]
        prose = [shape for shape in shapes if shape.wordy]
        prose = [shape for shape in prose if not shape.recurs] or prose or shapes
        # Without a header, several columns of prose are a title and a body.
        if len(prose) == 1 or (prose and not any(self.names) and all(shape.wordy for shape in prose)):
            return [shape.position for shape in prose]
        raise self.unclear_text()

    def unclear_text(self) -> DataError:
        return self.refuse("it is not clear which column has the text", "Name it with --text-column.")
