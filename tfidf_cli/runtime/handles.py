"""Handles: references to values that stay where they were made, in memory, on disk or on a cluster."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence


class Handle[T](ABC):
    """Give it to `Workers` as an item, and the function there receives the value."""

    is_remote = False  # so loading it is a download

    @abstractmethod
    def load(self) -> T:
        """The value, in this process's memory."""


type Item[T] = Handle[T] | T


def load[T](item: Item[T]) -> T:
    return item.load() if isinstance(item, Handle) else item


def is_remote(item: object) -> bool:
    return isinstance(item, Handle) and item.is_remote


class InMemory[T](Handle[T]):
    def __init__(self, value: T) -> None:
        self._value = value

    def load(self) -> T:
        return self._value


class Pair[A, B](Handle[tuple[A, B]]):
    """Two values that one task needs together."""

    def __init__(self, first: Handle[A], second: Handle[B]) -> None:
        self.first, self.second = first, second

    def load(self) -> tuple[A, B]:
        return self.first.load(), self.second.load()


class Gathered[T](Handle[list[T]]):
    """Any number of values that one task needs together."""

    def __init__(self, handles: Sequence[Handle[T]]) -> None:
        self.handles = handles

    def load(self) -> list[T]:
        return [handle.load() for handle in self.handles]


def consume[T](handles: list[T]) -> Iterator[T]:
    """Yield the handles while emptying the list, so that each value is freed once it has been used."""
    handles.reverse()
    while handles:
        yield handles.pop()
