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
KEY_BYTES = 15  # and those of up to this many, which nearly all words are, their own key in a table
LOOKAHEAD = 12  # keys between asking for a slot and needing it


@helper
def mix(key: int) -> int:
    """A hash in which the low bits depend on all bits of the key."""
    product = key * GOLDEN
    return product ^ ((product >> 32) & 0xFFFFFFFF)


@helper
def read_bytes(data: Bytes, start: int, count: int) -> int:
    """From 0 to 8 bytes, as one integer."""
    value = 0
    if start + 8 <= len(data):
        for k in range(8):  # compiles to one load
            value |= int(np.int64(data[start + k])) << (8 * k)
    else:
        for k in range(count):
            value |= int(np.int64(data[start + k])) << (8 * k)
    return value & ~(-1 << (4 * count) << (4 * count))  # one shift by all 64 bits would be undefined


@helper
def signature(data: Bytes, start: int, end: int) -> int:
    """For a short string, its bytes and length. For a longer one, a negative hash."""
    length = end - start
    if length <= SHORT:
        return read_bytes(data, start, length) | (length << 56)
    value = 0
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


@helper
def string_key(strings: StringArrays, i: int) -> tuple[int, int]:
    """Two integers with the bytes and length of the string or, if it is too long, its start and a negative hash."""
    start, end = strings.starts[i], strings.ends[i]
    length = end - start
    head = read_bytes(strings.data, start, min(length, 8))
    if length <= KEY_BYTES:
        return head, read_bytes(strings.data, start + 8, max(length - 8, 0)) | (length << 56)
    tail = length
    for at in range(start + 8, end, 8):
        tail = mix(tail) ^ read_bytes(strings.data, at, min(end - at, 8))
    return head, mix(tail) | (-1 << 63)


@kernel
def number_strings(
    wanted: StringArrays, known: StringArrays, known_keys: Longs, slots: Ints, capacity: int, ids: Ints
) -> int:
    """Give each wanted string its id. When strings are being added, `known` must share its data with `wanted`.

    `known_keys` has the two integers of `string_key` for each known string.
    """
    count, mask, last = 0, len(slots) - 1, len(ids) - 1
    for i in range(len(ids)):  # `ids` first holds where each search starts, so that those slots can be prefetched
        head, tail = string_key(wanted, i)
        ids[i] = mix(mix(head) ^ tail) & mask
    for i in range(len(ids)):
        prefetch(slots, ids[min(i + 2 * LOOKAHEAD, last)])
        prefetch(known_keys, 2 * (slots[ids[min(i + LOOKAHEAD, last)]] - 1))
        head, tail = string_key(wanted, i)
        slot = ids[i]
        found = slots[slot] - 1
        while found >= 0:
            has_same_key = (known_keys[2 * found] == head) & (known_keys[2 * found + 1] == tail)
            if has_same_key and (tail >= 0 or same_bytes(wanted, i, known, found)):
                break
            slot = (slot + 1) & mask
            found = slots[slot] - 1
        if found < 0 and capacity:
            if count == capacity:
                return -1
            known.starts[count], known.ends[count] = wanted.starts[i], wanted.ends[i]
            known_keys[2 * count], known_keys[2 * count + 1] = head, tail
            found = count
            count += 1
            slots[slot] = count
        ids[i] = found
    return count


@kernel
def number_keys(wanted: Longs, known: Longs, slots: Ints, capacity: int, ids: Ints) -> int:
    """Give each wanted integer its id. A negative key stands for nothing, and gets the id -1."""
    count, mask, last = 0, len(slots) - 1, len(ids) - 1
    for i in range(min(2 * LOOKAHEAD, len(ids))):  # which in one short text are most of the keys
        prefetch(slots, mix(wanted[i]) & mask)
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
