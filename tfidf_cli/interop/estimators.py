"""The vectorizer and the classifier as scikit-learn estimators, for `Pipeline` and `GridSearchCV`."""

from __future__ import annotations

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix, spmatrix
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, check_non_negative, validate_data

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.cells import cell_text
from tfidf_cli.data.labels.checks import check_class_count
from tfidf_cli.data.texts import Texts, TextsLike
from tfidf_cli.features.fitting import fit_transform
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers.linear import LinearScorer
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.array_types import Array, Doubles, Floats, Floats2D
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.class_table import ClassTable
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.selection.fitted_terms import FittedTerms
from tfidf_cli.selection.training import fit_classifier
from tfidf_cli.settings.blocks import NgramSettings
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.declaration import settings_of
from tfidf_cli.settings.schema import ClassifierSettings
from tfidf_cli.workflows.fit_vectorizer import fit_vectorizer

type MatrixLike = ArrayLike | spmatrix


def _estimator_base(settings_class: type, left_out: tuple[str, ...] = (), **extra_defaults: object) -> Any:
    """A base class whose constructor takes these settings, which is where scikit-learn looks for parameters."""
    defaults = {name: setting.default for name, setting in settings_of(settings_class).items() if name not in left_out}
    fields = [(name, object, default) for name, default in (defaults | extra_defaults).items()]
    return dataclasses.make_dataclass("Parameters", fields, bases=(BaseEstimator,), eq=False, repr=False, kw_only=True)


_VectorizerBase: Any = _estimator_base(NgramSettings, blocks=None)
_ClassifierBase: Any = _estimator_base(
    ClassifierSettings, left_out=("scorer", "max_size", "target_accuracy", "abstain_label"), C=1.0
)


class TfidfVectorizer(TransformerMixin, _VectorizerBase):
    """Turns texts into a sparse TF-IDF matrix. Its parameters are the vectorizer settings, such as `min_df`."""

    def fit(self, X: TextsLike, y: object = None) -> Self:
        """Learn the vocabulary and its idf. `y` is ignored."""
        config, texts = self._config_and_texts(X)
        self.vectorizer_ = fit_vectorizer(Workers(), Batch(texts), config)
        return self

    def fit_transform(self, X: TextsLike, y: object = None) -> csr_matrix:
        """Like `fit` and then `transform`, but the texts are tokenised only once."""
        config, texts = self._config_and_texts(X)
        self.vectorizer_, rows = fit_transform(Workers(), texts, config.blocks)
        return rows.to_scipy(self.vectorizer_.width)

    def transform(self, X: TextsLike) -> csr_matrix:
        """One float32 row for each text."""
        check_is_fitted(self)
        return self.vectorizer_.transform(X)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """The term of each column."""
        check_is_fitted(self)
        return self.vectorizer_.terms()

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term."""
        return {term: column for column, term in enumerate(self.get_feature_names_out())}

    @property
    def idf_(self) -> Doubles:
        """The inverse document frequency of each column."""
        return self.vectorizer_.idf

    def _config_and_texts(self, X: TextsLike) -> tuple[Config, Texts]:
        config = Config.of(**self.get_params())
        return config, Texts.of(X, columns_read_by(config.blocks))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class LinearClassifier(ClassifierMixin, _ClassifierBase):
    """Logistic regression, a linear SVM or naive Bayes on any matrix. Its parameters are the classifier settings."""

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on one label for each row."""
        settings = self._settings()
        matrix, labels = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(labels)
        if settings.classifier == "nb":
            check_non_negative(matrix, "naive Bayes")
        self.classes_, positions = np.unique(labels, return_inverse=True)
        self.label_space_ = LabelSpace(list(map(cell_text, self.classes_.tolist())), multi_label=False)
        check_class_count(self.label_space_.classes, multi_label=False)

        shard = Shard(_as_rows(matrix), IntLists.singletons(positions), _row_weights(sample_weight, labels))
        training = TrainingSet.in_memory(Workers(), shard, self.label_space_, matrix.shape[1])
        fitted = fit_classifier(training, FittedTerms.guess(shard.rows, training.width), settings)
        self.scorer_, self.decision_ = fitted.fit.scorer, fitted.decision
        return self

    def decision_function(self, X: MatrixLike) -> Array:
        """A score for each row and class. Two classes share one score, which is positive for the second."""
        scores = self._scores(X)
        return scores[:, 0] if self.label_space_.is_binary else scores

    def predict(self, X: MatrixLike) -> Array:
        """A label for each row."""
        best = self._predictions(X).best
        return self.classes_[best]

    def predict_proba(self, X: MatrixLike) -> Floats2D:
        """The probability of each class for each row, in the order of `classes_`."""
        return self._predictions(X).probabilities.to_dense()

    @property
    def coef_(self) -> Floats2D:
        """With `term_weights`, these multiply the rows after they are scaled and normalised again."""
        return self._linear_scorer().weights.T

    @property
    def intercept_(self) -> Floats:
        return self._linear_scorer().intercepts

    def _linear_scorer(self) -> LinearScorer:
        if not isinstance(self.scorer_, LinearScorer):
            raise AttributeError(f"a {self.scorer_.kind} scorer has no dense coefficients")
        return self.scorer_

    def _settings(self) -> ClassifierSettings:
        parameters = self.get_params()
        for name, value in parameters.items():
            if isinstance(value, dict):  # its keys are labels, which need not be strings here
                parameters[name] = {cell_text(label): amount for label, amount in value.items()}
        return Config.of(**parameters).classifier

    def _scores(self, X: MatrixLike) -> Floats2D:
        check_is_fitted(self)
        scores = self.scorer_.scores(_as_rows(validate_data(self, X, accept_sparse="csr", reset=False)))
        return scores.to_dense() if isinstance(scores, ClassTable) else scores

    def _predictions(self, X: MatrixLike) -> Predictions:
        scores = self._scores(X)
        return self.decision_.predict(scores, np.zeros(len(scores), bool), self.label_space_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = self.classifier == "nb"
        return tags


def expected_failed_checks(classifier: LinearClassifier) -> dict[str, str]:
    """The checks of scikit-learn's `check_estimator` that it does not pass, each with the reason."""
    failures = dict.fromkeys(
        ("check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"),
        "The check allows a relative difference of 1e-7. The solver works in float32 and stops at a small duality "
        "gap, and a calibration depends on how the rows fall into folds.",
    )
    if classifier.classifier == "nb":
        with_negative_values = ("check_class_weight_classifiers", "check_decision_proba_consistency")
        failures |= dict.fromkeys(with_negative_values, "The check passes negative values, which naive Bayes refuses.")
    return failures


def _row_weights(sample_weight: ArrayLike | None, labels: Array) -> Floats:
    weights = np.ones(len(labels), np.float32) if sample_weight is None else np.array(sample_weight, np.float32)
    check_consistent_length(labels, weights)
    if weights.ndim != 1 or not (weights >= 0).all():
        raise ValueError("sample_weight must hold one number from 0 up for each row.")
    return weights


def _as_rows(X: MatrixLike) -> SparseMatrix:
    matrix = csr_matrix(X, copy=True)
    matrix.sum_duplicates()
    return SparseMatrix.from_scipy(matrix)
