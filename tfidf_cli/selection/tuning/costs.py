"""Estimates of how long a trial takes, in seconds on one core.

The search is limited by these and not by a clock, so that it gives the same model on every machine. They need only
be right to within a factor of two or so.
"""

from __future__ import annotations

from tfidf_cli.runtime.kernels.linear import padded_width
from tfidf_cli.selection.tuning.corpus import CorpusSummary
from tfidf_cli.settings.blocks import BlockSettings, NgramSettings
from tfidf_cli.settings.schema import ClassifierSettings

NANOSECOND = 1e-9

# The whole search may take this long.
BUDGET_SECONDS, BUDGET_SECONDS_PER_MEGABYTE = 13, 1.3

# An entry is a stored value of the feature matrix. For each length of n-gram, a byte of text gives about this many.
WORD_ENTRIES_PER_BYTE, CHARACTER_ENTRIES_PER_BYTE = 0.15, 0.5
TYPICAL_ENTRIES_PER_BYTE = 2  # with words and characters together
# Nanoseconds for each entry
WORD_COUNTING_NS, CHARACTER_COUNTING_NS, WEIGHING_NS = 150, 60, 10
# Nanoseconds in one pass of the solver
NS_PER_ENTRY_IF_BINARY = 2.4
NS_PER_ENTRY, NS_PER_ENTRY_AND_COLUMN = 4.5, 0.3
SPARSE_NS_PER_ENTRY = 120
NS_PER_ROW, NS_PER_ROW_AND_COLUMN = 100, 4

# What fitting one fold costs, in passes
SETUP_PASSES, PASSES_PER_C = 3, 2.5
NAIVE_BAYES_PASSES, SPARSE_PASSES_PER_C = 2, 5
PRUNING_PASSES_PER_C = 18
# What a whole search spends on each fold: about ten fits on words and characters
SEARCH_PASSES, PRUNING_SEARCH_PASSES = 60, 180


def search_budget(corpus: CorpusSummary) -> float:
    return BUDGET_SECONDS + BUDGET_SECONDS_PER_MEGABYTE * corpus.text_bytes / 1e6


def affordable_folds(corpus: CorpusSummary, prunes: bool, is_sparse: bool) -> int:
    """How many of the folds each trial scores: at least two, and an even number to suit two cores."""
    passes = PRUNING_SEARCH_PASSES if prunes else SEARCH_PASSES
    pass_seconds = _pass_seconds(corpus, TYPICAL_ENTRIES_PER_BYTE * corpus.text_bytes, is_sparse)
    folds = int(search_budget(corpus) / (passes * pass_seconds))
    return min(corpus.fold_count, max(folds - folds % 2, 2))


def estimate_entries(corpus: CorpusSummary, block: BlockSettings) -> float:
    if not isinstance(block, NgramSettings):
        return 0  # it is the same in every trial, so the true number is known after the first
    shortest, longest = block.ngram_range
    per_byte = WORD_ENTRIES_PER_BYTE if block.analyzer == "word" else CHARACTER_ENTRIES_PER_BYTE
    return corpus.text_bytes * per_byte * (longest - shortest + 1)


def counting_seconds(corpus: CorpusSummary, block: BlockSettings) -> float:
    counts_words = isinstance(block, NgramSettings) and block.analyzer == "word"
    return estimate_entries(corpus, block) * (WORD_COUNTING_NS if counts_words else CHARACTER_COUNTING_NS) * NANOSECOND


def fitting_seconds(
    corpus: CorpusSummary, entries: float, settings: ClassifierSettings, C_count: int, folds: int
) -> float:
    """Weighing the counts, and fitting every fold at each C."""
    passes: float
    if settings.max_size:
        passes = PRUNING_PASSES_PER_C * C_count
    elif settings.is_sparse:
        passes = SPARSE_PASSES_PER_C * C_count
    elif settings.classifier == "nb":
        passes = NAIVE_BAYES_PASSES
    else:
        passes = SETUP_PASSES + PASSES_PER_C * C_count
    return entries * WEIGHING_NS * NANOSECOND + folds * passes * _pass_seconds(corpus, entries, settings.is_sparse)


def _pass_seconds(corpus: CorpusSummary, entries: float, is_sparse: bool) -> float:
    if is_sparse:
        return entries * SPARSE_NS_PER_ENTRY * NANOSECOND
    columns = corpus.labels.score_columns
    per_entry = NS_PER_ENTRY + NS_PER_ENTRY_AND_COLUMN * padded_width(columns)
    if columns == 1:
        per_entry = NS_PER_ENTRY_IF_BINARY
    per_row = NS_PER_ROW + NS_PER_ROW_AND_COLUMN * columns
    return (entries * per_entry + corpus.rows * per_row) * NANOSECOND
