"""What strings, lists and sparse rows have in common: pieces of one array, found by offsets."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfidf_cli.runtime.array_types import Array, Ints, Longs, Mask
from tfidf_cli.runtime.kernels.layouts import StringArrays
from tfidf_cli.runtime.kernels.ragged import copy_spans


def offsets_of(lengths: Array | Sequence[int]) -> Longs:
    """Where pieces of these lengths start when laid end to end, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])  # `cumsum` is slower to start
    return offsets


def join_offsets(parts: Sequence[Longs]) -> Longs:
    """The offsets of several ragged arrays after they are concatenated."""
    return offsets_of(np.concatenate([np.diff(offsets) for offsets in parts]))


def copy_pieces(source: Array, starts: Longs, ends: Longs, out: Array, places: Longs) -> None:
    """out[places[i]:][:length] = source[starts[i]:ends[i]] for each i."""
    size = source.itemsize
    copy_spans(StringArrays(source.view(np.uint8), starts * size, ends * size), out.view(np.uint8), places * size)


def gather(source: Array, starts: Longs, ends: Longs) -> tuple[Array, Longs]:
    """The pieces laid end to end, and their offsets."""
    offsets = offsets_of(ends - starts)
    out = np.empty(offsets[-1], source.dtype)
    copy_pieces(source, starts, ends, out, offsets[:-1])
    return out, offsets


def positions_after_dropping(kept: Mask) -> Ints:
    """The new position of each item when only these are kept, or -1 for one that is dropped."""
    return np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)


def are_valid_offsets(offsets: Array, size: int) -> bool:
    """Whether these are valid offsets into an array of this size."""
    return len(offsets) > 0 and offsets[0] == 0 and offsets[-1] == size and bool((np.diff(offsets) >= 0).all())


def all_in_range(ids: Array, low: int, high: int) -> bool:
    """Whether low <= id < high throughout."""
    return not ids.size or bool(ids.min() >= low and ids.max() < high)


def split_positions(groups: Array, count: int) -> list[Longs]:
    """For each group from 0 to `count` - 1, the positions at which `groups` has it."""
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")  # a radix sort, for small types
    return np.split(order, np.cumsum(np.bincount(groups, minlength=count))[:-1])


def pack_pairs(firsts: Longs, seconds: Longs) -> Longs:
    """Pairs of ids as single integers that sort as the pairs do. Ids have 31 bits, so a pair fits 63."""
    return firsts << 32 | seconds


def unpack_pairs(pairs: Longs) -> tuple[Longs, Longs]:
    return pairs >> 32, pairs & 0xFFFFFFFF


def hash_integers(keys: Array, seed: int = 0) -> Longs:
    """Well-spread non-negative hashes of integers, after SplitMix64."""
    mixed = (keys.astype(np.uint64) + np.uint64(seed + 1)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0x94D049BB133111EB)
    return (mixed >> np.uint64(20)).view(np.int64)
