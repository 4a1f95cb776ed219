"""A trained model: a vectorizer, a scorer and a decision, in one file."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tfidf_cli.artifacts.reader import Artifact, open_artifact, require, require_count, require_names
from tfidf_cli.artifacts.writer import Contents, save_artifact
from tfidf_cli.data.labels import read_label_type, typed_labels
from tfidf_cli.data.texts import TextsLike
from tfidf_cli.errors import SettingError
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.files import StrPath
from tfidf_cli.frozen import frozen
from tfidf_cli.models.decisions.decision import Decision, MultiLabelDecision, load_decision
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers import load_scorer
from tfidf_cli.models.scorers.protocol import Scorer
from tfidf_cli.phrases import plural
from tfidf_cli.runtime.array_types import Floats2D, Ints
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.declaration import as_dict
from tfidf_cli.settings.schema import ClassifierSettings

Answers = list[Any]  # labels of the type that training was given or, from a multi-label model, lists of them

MAX_SCORES, FEW_CLASSES = 400_000, 30  # the first is rows times classes


@frozen
class TrainingRecord:
    rows: int
    gap: float = 0.0  # see `Fit`
    passes: int = 0
    row_sample: Ints = field(default_factory=lambda: np.zeros(0, np.int32))  # see `row_sample`


@dataclass(frozen=True, repr=False)
class Model:
    """A text classifier. Get one from `tfidf_cli.train`, `tfidf_cli.tune` or `tfidf_cli.load`."""

    vectorizer: Vectorizer
    scorer: Scorer
    decision: Decision
    labels: LabelSpace
    settings: ClassifierSettings
    training: TrainingRecord

    def __repr__(self) -> str:
        sizes = f"{plural(len(self.labels), 'class')}, {plural(self.vectorizer.width, 'term')}"
        return f"<tfidf model: {self.settings.classifier}, {sizes}>"

    @property
    def classes(self) -> list[Any]:
        """The labels that it can give, in the order of the columns of `predict_proba`."""
        return list(self._typed_classes)

    @cached_property
    def _typed_classes(self) -> list[Any]:
        return typed_labels(self.labels.classes, self.labels.type)

    def predict(self, texts: TextsLike) -> Answers:
        """A label for each text or, from a multi-label model, a list of labels.

        `texts` is a list, or a mapping or data frame of columns.
        """
        batches = self.vectorizer.map_rows(self._answers, texts, self.rows_at_a_time)
        return [answer for answers in batches for answer in answers]

    def _answers(self, rows: SparseMatrix) -> Answers:
        classes = self._typed_classes
        if not self.decision.takes_highest_score:
            return self.predict_rows(rows).answer_names(classes)
        return [classes[position] for position in self.labels.class_scores(self.scorer.scores(rows)).best().tolist()]

    def predict_proba(self, texts: TextsLike) -> Floats2D:
        """The probability of each class for each text, shaped (text, class)."""
        batches = self.vectorizer.map_rows(self.predict_rows, texts, self.rows_at_a_time)
        return np.concatenate([predictions.probabilities.to_dense() for predictions in batches])

    def save(self, path: StrPath) -> None:
        """Write it to one file, which `tfidf_cli.load` and the command line read."""
        save_artifact(path, "model", self.saved())

    @cached_property
    def rows_at_a_time(self) -> int | None:
        """A limit, where the scores or embeddings of a whole batch would take far more memory than its text."""
        is_wide = not self.settings.is_sparse and len(self.labels) > FEW_CLASSES
        width = sum(block.width for block in self.vectorizer.blocks if block.settings.is_embedding)
        width += len(self.labels) if is_wide else 0
        return max(MAX_SCORES // width, 1) if width else None

    def predict_rows(self, rows: SparseMatrix) -> Predictions:
        return self.decision.predict(self.scorer.scores(rows), rows.row_is_empty, self.labels)

    def with_abstention(self, min_confidence: float | None = None, abstain_label: str | None = None) -> Model:
        """The model with another cut-off or abstain label. A cut-off of 0 answers every row."""
        decision = self.decision
        if isinstance(decision, MultiLabelDecision):
            if min_confidence is not None:
                raise SettingError("--min-confidence needs a model that gives one label for each row.")
            return self
        if min_confidence is not None:
            decision = replace(decision, min_confidence=min_confidence or None, threshold_never_abstains=False)
        if abstain_label is not None:
            decision = replace(decision, abstain_label=abstain_label)
        return replace(self, decision=decision)

    def saved(self) -> Contents:
        scorer = self.scorer.saved()
        header = {
            "classes": self.labels.classes,
            "label_type": self.labels.type,
            "classifier": as_dict(self.settings),
            "scorer": {"kind": self.scorer.kind, **scorer.header},
            "decision": {"kind": self.decision.kind, **asdict(self.decision)},
            "training": {"rows": self.training.rows, "gap": self.training.gap, "passes": self.training.passes},
        }
        return self.vectorizer.saved() | Contents(header, {**scorer.arrays, "row_sample": self.training.row_sample})

    @classmethod
    def read(cls, artifact: Artifact) -> Model:
        header, vectorizer = artifact.header, Vectorizer.read(artifact)
        decision = load_decision(header["decision"])
        labels = LabelSpace(
            require_names(header["classes"], "the list of classes"),
            isinstance(decision, MultiLabelDecision),
            read_label_type(header),
        )
        require(len(set(typed_labels(labels.classes, labels.type))) == len(labels), "the list of classes")
        require(len(labels) >= (1 if labels.multi_label else 2), "the number of classes")
        decision.check(labels)
        scorer = load_scorer(artifact.part(header["scorer"]), vectorizer.width, labels)
        training = TrainingRecord(
            require_count(header["training"]["rows"], "the number of rows"),
            float(header["training"]["gap"]),
            require_count(header["training"]["passes"], "the number of passes"),
        )
        if "row_sample" in artifact:  # format 1 has none
            training = replace(training, row_sample=artifact.array("row_sample", np.int32))
        return cls(vectorizer, scorer, decision, labels, Config.of(**header["classifier"]).classifier, training)

    @classmethod
    def load(cls, path: StrPath) -> Model:
        with open_artifact(path, "model") as artifact:
            return cls.read(artifact)
