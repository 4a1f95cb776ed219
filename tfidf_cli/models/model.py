"""A trained model: a vectorizer, a linear scorer and a decision, in one file."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tfidf_cli import artifacts
from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.artifacts import require
from tfidf_cli.errors import SettingError
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.files import StrPath
from tfidf_cli.models.decision import Decision
from tfidf_cli.models.linear import Linear
from tfidf_cli.native import FloatGrid
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import ClassifierSettings


@dataclass(frozen=True, repr=False)
class Model:
    vectorizer: Vectorizer
    classes: list[str]
    linear: Linear
    decision: Decision
    settings: ClassifierSettings
    rows: int  # that it was trained on

    def __repr__(self) -> str:
        return (
            f"<tfidf model: {self.settings.classifier}, {len(self.classes)} classes, {self.vectorizer.width:,} terms>"
        )

    @property
    def multi_label(self) -> bool:
        return self.decision.multi_label

    def predict(self, texts: Any) -> list[Any]:
        """A label, or for a multi-label model a list of them, for each text.

        `texts` is a list, or a mapping of column names to lists.
        """
        return [
            answer
            for predictions in self.vectorizer.map_rows(self.predict_rows, texts)
            for answer in self.answers(predictions)
        ]

    def predict_proba(self, texts: Any) -> FloatGrid:
        """Probabilities, shaped (text, class), in the order of `classes`."""
        return np.concatenate(
            [predictions.probabilities for predictions in self.vectorizer.map_rows(self.predict_rows, texts)]
        )

    def answers(self, predictions: Predictions) -> list[Any]:
        labels = predictions.answers
        return labels.tolist() if self.multi_label else np.array(labels.names, object)[labels.ids.items].tolist()

    def predict_rows(self, rows: Matrix) -> Predictions:
        return self.decision.predict(self.linear.scores(rows), rows.lengths == 0, self.classes)

    def abstaining(self, min_confidence: float | None = None, abstain_label: str | None = None) -> Model:
        """The model with another cut-off or abstain label. A cut-off of 0 answers every row."""
        decision = self.decision
        if min_confidence is not None:
            if self.multi_label:
                raise SettingError("--min-confidence needs a model that gives one label for each row.")
            decision = replace(decision, min_confidence=min_confidence or None)
        return replace(
            self, decision=decision if abstain_label is None else replace(decision, abstain_label=abstain_label)
        )

    def saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        header, arrays = self.vectorizer.saved()
        header |= {
            "classes": self.classes,
            "classifier": dataclasses.asdict(self.settings),
            "decision": dataclasses.asdict(self.decision),
            "training": {"rows": self.rows, "gap": self.linear.gap, "passes": self.linear.passes},
        }
        precision = np.float16 if self.settings.max_size else np.float32
        arrays = arrays | {
            "weights": self.linear.weights.astype(precision, copy=False),
            "intercepts": self.linear.intercepts,
        }
        if self.linear.term_weights is not None:
            arrays["term_weights"] = self.linear.term_weights.astype(precision)
        return header, arrays

    def save(self, path: StrPath) -> None:
        artifacts.save(path, "model", *self.saved())

    @classmethod
    def load(cls, path: StrPath) -> Model:
        with artifacts.open_artifact(path, "model") as archive:
            return cls.read(archive)

    @classmethod
    def read(cls, archive: artifacts.Archive) -> Model:
        header, vectorizer = archive.header, Vectorizer.read(archive)
        classes, decision, training = header["classes"], Decision(**header["decision"]), header["training"]
        weights, intercepts = archive.array("weights", np.float32, 2), archive.array("intercepts", np.float32)
        scale = archive.array("term_weights", np.float32) if "term_weights" in archive else None
        columns = 1 if len(classes) == 2 and not decision.multi_label else len(classes)
        require(weights.shape == (vectorizer.width, columns) and len(intercepts) == columns > 0, "the weights' shape")
        require(scale is None or len(scale) == vectorizer.width, "the term weights' shape")
        linear = Linear(weights, intercepts, scale, training["gap"], training["passes"])
        settings = Config().updated(**header["classifier"]).classifier
        return cls(vectorizer, classes, linear, decision, settings, training["rows"])
