"""Open-addressing hash tables that number distinct keys in order of first appearance.

`slots` has a power-of-two size and holds id + 1, or 0 where empty. With a `capacity` above 0, new keys are
added, and the result is how many there are, or -1 if they exceed it. With a `capacity` of 0, keys are only looked
up, and an unknown key gets the id -1.
"""

from __future__ import annotations

import numpy as np

from tfidf_cli.runtime.array_types import Bytes, Ints, Longs
from tfidf_cli.runtime.kernels.layouts import StringArrays
from tfidf_cli.runtime.native import helper, kernel
from tfidf_cli.runtime.native.instructions import prefetch

GOLDEN = -0x61C8864680B583EB  # 2**64 divided by the golden ratio, as a signed integer
FNV_PRIME = 0x100000001B3
SHORT = 7  # strings of up to this many bytes are their own signature
LOOKAHEAD = 12  # keys between asking for a slot and needing it


@helper
def mix(key: int) -> int:
    """A hash in which the low bits depend on all bits of the key."""
    product = key * GOLDEN
    return product ^ ((product >> 32) & 0xFFFFFFFF)


@helper
def signature(data: Bytes, start: int, end: int) -> int:
    """For a short string, its bytes and length. For a longer one, a negative hash."""
    length = end - start
    value = 0
    if length <= SHORT and start + 8 <= len(data):
        for k in range(8):  # compiles to one load
            value |= int(np.int64(data[start + k])) << (8 * k)
        return value & ((1 << (8 * length)) - 1) | (length << 56)
    if length <= SHORT:
        for k in range(length):
            value |= int(np.int64(data[start + k])) << (8 * k)
        return value | (length << 56)
    for k in range(start, end):
        value = (value ^ data[k]) * FNV_PRIME
    return value | (-1 << 63)


@helper
def same_bytes(left: StringArrays, i: int, right: StringArrays, j: int) -> bool:
    length = left.ends[i] - left.starts[i]
    if length != right.ends[j] - right.starts[j]:
        return False
    differences = 0
    for k in range(length):
        differences |= left.data[left.starts[i] + k] ^ right.data[right.starts[j] + k]
    return differences == 0


@kernel
def string_signatures(strings: StringArrays, signatures: Longs) -> None:
    for i in range(len(signatures)):
        signatures[i] = signature(strings.data, strings.starts[i], strings.ends[i])


@kernel
def number_strings(
    wanted: StringArrays,
    known: StringArrays,
    known_signatures: Longs,
    slots: Ints,
    capacity: int,
    ids: Ints,
) -> int:
    """Give each wanted string its id. When strings are being added, `known` must share its data with `wanted`."""
    count, mask = 0, len(slots) - 1
    for i in range(len(ids)):
        key = signature(wanted.data, wanted.starts[i], wanted.ends[i])
        slot = mix(key) & mask
        found = slots[slot] - 1
        while found >= 0 and not (known_signatures[found] == key and (key >= 0 or same_bytes(wanted, i, known, found))):
            slot = (slot + 1) & mask
            found = slots[slot] - 1
        if found < 0 and capacity:
            if count == capacity:
                return -1
            known.starts[count], known.ends[count] = wanted.starts[i], wanted.ends[i]
            known_signatures[count] = key
            found = count
            count += 1
            slots[slot] = count
        ids[i] = found
    return count


@kernel
def number_keys(wanted: Longs, known: Longs, slots: Ints, capacity: int, ids: Ints) -> int:
    """Give each wanted integer its id. A negative key stands for nothing, and gets the id -1."""
    count, mask, last = 0, len(slots) - 1, len(ids) - 1
    for i in range(len(ids)):
        prefetch(slots, mix(wanted[min(i + 2 * LOOKAHEAD, last)]) & mask)
        prefetch(known, slots[mix(wanted[min(i + LOOKAHEAD, last)]) & mask] - 1)
        key = wanted[i]
        found = -1
        if key >= 0:
            slot = mix(key) & mask
            found = slots[slot] - 1
            while found >= 0 and known[found] != key:
                slot = (slot + 1) & mask
                found = slots[slot] - 1
            if found < 0 and capacity:
                if count == capacity:
                    return -1
                known[count] = key
                found = count
                count += 1
                slots[slot] = count
        ids[i] = found
    return count
