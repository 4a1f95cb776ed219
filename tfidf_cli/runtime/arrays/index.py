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
        self.ids = np.empty(len(keys), np.int32)
        signatures = _signatures(keys)
        guess = min(int(len(keys) * distinct_share) + SPARE_CAPACITY, len(keys))
        count = self._build(keys, signatures, guess)
        if count < 0:  # the guess was too low
            count = self._build(keys, signatures, len(keys))
        self.distinct = self.distinct[:count]

    def find(self, keys: Keys) -> Ints:
        """Each key's position in `distinct`, or -1."""
        ids = np.empty(len(keys), np.int32)
        self._number(keys, _signatures(keys), LOOK_UP_ONLY, ids)
        return ids

    def _build(self, keys: Keys, signatures: Longs, capacity: int) -> int:
        """Fill a new table. Returns the number of distinct keys, or -1 if they exceed the capacity."""
        capacity = max(capacity, 1)
        self._slots = np.zeros(_power_of_two_above(capacity * 3 // 2), np.int32)
        self._signatures = np.empty(capacity, np.int64)
        if isinstance(keys, Strings):
            self.distinct = Strings(keys.data, np.empty(capacity, np.int64), np.empty(capacity, np.int64))
        else:
            self.distinct = self._signatures
        return self._number(keys, signatures, capacity, self.ids)

    def _number(self, keys: Keys, signatures: Longs, capacity: int, ids: Ints) -> int:
        if isinstance(keys, Strings):
            return number_strings(keys, signatures, self.distinct, self._signatures, self._slots, capacity, ids)
        return number_keys(keys, self._signatures, self._slots, capacity, ids)


def _signatures(keys: Strings | Longs) -> Longs:
    return keys.signatures() if isinstance(keys, Strings) else keys


def _power_of_two_above(number: int) -> int:
    return 1 << number.bit_length()
