"""Choosing between dense and sparse weights, and refusing what neither could do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.notes import note
from tfidf_cli.runtime.limits import available_memory
from tfidf_cli.settings.blocks import BlockSettings
from tfidf_cli.settings.schema import MANY_CLASSES, ClassifierSettings

BYTES_PER_DENSE_WEIGHT = 12  # the solver's own, the result, and the copy that scores
SMALL_BYTES = 200_000_000  # too little to be worth asking the system how much memory is free


def with_scorer(settings: ClassifierSettings, labels: LabelSpace) -> ClassifierSettings:
    """The settings with `scorer` filled in, if it is to be sparse. At a given C, the model stays scikit-learn's."""
    can_be_sparse = settings.classifier == "logistic" and settings.term_weights == "none"
    if settings.is_sparse and not can_be_sparse:
        raise SettingError("--scorer sparse is a logistic regression. Leave out --classifier and --term-weights.")
    if settings.scorer is None and len(labels) >= MANY_CLASSES and can_be_sparse and settings.C is None:
        note(
            f"With {len(labels):,} classes, the weights are sparse. --scorer dense gives every term one for each class."
        )
        return replace(settings, scorer="sparse")
    return settings


def refuse_naive_bayes_on_embeddings(settings: ClassifierSettings, blocks: Sequence[BlockSettings]) -> None:
    if "nb" in (settings.classifier, settings.term_weights) and any(block.is_embedding for block in blocks):
        raise SettingError(
            "Naive Bayes needs counts, and embeddings are not counts. Leave out --classifier nb and --term-weights nb."
        )


def check_scorer_suits(
    settings: ClassifierSettings, labels: LabelSpace, vectorizer: Vectorizer, memory_limit: int | None
) -> None:
    refuse_naive_bayes_on_embeddings(settings, vectorizer.settings)
    width = vectorizer.width
    needed = BYTES_PER_DENSE_WEIGHT * width * labels.score_columns
    if not settings.is_sparse and needed > SMALL_BYTES and needed > (memory_limit or available_memory()):
        raise DataError(
            f"Dense weights for {width:,} terms and {len(labels):,} classes need about {needed / 1e9:.1f} GB, which "
            "is over the memory limit. Pass --scorer sparse, or keep fewer terms with --min-df or --max-features."
        )
