"""What strings, lists and sparse rows have in common: pieces of one array, found by offsets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfidf_cli.kernels.layouts import Spans
from tfidf_cli.kernels.ragged import copy_spans
from tfidf_cli.native import Flags, Ints, Longs

Selection = slice | NDArray[Any]  # a slice, positions or a mask


def offsets_of(lengths: NDArray[Any] | Sequence[int]) -> Longs:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def join_offsets(parts: Sequence[Longs]) -> Longs:
    return offsets_of(np.concatenate([np.diff(offsets) for offsets in parts]))


def copy_pieces(source: NDArray[Any], starts: Longs, ends: Longs, out: NDArray[Any], places: Longs) -> None:
    """out[places[i]:][:length] = source[starts[i]:ends[i]] for each i."""
    size = source.itemsize
    copy_spans(Spans(source.view(np.uint8), starts * size, ends * size), out.view(np.uint8), places * size)


def gather(source: NDArray[Any], starts: Longs, ends: Longs) -> tuple[NDArray[Any], Longs]:
    """The pieces laid end to end, and their offsets."""
    offsets = offsets_of(ends - starts)
    out = np.empty(offsets[-1], source.dtype)
    copy_pieces(source, starts, ends, out, offsets[:-1])
    return out, offsets


def new_numbers(kept: Flags) -> Ints:
    """Where each item moves when only these are kept, or -1."""
    return np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)


def are_offsets(offsets: NDArray[Any], size: int) -> bool:
    """Whether these are valid offsets into an array of this size."""
    return len(offsets) > 0 and offsets[0] == 0 and offsets[-1] == size and bool((np.diff(offsets) >= 0).all())


def within(ids: NDArray[Any], low: int, high: int) -> bool:
    """Whether low <= id < high throughout."""
    return not ids.size or bool(ids.min() >= low and ids.max() < high)


def split_positions(groups: NDArray[Any], count: int) -> list[Longs]:
    """The positions that belong to each group, in order."""
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")  # a radix sort, for small types
    return np.split(order, np.cumsum(np.bincount(groups, minlength=count))[:-1])


def pack(firsts: Longs, seconds: Longs) -> Longs:
    """Pairs of ids as single integers that sort as the pairs do. Ids have 31 bits, so a pair fits 63."""
    return firsts << 32 | seconds


def unpack(pairs: Longs) -> tuple[Longs, Longs]:
    return pairs >> 32, pairs & 0xFFFFFFFF


def scramble(keys: NDArray[Any], seed: int = 0) -> Longs:
    """Well-spread non-negative hashes of integers."""
    mixed = (keys.astype(np.uint64) + np.uint64(seed + 1)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0x94D049BB133111EB)
    return (mixed >> np.uint64(20)).view(np.int64)
