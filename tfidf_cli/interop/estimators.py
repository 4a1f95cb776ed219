"""The vectorizer and the classifier as scikit-learn estimators, for `Pipeline` and `GridSearchCV`."""

from __future__ import annotations

import dataclasses
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, check_non_negative, validate_data

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.corpus.batch import Batch, Texts
from tfidf_cli.corpus.table import cell_text
from tfidf_cli.features.fitting import vectorize_all
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.models.examples import Examples, Shard, check_classes
from tfidf_cli.models.support import Support
from tfidf_cli.models.training import fit_classifier
from tfidf_cli.parallel.workers import Workers
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import ClassifierSettings, VectorizerSettings
from tfidf_cli.workflows.stages import fit_vectorizer


def _with_parameters(settings: type, *left_out: str, **extra: Any) -> Any:
    """A base class whose constructor takes these settings, which is where scikit-learn looks for parameters."""
    defaults = {each.name: each.default for each in dataclasses.fields(settings) if each.name not in left_out} | extra
    fields = [(name, Any, default) for name, default in defaults.items()]
    return dataclasses.make_dataclass("Parameters", fields, bases=(BaseEstimator,), eq=False, repr=False, kw_only=True)


class TfidfVectorizer(TransformerMixin, _with_parameters(VectorizerSettings, blocks=None)):  # type: ignore[misc]
    """Texts to a sparse matrix. The parameters are the vectorizer settings."""

    def fit(self, X: Any, y: Any = None) -> Self:
        config, batch = self._prepare(X)
        self.vectorizer_ = fit_vectorizer(Workers(), batch, config)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> csr_matrix:
        config, batch = self._prepare(X)
        self.vectorizer_, rows = vectorize_all(Workers(), batch, config.blocks)
        return rows.to_scipy(self.vectorizer_.width)

    def transform(self, X: Any) -> csr_matrix:
        check_is_fitted(self)
        return self.vectorizer_.transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.vectorizer_.terms().tolist(), object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.get_feature_names_out())}

    @property
    def idf_(self) -> np.ndarray:
        return self.vectorizer_.idf

    def _prepare(self, X: Any) -> tuple[Config, Batch[Texts]]:
        config = Config().updated(**self.get_params())
        return config, Batch(Texts.of(X, columns_read_by(config.blocks)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


_ClassifierParameters = _with_parameters(ClassifierSettings, "max_size", "target_accuracy", "abstain_label")


class LinearClassifier(ClassifierMixin, _ClassifierParameters):  # type: ignore[misc, valid-type]
    """Logistic regression, a linear SVM or naive Bayes on any matrix. The parameters are the classifier settings."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        given = {
            name: {cell_text(label): each for label, each in value.items()} if isinstance(value, dict) else value
            for name, value in self.get_params().items()
        }
        settings = Config().updated(**given).classifier
        X, y = validate_data(self, X, y, accept_sparse="csr")
        if settings.classifier == "nb":
            check_non_negative(X, "naive Bayes")
        check_classification_targets(y)
        self.classes_, places = np.unique(y, return_inverse=True)
        weights = np.ones(len(y), np.float32) if sample_weight is None else np.array(sample_weight, np.float32)
        check_consistent_length(y, weights)
        if weights.ndim != 1 or not (weights >= 0).all():
            raise ValueError("sample_weight must hold one number from 0 up for each row.")
        names = list(map(cell_text, self.classes_.tolist()))
        check_classes(names, len(y), multi_label=False)
        shard = Shard(_rows(X), Lists.singletons(places), weights)
        examples = Examples.in_memory(shard, names, False, X.shape[1], Workers())
        examples = dataclasses.replace(examples, support=Support.guess(shard.rows, examples.width))
        self.linear_, self.decision_ = fit_classifier(examples, settings)
        return self

    @property
    def coef_(self) -> np.ndarray:
        """With `term_weights`, these multiply the rows after they are scaled and normalised again."""
        return self.linear_.weights.T

    @property
    def intercept_(self) -> np.ndarray:
        return self.linear_.intercepts

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        best = self._predictions(X).best
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._predictions(X).probabilities

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.linear_.scores(_rows(validate_data(self, X, accept_sparse="csr", reset=False)))

    def _predictions(self, X: Any) -> Predictions:
        scores = self._scores(X)
        return self.decision_.predict(scores, np.zeros(len(scores), bool), list(map(str, self.classes_)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _rows(X: Any) -> Matrix:
    matrix = csr_matrix(X, copy=True)
    matrix.sum_duplicates()
    return Matrix.from_scipy(matrix)
