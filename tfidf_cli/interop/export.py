"""A model as a pipeline of stock scikit-learn classes, where that gives the same predictions."""

from __future__ import annotations

from collections.abc import Iterator

import joblib
import numpy as np
import sklearn
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from tfidf_cli.errors import SettingError
from tfidf_cli.features.blocks.ngrams.block import NgramBlock
from tfidf_cli.features.blocks.ngrams.normalizing import SKLEARN_PATTERNS, preprocess_like_sklearn
from tfidf_cli.files import StrPath, atomic_write
from tfidf_cli.frozen import frozen
from tfidf_cli.models.decisions.decision import MultiLabelDecision
from tfidf_cli.models.model import Model
from tfidf_cli.models.scorers.linear import LinearScorer
from tfidf_cli.notes import note
from tfidf_cli.runtime.array_types import Floats


@frozen
class Exported:
    to: str
    version: str


def save_pipeline(model: Model, path: StrPath) -> Exported:
    pipeline = to_sklearn(model)
    with atomic_write(path) as stream:
        joblib.dump(pipeline, stream)
    return Exported("sklearn", sklearn.__version__)


def to_sklearn(model: Model) -> Pipeline:
    """Every classifier becomes a LogisticRegression, which is a linear scorer with the same probabilities."""
    if obstacles := list(dict.fromkeys(_obstacles(model))):
        raise SettingError(f"scikit-learn has no stock equivalent of {'; nor of '.join(obstacles)}.")
    scorer, blocks = model.scorer, [block for block in model.vectorizer.blocks if isinstance(block, NgramBlock)]
    assert isinstance(scorer, LinearScorer)
    if any(block.settings.analyzer != "word" or not block.settings.token_pattern for block in blocks):
        note(
            "The pipeline tokenises as scikit-learn does. That made no difference on the training text, but on new "
            "text with combining marks, decomposed accents or a script without spaces, predictions can differ."
        )
    vectorizers = [(f"block{number}", _sklearn_vectorizer(block)) for number, block in enumerate(blocks, 1)]
    steps = [("tfidf", vectorizers[0][1] if len(vectorizers) == 1 else FeatureUnion(vectorizers))]
    if scorer.term_weights is not None:
        steps += [("term_weights", _multiplier(scorer.term_weights)), ("normalize", Normalizer())]
    classifier = LogisticRegression()
    classifier.classes_ = np.array(model.classes, object if model.labels.type == "str" else None)
    classifier.n_features_in_ = model.vectorizer.width
    classifier.coef_ = scorer.weights.T.astype(np.float64) * model.decision.scale
    classifier.intercept_ = scorer.intercepts.astype(np.float64) * model.decision.scale
    return Pipeline([*steps, ("classifier", classifier)])


def _obstacles(model: Model) -> Iterator[str]:
    decision = model.decision
    if isinstance(decision, MultiLabelDecision):
        yield "the stored thresholds of a multi-label model"
    else:
        if decision.threshold_class is not None:
            yield "a stored threshold (train without --threshold, --target-precision and --target-recall)"
        if decision.min_confidence is not None:
            yield "a stored cut-off for abstaining (train without --target-accuracy)"
    if not isinstance(model.scorer, LinearScorer):
        yield f"a {model.scorer.kind} scorer (train with --scorer dense)"
    for block in model.vectorizer.blocks:
        yield from _ngram_obstacles(block) if isinstance(block, NgramBlock) else [f"a block of {block.settings.kind}"]


def _ngram_obstacles(block: NgramBlock) -> Iterator[str]:
    settings = block.settings
    if settings.tf == "relative":
        yield "relative tf (train with another --tf)"
    if settings.stem and settings.analyzer == "word":
        yield "stemming (train without --stem)"
    if settings.column:
        yield "a block that reads its own column (join the columns with --text-column)"
    if block.differs_from_sklearn and settings.analyzer == "word":
        pattern = SKLEARN_PATTERNS[settings.tokens]
        yield f"the default tokeniser, which differed on some training text (train with --token-pattern '{pattern}')"
    elif block.differs_from_sklearn:
        yield "composing accents, which changed some training text (convert it to NFC, or use --strip-accents)"
    if len(set(block.terms().tolist())) < block.width:
        yield "tokens that spell the same as an n-gram (use a --token-pattern that matches no spaces)"


def _sklearn_vectorizer(block: NgramBlock) -> TfidfVectorizer:
    settings = block.settings
    vectorizer = TfidfVectorizer(
        analyzer=settings.analyzer,
        ngram_range=settings.ngram_range,
        lowercase=settings.lowercase,
        strip_accents=settings.strip_accents,
        vocabulary={term: column for column, term in enumerate(block.terms().tolist())},
        binary=settings.tf == "binary",
        sublinear_tf=settings.tf == "log",
        norm=None if settings.norm == "none" else settings.norm,
    )
    if settings.analyzer == "word":
        stop_words = [
            preprocess_like_sklearn(word, settings.lowercase, settings.strip_accents) for word in settings.stop_words
        ]
        pattern = settings.token_pattern or SKLEARN_PATTERNS[settings.tokens]
        vectorizer.set_params(token_pattern=pattern, stop_words=stop_words or None)
    vectorizer.idf_ = block.idf()
    return vectorizer


def _multiplier(factors: Floats) -> StandardScaler:
    """A step that multiplies each column by its factor."""
    scaler = StandardScaler(with_mean=False)
    with np.errstate(divide="ignore"):
        scaler.scale_, scaler.n_features_in_ = 1 / factors.astype(np.float64), len(factors)
    return scaler
