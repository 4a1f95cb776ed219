"""A model as a pipeline of stock scikit-learn classes, where that gives the same predictions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import joblib
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from tfidf_cli.errors import SettingError
from tfidf_cli.features.block import Block
from tfidf_cli.features.characters import fold
from tfidf_cli.features.tokens import PLAIN_PATTERNS
from tfidf_cli.files import StrPath, atomic_write
from tfidf_cli.models.model import Model
from tfidf_cli.notes import note


def save_pipeline(model: Model, path: StrPath) -> None:
    pipeline = to_sklearn(model)
    with atomic_write(path) as stream:
        joblib.dump(pipeline, stream)


def to_sklearn(model: Model) -> Pipeline:
    """Every classifier becomes a LogisticRegression, which is a linear scorer with the same probabilities."""
    if obstacles := list(dict.fromkeys(_obstacles(model))):
        raise SettingError(f"scikit-learn has no stock equivalent of {'; nor of '.join(obstacles)}.")
    if any(block.analyzer != "word" or not block.token_pattern for block in model.vectorizer.settings):
        note(
            "The pipeline tokenises as scikit-learn does. That made no difference on the training text, but on new "
            "text with combining marks, decomposed accents or a script without spaces, predictions can differ."
        )
    blocks = [(f"block{at + 1}", _vectorizer(block)) for at, block in enumerate(model.vectorizer.blocks)]
    steps: list[tuple[str, Any]] = [("tfidf", blocks[0][1] if len(blocks) == 1 else FeatureUnion(blocks))]
    linear, width = model.linear, model.vectorizer.width
    if linear.term_weights is not None:
        scaler = StandardScaler(with_mean=False)
        with np.errstate(divide="ignore"):
            scaler.scale_, scaler.n_features_in_ = 1 / linear.term_weights.astype(np.float64), width
        steps += [("term_weights", scaler), ("normalize", Normalizer())]
    classifier = LogisticRegression(C=model.settings.C)
    classifier.classes_, classifier.n_features_in_ = np.array(model.classes, object), width
    classifier.coef_ = linear.weights.T.astype(np.float64) * model.decision.scale
    classifier.intercept_ = linear.intercepts.astype(np.float64) * model.decision.scale
    return Pipeline([*steps, ("classifier", classifier)])


def _obstacles(model: Model) -> Iterator[str]:
    decision = model.decision
    if decision.multi_label:
        yield "the stored thresholds of a multi-label model"
    elif decision.favoured is not None:
        yield "a stored threshold (train without --threshold, --target-precision and --target-recall)"
    if decision.min_confidence is not None:
        yield "a stored cut-off for abstaining (train without --target-accuracy)"
    for block in model.vectorizer.blocks:
        settings = block.settings
        if settings.tf == "relative":
            yield "relative tf (train with another --tf)"
        if settings.stem and settings.analyzer == "word":
            yield "stemming (train without --stem)"
        if settings.column:
            yield "a block that reads its own column (join the columns with --text-column)"
        if block.mended and settings.analyzer == "word":
            pattern = PLAIN_PATTERNS[settings.tokens]
            yield f"the default tokeniser, which mended some training tokens (train with --token-pattern '{pattern}')"
        elif block.mended:
            yield "composing accents, which changed some training text (convert it to NFC, or use --strip-accents)"
        if len(set(block.terms().tolist())) < block.width:
            yield "tokens that spell the same as an n-gram (use a --token-pattern that matches no spaces)"


def _vectorizer(block: Block) -> TfidfVectorizer:
    settings = block.settings
    words = {}
    if settings.analyzer == "word":
        stop_words = [fold(word, settings.lowercase, settings.strip_accents) for word in settings.stop_words]
        words = {
            "token_pattern": settings.token_pattern or PLAIN_PATTERNS[settings.tokens],
            "stop_words": stop_words or None,
        }
    vectorizer = TfidfVectorizer(
        analyzer=settings.analyzer,
        ngram_range=settings.ngram_range,
        lowercase=settings.lowercase,
        strip_accents=settings.strip_accents,
        vocabulary={term: column for column, term in enumerate(block.terms().tolist())},
        binary=settings.tf == "binary",
        sublinear_tf=settings.tf == "log",
        norm=None if settings.norm == "none" else settings.norm,
        **words,
    )
    vectorizer.idf_ = block.idf
    return vectorizer
