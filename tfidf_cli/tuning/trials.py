"""Scoring settings on held-out rows. Whatever needs labels stays in its fold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from tfidf_cli.models.examples import Examples
from tfidf_cli.models.fitting import fit_path
from tfidf_cli.models.held_out import HeldOut, score_fold
from tfidf_cli.models.pruning import fit_pruned
from tfidf_cli.models.support import Support
from tfidf_cli.parallel.workers import Handle, Workers
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import ClassifierSettings, VectorizerSettings
from tfidf_cli.tuning.corpus import Facts
from tfidf_cli.tuning.counts import Counts, Prepared


def _score_path(
    item: tuple[Prepared, int], facts: Facts, path: Sequence[ClassifierSettings], jobs: int
) -> list[HeldOut]:
    prepared, fold = item
    vectorizer = prepared.vectorizer
    examples = Examples.in_memory(prepared.shard, facts.classes, facts.multi_label, vectorizer.width, Workers(jobs))
    support = Support.of(vectorizer) if facts.training_rows == facts.rows else None  # validation rows are new text
    examples = replace(examples, support=support, folds=[prepared.folds], held_out=fold)
    fits: Iterable[Any] = fit_path(examples, path[0], [each.C for each in path], rough=True)
    if path[0].max_size:
        fits = (fit_pruned(examples, vectorizer, each, rough=True) for each in path)
    return [score_fold(examples, fit.scores) for fit in fits]


class Bench:
    """Runs trials on a corpus, and counts their work."""

    def __init__(self, workers: Workers, corpus: Handle, facts: Facts, allowance: float, prunes: bool) -> None:
        self._workers, self._corpus, self._facts = workers, corpus, facts
        self._jobs = workers.jobs if workers.shares_memory else 1
        self._counts: dict[str, tuple[Handle, int]] = {}
        self._prepared: tuple[str, Handle] = ("", None)
        self.work = 0.0
        # As many folds as leave room for about ten fits on words and characters, and an even number for two cores.
        affordable = allowance / ((180 if prunes else 60) * facts.pass_cost(2 * facts.text_bytes))
        self.folds = min(facts.fold_count, max(int(affordable) // 2 * 2, 2))

    def cost(self, configs: Sequence[Config]) -> float:
        entries = counting = 0.0
        for block in configs[0].blocks:
            guess = (
                self._facts.text_bytes
                * (0.15 if block.analyzer == "word" else 0.5)
                * (block.ngram_range[1] - block.ngram_range[0] + 1)
            )
            known = self._counts.get(_counting_key(block))
            entries += known[1] if known else guess
            counting += 0 if known else guess * (1.5e-7 if block.analyzer == "word" else 6e-8)
        passes = 2 if configs[0].classifier.classifier == "nb" else 3 + 2.5 * len(configs)
        if configs[0].classifier.max_size:
            passes = 18 * len(configs)
        return counting + entries * 1e-8 + self.folds * passes * self._facts.pass_cost(entries)

    def run(self, configs: Sequence[Config]) -> list[HeldOut]:
        """Held-out scores for configs that differ only in a rising C."""
        self.work += self.cost(configs)
        blocks = configs[0].blocks
        if self._prepared[0] != repr(blocks):
            self._prepared = ("", None)  # frees the last one first
            inputs = (self._corpus, [self._counted(block) for block in blocks])
            self._prepared = repr(blocks), self._workers.keep(Prepared.of, [inputs], blocks)[0][0]
        items = [(self._prepared[1], fold) for fold in range(self.folds)]
        paths = self._workers.map(
            _score_path, items, self._facts, [config.classifier for config in configs], self._jobs
        )
        return [HeldOut.concatenate(folds) for folds in zip(*paths, strict=True)]

    def _counted(self, block: VectorizerSettings) -> Handle:
        key = _counting_key(block)
        if key not in self._counts:
            (handle,), (entries,) = self._workers.keep(
                Counts.of, [self._corpus], block, self._jobs, describe=Counts.entries
            )
            self._counts[key] = handle, entries
        return self._counts[key][0]


def _counting_key(block: VectorizerSettings) -> str:
    """Weighting does not change the counts, except that binary tf changes what `max_features` keeps."""
    return repr(replace(block, tf=block.tf if block.max_features else "count", idf="none", norm="none"))
