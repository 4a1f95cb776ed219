"""Tracing the contributions of a text's n-grams back to its words."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfidf_cli.features.blocks.ngrams.tokens import Tokens, tokenize
from tfidf_cli.features.blocks.ngrams.vocabulary import Vocabulary
from tfidf_cli.runtime.array_types import Doubles
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings.blocks import NgramSettings


def trace_to_text(
    vocabulary: Vocabulary,
    settings: NgramSettings,
    tokens: Tokens,
    counts: SparseMatrix,
    contributions: Doubles,
    pieces: list[str],
) -> tuple[Doubles, list[str]]:
    """For one document: the contribution of each of its pieces, and the words that are in no known term.

    Each occurrence of an n-gram shares its contribution equally among its n tokens.
    """
    in_order = replace(tokens, units=tokens.units[tokens.documents.items])
    columns = vocabulary.columns_at(in_order)
    per_occurrence = np.zeros(vocabulary.width)
    per_occurrence[counts.columns] = contributions / counts.values

    token_contributions, is_covered = np.zeros(len(columns)), np.zeros(len(columns), bool)
    for n in range(1, columns.shape[1] + 1):
        starts = np.flatnonzero(columns[:, n - 1] >= 0)
        for offset in range(n):
            token_contributions[starts + offset] += per_occurrence[columns[starts, n - 1]] / n
            is_covered[starts + offset] = True
    unknown = tokens.distinct[in_order.units.items[~is_covered]].tolist() if settings.analyzer == "word" else []
    return _sum_by_piece(token_contributions, pieces, settings), unknown


def _sum_by_piece(token_contributions: Doubles, pieces: list[str], settings: NgramSettings) -> Doubles:
    bounds = offsets_of(tokenize(Strings.of(pieces), settings).document_lengths())
    if bounds[-1] != len(token_contributions):  # a custom pattern whose tokens span spaces
        return np.zeros(len(pieces))
    return np.diff(np.append(0, np.cumsum(token_contributions))[bounds])
