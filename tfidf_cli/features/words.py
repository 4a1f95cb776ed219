"""The words of texts as a person sees them, whatever tokens a model reads."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfidf_cli.features.blocks.ngrams.characters import CHARACTER_KINDS
from tfidf_cli.features.blocks.ngrams.normalizing import normalize
from tfidf_cli.features.blocks.ngrams.tokens import find_spans
from tfidf_cli.features.blocks.protocol import Words
from tfidf_cli.runtime.array_types import Longs, Mask
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import hash_integers
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.kernels.text import SPACELESS
from tfidf_cli.settings.blocks import NgramSettings

LOWER_CASE = NgramSettings()
AS_WRITTEN = replace(LOWER_CASE, lowercase=False)


def split_into_words(texts: Strings) -> Words:
    spans, offsets = find_spans(normalize(texts, AS_WRITTEN, "spaces")[0], "spaces")
    index = HashIndex(spans, distinct_share=0.3)
    return Words(spans, index.distinct, IntLists(index.ids, offsets))


def without_outer_punctuation(words: Strings) -> Strings:
    """In the same buffer. A word that is all punctuation, such as an emoji, stays whole."""
    copies, _ = normalize(words, AS_WRITTEN, "words")
    tokens, offsets = find_spans(copies, "words")
    has_tokens = np.flatnonzero((np.diff(offsets) > 0) & (copies.lengths == words.lengths))
    starts, ends, shifts = words.starts.copy(), words.ends.copy(), (words.starts - copies.starts)[has_tokens]
    starts[has_tokens] = tokens.starts[offsets[has_tokens]] + shifts
    ends[has_tokens] = tokens.ends[offsets[has_tokens + 1] - 1] + shifts
    return Strings(words.data, starts, ends)


def hashes_ignoring_case(words: Strings) -> Longs:
    return hash_integers(normalize(words, LOWER_CASE, "spaces")[0].signatures())


def are_spaceless(words: Strings) -> Mask:
    """Whether each starts in a script such as Chinese or Thai, so that it may really be many words."""
    is_spaceless, (_, non_ascii) = np.zeros(len(words), bool), words.with_ascii_folded(lowercase=False)
    first_characters = np.array([ord(word[0]) for word in words[non_ascii].tolist()], np.int64)
    is_spaceless[non_ascii] = CHARACTER_KINDS["words"].look_up(first_characters) == SPACELESS
    return is_spaceless
