"""The kinds of scorer. Each turns rows of features into a score for each class."""

from collections.abc import Iterator, Sequence

from tfidf_cli.artifacts.reader import Artifact, known_kind
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers.linear import LinearScorer
from tfidf_cli.models.scorers.naive_bayes import NaiveBayesScorer
from tfidf_cli.models.scorers.protocol import Fit, Scorer
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.settings.schema import ClassifierSettings

SCORERS: dict[str, type[Scorer]] = {  # by the value of --classifier
    "logistic": LinearScorer,
    "svm": LinearScorer,
    "nb": NaiveBayesScorer,
}


def fit_scorer(training: TrainingSet, settings: ClassifierSettings, rough: bool = False) -> Fit:
    return next(fit_path(training, settings, [settings.fixed_C], rough))


def fit_path(
    training: TrainingSet, settings: ClassifierSettings, C_values: Sequence[float], rough: bool
) -> Iterator[Fit]:
    """See `Scorer.fit_path`."""
    scorer = _sparse_scorer() if settings.is_sparse else SCORERS[settings.classifier]
    return scorer.fit_path(training, settings, C_values, rough)


def _sparse_scorer() -> type[Scorer]:
    """Imported late, as most commands do not need it."""
    from tfidf_cli.models.scorers.sparse import SparseScorer

    return SparseScorer


def load_scorer(saved: Artifact, width: int, labels: LabelSpace) -> Scorer:
    if saved.header["kind"] == "sparse":
        return _sparse_scorer().load(saved, width, labels)
    by_kind = {scorer.kind: scorer for scorer in SCORERS.values()}
    return known_kind(by_kind, saved.header["kind"], "scorer").load(saved, width, labels)
