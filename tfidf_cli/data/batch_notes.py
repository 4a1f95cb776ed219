"""Notes that arise while workers read batches. They travel with the results, so that each is shown once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import SupportsInt

from tfidf_cli.notes import note
from tfidf_cli.phrases import plural

ROWS = "{rows}"  # in a message, stands for the number of rows that it applies to, over all batches
BatchNotes = Counter[str]  # from a message to a number of rows


def note_for_rows(message: str, rows: SupportsInt) -> BatchNotes:
    """Nothing, if there are no such rows."""
    return BatchNotes({message: int(rows)} if rows else {})


class NoteCollector:
    """Shows a note that counts rows at the end, and any other as soon as it arrives."""

    def __init__(self) -> None:
        self._counts = BatchNotes()

    def add(self, notes: BatchNotes) -> None:
        for message in notes:
            if ROWS not in message and message not in self._counts:
                note(message)
        self._counts.update(notes)

    def finish(self) -> None:
        for message, count in self._counts.items():
            if ROWS in message:
                note(message.replace(ROWS, plural(count, "row")))


def show_notes(notes_of_batches: Iterable[BatchNotes]) -> None:
    collector = NoteCollector()
    for notes in notes_of_batches:
        collector.add(notes)
    collector.finish()
