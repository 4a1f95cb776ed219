"""Numbering distinct strings or integers, and looking them up again."""

from __future__ import annotations

from typing import Generic, TypeVar

import numpy as np

from tfidf_cli.arrays.strings import Strings
from tfidf_cli.kernels.hashing import number_keys, number_strings
from tfidf_cli.native import Ints, Longs

Keys = TypeVar("Keys", Strings, Longs)


class Index(Generic[Keys]):
    """`distinct` has the keys in order of first appearance; `ids` has each given key's place in it."""

    distinct: Keys

    def __init__(self, keys: Keys, expected_share: float = 1.0) -> None:
        """A good guess at the share of keys that are distinct keeps the table small enough to stay in cache."""
        self.ids = np.empty(len(keys), np.int32)
        signatures = keys.signatures() if isinstance(keys, Strings) else keys
        for room in (int(len(keys) * expected_share) + 4096, len(keys)):
            room = max(min(room, len(keys)), 1)
            self._slots = np.zeros(1 << (room * 3 // 2).bit_length(), np.int32)
            self._signatures = np.empty(room, np.int64)
            if isinstance(keys, Strings):
                self.distinct = Strings(keys.data, np.empty(room, np.int64), np.empty(room, np.int64))
            else:
                self.distinct = self._signatures
            if (count := self._number(keys, signatures, room, self.ids)) >= 0:
                break
        self.distinct = self.distinct[:count]

    def find(self, keys: Keys) -> Ints:
        """Each key's place in `distinct`, or -1."""
        ids = np.empty(len(keys), np.int32)
        self._number(keys, keys.signatures() if isinstance(keys, Strings) else keys, 0, ids)
        return ids

    def _number(self, keys: Keys, signatures: Longs, room: int, ids: Ints) -> int:
        if isinstance(keys, Strings):
            return number_strings(keys, signatures, self.distinct, self._signatures, self._slots, room, ids)
        return number_keys(keys, self._signatures, self._slots, room, ids)
