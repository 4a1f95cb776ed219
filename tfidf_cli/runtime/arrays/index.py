"""Numbering distinct strings or integers, and looking them up again."""

from __future__ import annotations

import numpy as np

from tfidf_cli.runtime.array_types import Ints, Longs
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.hashing import number_keys, number_strings

SPARE_CAPACITY = 4096
LOOK_UP_ONLY = 0  # the capacity that tells a kernel to add no keys


class HashIndex[Keys: (Strings, Longs)]:
    """Like `pandas.factorize`, and it can then look up other keys.

    `distinct` has the keys in order of first appearance, and `ids` has each given key's position in `distinct`.
    """

    distinct: Keys

    def __init__(self, keys: Keys, distinct_share: float = 1.0) -> None:
        """A good guess at the share of keys that are distinct keeps the table small enough to stay in cache."""
        size = len(keys)
        self.ids = np.empty(size, np.int32)
        if not self._build(keys, capacity=min(int(size * distinct_share) + SPARE_CAPACITY, size)):
            self._build(keys, capacity=size)

    def find(self, keys: Keys, out: Ints | None = None) -> Ints:
        """Each key's position in `distinct`, or -1."""
        ids = np.empty(len(keys), np.int32) if out is None else out
        if isinstance(keys, Strings):
            number_strings(keys, self.distinct, self._keys, self._slots, LOOK_UP_ONLY, ids)
        else:
            number_keys(keys, self._keys, self._slots, LOOK_UP_ONLY, ids)
        return ids

    def _build(self, keys: Keys, capacity: int) -> bool:
        """Fill a new table, and say whether the distinct keys fitted."""
        capacity = capacity or 1
        self._slots = np.zeros(_power_of_two_above(capacity * 3 // 2), np.int32)
        if isinstance(keys, Strings):
            self._keys = np.empty(2 * capacity, np.int64)
            found = Strings(keys.data, np.empty(capacity, np.int64), np.empty(capacity, np.int64))
            count = number_strings(keys, found, self._keys, self._slots, capacity, self.ids)
            self.distinct = found[:count]
        else:
            self._keys = np.empty(capacity, np.int64)
            count = number_keys(keys, self._keys, self._slots, capacity, self.ids)
            self.distinct = self._keys[:count]
        return count >= 0


def _power_of_two_above(number: int) -> int:
    return 1 << number.bit_length()
