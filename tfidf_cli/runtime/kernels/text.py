"""Passes over UTF-8 text."""

from __future__ import annotations

import numpy as np

from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Bytes, Longs, Mask
from tfidf_cli.runtime.kernels.layouts import StringArrays
from tfidf_cli.runtime.native import helper, kernel

# What a character does in `find_tokens`. Zero means that it has not been classified yet.
GAP = 1  # separates tokens
ALONE = 2  # is a token by itself
SPACELESS = 3  # belongs to a script without spaces: it is a token, and so is each adjacent pair
WORD = 4  # starts or continues a word
MARK = 5  # a combining mark, which continues a token but never starts one

# What normalising does to a character, as flags. Each has the first, as zero means that it is not classified yet.
CLASSIFIED, CHANGES, JOINS_PREVIOUS, JOINS_NEXT = 1, 2, 4, 8
NEVER_REORDERED = 1  # the order of a character that is not a combining mark
# What `check_characters` finds in a text, as flags.
UNCLASSIFIED, MAY_CHANGE, HAS_SPACELESS, HAS_MARK, HAS_MARK_IN_WORD = 1, 2, 4, 8, 16

SPACE, QUOTE, LINE_FEED, RETURN = b' "\n\r'
CAPITAL_A, CAPITAL_Z = b"AZ"
CASE_SHIFT = ord("a") - ord("A")
RECORDS_END, OPEN_QUOTE, STRAY_TEXT = 0, 1, 2  # the positions that `check_quotes` finds


@frozen
class CharacterTables:
    """Each has an entry for every code point."""

    kinds: Bytes
    effects: Bytes
    mark_orders: Bytes  # NFC sorts adjacent marks by these


@kernel
def fold_ascii(texts: StringArrays, lowercase: bool, out: StringArrays, non_ascii_rows: Longs) -> int:
    """Copy the texts, with ASCII in lower case if asked. List those that have other characters, and count them."""
    shift, count = CASE_SHIFT if lowercase else 0, 0
    for i in range(len(texts.starts)):
        start, place, all_bits = texts.starts[i], out.starts[i], np.uint8(0)
        for k in range(texts.ends[i] - start):
            byte = texts.data[start + k]
            all_bits |= byte
            out.data[place + k] = byte + (shift if (byte >= CAPITAL_A) & (byte <= CAPITAL_Z) else 0)
        non_ascii_rows[count] = i
        count += int(all_bits >= 0x80)
    return count


@kernel
def strip_spaces(texts: StringArrays) -> None:
    """Move each start and end past ASCII spaces and control characters."""
    for i in range(len(texts.starts)):
        while texts.starts[i] < texts.ends[i] and texts.data[texts.starts[i]] <= SPACE:
            texts.starts[i] += 1
        while texts.starts[i] < texts.ends[i] and texts.data[texts.ends[i] - 1] <= SPACE:
            texts.ends[i] -= 1


@kernel
def squeeze_spaces(texts: StringArrays, is_space: Mask) -> None:
    """`" ".join(text.split())` for texts in ASCII, in place. Each end moves to match."""
    for i in range(len(texts.starts)):
        place, follows_space = texts.starts[i], True
        for at in range(texts.starts[i], texts.ends[i]):
            byte = texts.data[at]
            texts.data[place] = SPACE if is_space[byte] else byte
            place += not (follows_space & is_space[byte])
            follows_space = is_space[byte]
        texts.ends[i] = max(place - follows_space, texts.starts[i])


@helper
def read_character(data: Bytes, at: int) -> tuple[int, int]:
    """The code point at this byte, and where the next one starts."""
    lead = int(np.int64(data[at]))
    if lead < 0x80:
        return lead, at + 1
    code = lead << 6 | data[at + 1] & 0x3F
    if lead < 0xE0:
        return code & 0x7FF, at + 2
    code = code << 6 | data[at + 2] & 0x3F
    if lead < 0xF0:
        return code & 0xFFFF, at + 3
    return (code << 6 | data[at + 3] & 0x3F) & 0x1FFFFF, at + 4


@kernel
def check_characters(texts: StringArrays, rows: Longs, tables: CharacterTables, findings: Bytes) -> int:
    """Note what each of these texts holds, as the flags above, and return the flags of all of them together.

    Whether a text may change under NFC is found as by the quick check of Unicode Standard Annex 15.
    """
    all_found = 0
    for position in range(len(rows)):
        at, end = texts.starts[rows[position]], texts.ends[rows[position]]
        found, previous = 0, SPACE
        while at < end:
            code, at = read_character(texts.data, at)
            if code >= 0x80:
                effect, kind, order = tables.effects[code], tables.kinds[code], tables.mark_orders[code]
                may_join = (effect & JOINS_PREVIOUS != 0) & (tables.effects[previous] & JOINS_NEXT != 0)
                is_out_of_order = (order > NEVER_REORDERED) & (order < tables.mark_orders[previous])
                found |= UNCLASSIFIED * ((effect == 0) | (kind == 0) | (order == 0))
                found |= MAY_CHANGE * ((effect & CHANGES != 0) | may_join | is_out_of_order)
                found |= HAS_SPACELESS * (kind == SPACELESS) | HAS_MARK * (kind == MARK)
                found |= HAS_MARK_IN_WORD * ((kind == MARK) & (tables.kinds[previous] == WORD))
            previous = code
        findings[position] = found
        all_found |= found
    return all_found


@kernel
def find_tokens(texts: StringArrays, kinds: Bytes, shortest: int, starts: Longs, ends: Longs, offsets: Longs) -> int:
    """Find runs of WORD and MARK, each ALONE character, and each SPACELESS character and adjacent pair.

    `kinds` has the kind of every code point. Words of fewer than `shortest` characters are left out. Returns
    the number of tokens.
    """
    count = 0
    for i in range(len(texts.starts)):
        at, end = texts.starts[i], texts.ends[i]
        pair_start = pair_middle = -1
        while at < end:
            start = at
            code, at = read_character(texts.data, at)
            kind, length = kinds[code], 1
            if kind == WORD or kind == SPACELESS:
                lowest = WORD if kind == WORD else MARK  # of the kinds that continue this token
                while at < end:
                    following, after = read_character(texts.data, at)
                    if kinds[following] < lowest:
                        break
                    at = after
                    length += 1
            # To avoid branches, a token is always written, and `count` moves on only if it is to be kept.
            if kind == SPACELESS:
                starts[count], ends[count] = pair_start, at
                count += pair_middle == start
                pair_start, pair_middle = start, at
            starts[count], ends[count] = start, at
            count += (kind == ALONE) | (kind == SPACELESS) | ((kind == WORD) & (length >= shortest))
        offsets[i + 1] = count
    return count


@kernel
def check_quotes(data: Bytes, quotes: Longs, delimiter: int, found: Longs) -> None:
    """Follow CSV quoting through the positions of all quote characters, from the start of a record.

    `found` gets three positions: where the last complete record ends, a quote that is still open (or -1), and a
    closing quote that is followed by more text (or -1).
    """
    opened = stray = -1
    records_end = outside = k = 0
    while k <= len(quotes) and stray < 0:
        at = quotes[k] if k < len(quotes) else len(data)
        if opened < 0:
            for back in range(at, outside, -1):
                if data[back - 1] == LINE_FEED or (data[back - 1] == RETURN and back < len(data)):
                    records_end = back
                    break
            before = data[at - 1] if at else LINE_FEED
            if at < len(data) and (before == delimiter or before == LINE_FEED or before == RETURN):
                opened = at
            outside = at
        elif at < len(data):
            after = data[at + 1] if at + 1 < len(data) else LINE_FEED
            if after == QUOTE:
                k += 1
            elif after == delimiter or after == LINE_FEED or after == RETURN:
                opened, outside = -1, at
            else:
                stray = at
        k += 1
    found[RECORDS_END], found[OPEN_QUOTE], found[STRAY_TEXT] = records_end, opened, stray
