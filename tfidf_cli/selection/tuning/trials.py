"""Scoring settings on held-out rows. Whatever is learnt from labels is learnt inside each fold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from tfidf_cli.features.shared_blocks import SharedBlock, sharing_key
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.pruning import fit_pruned
from tfidf_cli.models.scorers import fit_path
from tfidf_cli.models.scorers.choosing import check_scorer_suits, with_scorer
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.runtime.handles import Gathered, Handle, InMemory, Pair
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.fitted_terms import FittedTerms
from tfidf_cli.selection.folds import Fold, Score
from tfidf_cli.selection.tuning import costs
from tfidf_cli.selection.tuning.corpus import Corpus, CorpusSummary
from tfidf_cli.selection.tuning.features import TrialFeatures, fit_block_for_trials
from tfidf_cli.selection.validation import validation_fold
from tfidf_cli.settings.blocks import BlockSettings
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import ClassifierSettings


class TrialRunner:
    """Runs trials on a corpus. It takes them as paths: lists of configs that differ only in a rising C."""

    def __init__(
        self, workers: Workers, corpus: Handle[Corpus], summary: CorpusSummary, settings: ClassifierSettings
    ) -> None:
        self.summary, self.is_sparse = summary, with_scorer(settings, summary.labels).is_sparse
        self.folds = costs.affordable_folds(summary, bool(settings.max_size), self.is_sparse)
        self.estimated_seconds = 0.0  # of all the trials so far
        self._workers, self._corpus = workers, corpus
        self._shared_blocks: dict[str, Handle[SharedBlock]] = {}
        self._entries: dict[str, int] = {}  # of each shared block
        self._latest_features: dict[str, Handle[TrialFeatures]] = {}  # at most one, as they are large

    def estimate_seconds(self, path: Sequence[Config]) -> float:
        entries = counting = 0.0
        for block in path[0].blocks:
            if sharing_key(block) in self._entries:
                entries += self._entries[sharing_key(block)]
            else:
                entries += costs.estimate_entries(self.summary, block)
                counting += costs.counting_seconds(self.summary, block)
        return counting + costs.fitting_seconds(self.summary, entries, path[0].classifier, len(path), self.folds)

    def run(self, path: Sequence[Config]) -> list[HeldOutScores]:
        """The held-out scores under each config."""
        self.estimated_seconds += self.estimate_seconds(path)
        features = self._features(path[0].blocks)
        score_fold = partial(
            _score_fold,
            summary=self.summary,
            path=[config.classifier for config in path],
            threads=self._workers.threads_per_task,
            memory_limit=self._workers.memory_limit,
        )
        by_fold = self._workers.map(score_fold, [Pair(features, InMemory(fold)) for fold in range(self.folds)])
        return [HeldOutScores.concatenate(of_config) for of_config in zip(*by_fold, strict=True)]

    def _features(self, blocks: Sequence[BlockSettings]) -> Handle[TrialFeatures]:
        key = repr(blocks)
        if key not in self._latest_features:
            self._latest_features.clear()
            inputs = Pair(self._corpus, Gathered([self._shared_block(block) for block in blocks]))
            (self._latest_features[key],) = self._workers.store(partial(TrialFeatures.of, settings=blocks), [inputs])
        return self._latest_features[key]

    def _shared_block(self, block: BlockSettings) -> Handle[SharedBlock]:
        key = sharing_key(block)
        if key not in self._shared_blocks:
            fit = partial(fit_block_for_trials, settings=block, threads=self._workers.threads_per_task)
            (self._shared_blocks[key],), (self._entries[key],) = self._workers.store_with_summaries(fit, [self._corpus])
        return self._shared_blocks[key]


def _score_fold(
    item: tuple[TrialFeatures, int],
    summary: CorpusSummary,
    path: Sequence[ClassifierSettings],
    threads: int,
    memory_limit: int | None,
) -> list[HeldOutScores]:
    features, number = item
    vectorizer, terms = features.vectorizer, FittedTerms.of(features.vectorizer)
    check_scorer_suits(path[0], summary.labels, vectorizer, memory_limit)
    training = TrainingSet.in_memory(Workers(threads), features.shard, summary.labels, vectorizer.width)
    if features.validation is None:
        frequencies = terms.document_frequencies  # the vectorizer was fitted on just these rows
        fold = Fold.of(training, [InMemory(features.splits[number])], terms, frequencies)
    else:
        fold = validation_fold(training, terms, InMemory(features.validation))
    scorers: Iterable[Score]
    if path[0].max_size:
        scorers = (fit_pruned(fold.training, vectorizer, settings, rough=True).scores for settings in path)
    else:
        C_values = [settings.fixed_C for settings in path]
        scorers = (fit.scorer.scores for fit in fit_path(fold.training, path[0], C_values, rough=True))
    return list(map(fold.score, scorers))
