"""From scores to probabilities and answers."""

from __future__ import annotations

from dataclasses import field, fields
from typing import ClassVar

import numpy as np

from tfidf_cli.artifacts.reader import FromNewerRelease, known_kind, require
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import JsonObject
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers.protocol import Scores
from tfidf_cli.runtime.array_types import Array, Floats2D, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.scoring.class_table import ClassTable
from tfidf_cli.scoring.predictions import Predictions

DEFAULT_ABSTAIN_LABEL = "ABSTAIN"
MAX_EXPONENT = 80  # exp of more overflows a float32


@frozen
class SingleLabelDecision:
    """The probabilities are softmax(scale * scores ** power), and the answer is the most probable class."""

    kind: ClassVar[str] = "single_label"

    scale: float = 1.0
    threshold_class: int | None = None  # this class is the answer exactly when its probability reaches `threshold`
    threshold: float = 0.5
    min_confidence: float | None = None  # abstain below this
    abstain_label: str = DEFAULT_ABSTAIN_LABEL
    threshold_never_abstains: bool = False  # abstaining on `threshold_class` would lose its promised recall
    power: float = 1.0  # see `raised_to`

    @property
    def takes_highest_score(self) -> bool:
        """Whether the answers can be found without the probabilities."""
        return self.threshold_class is None and self.min_confidence is None

    def probabilities(self, scores: ClassTable) -> ClassTable:
        scaled = raised_to(scores.values, self.power) * np.float32(self.scale)
        return scores.with_values(softmax(scaled, scores.classes_in_last_column))

    def predict(self, raw_scores: Scores, no_known_terms: Mask, labels: LabelSpace) -> Predictions:
        scores = labels.class_scores(raw_scores)
        probabilities, best = self.probabilities(scores), scores.best(other_than=self.threshold_class)
        if self.threshold_class is not None:
            best = np.where(probabilities.of_class(self.threshold_class) >= self.threshold, self.threshold_class, best)
        abstained = None
        if self.min_confidence is not None:
            abstained = no_known_terms | (probabilities.at(best) < self.min_confidence)
            abstained &= ~self.never_abstains(best)
        return Predictions(labels.classes, probabilities, best, no_known_terms, None, abstained, self.abstain_label)

    def never_abstains(self, best_guesses: Array) -> Mask:
        return (best_guesses == self.threshold_class) & bool(self.threshold_never_abstains)

    def stored_thresholds(self, labels: LabelSpace) -> dict[str, float] | None:
        return None if self.threshold_class is None else {labels.classes[self.threshold_class]: self.threshold}

    def check(self, labels: LabelSpace) -> None:
        require(_are_numbers([self.scale, self.threshold, self.min_confidence or 0]), "the decision")
        require(_are_numbers([self.power]) and 0 < self.power <= 1, "the power of the scores")
        require(self.threshold_class is None or _are_classes([self.threshold_class], labels), "the threshold's class")
        require(isinstance(self.abstain_label, str), "the abstain label")


@frozen
class MultiLabelDecision:
    """Each probability is sigmoid(scale * score + offset + bend * max(score - knee, 0)).

    The bend is there because most scores are far below zero, and one slope cannot fit both them and the few that
    matter. The answers are the classes whose probabilities reach their thresholds.
    """

    kind: ClassVar[str] = "multi_label"
    takes_highest_score: ClassVar[bool] = False

    thresholds: list[float]  # one for each class
    scale: float = 1.0
    offset: float = 0.0
    bend: float = 0.0
    knee: float = 0.0
    at_least_one: bool = False  # a row that reaches no threshold gets its best guess
    # `at_least_one` never adds these, as the user set their thresholds.
    strict_classes: list[int] = field(default_factory=list)

    def probabilities(self, scores: ClassTable) -> ClassTable:
        values = scores.values
        log_odds = values * np.float32(self.scale) + self.offset + self.bend * np.maximum(values - self.knee, 0)
        return scores.with_values(sigmoid(log_odds))

    def predict(self, raw_scores: Scores, no_known_terms: Mask, labels: LabelSpace) -> Predictions:
        scores = labels.class_scores(raw_scores)
        probabilities, best, rows = self.probabilities(scores), scores.best(), np.arange(len(scores))
        thresholds = np.array(self.thresholds, np.float32)
        is_answer = probabilities.listed_values >= (
            thresholds if scores.shortlists is None else thresholds[scores.shortlists]
        )
        if self.at_least_one:
            needs_best_guess = ~is_answer.any(axis=1) & ~np.isin(best, self.strict_classes)
            is_answer[rows, scores.columns_of(rows, best)] |= needs_best_guess
        answers = IntLists(scores.listed_classes[is_answer].astype(np.int32), offsets_of(is_answer.sum(axis=1)))
        return Predictions(labels.classes, probabilities, best, no_known_terms, answers)

    def stored_thresholds(self, labels: LabelSpace) -> dict[str, float]:
        return dict(zip(labels.classes, self.thresholds, strict=True))

    def check(self, labels: LabelSpace) -> None:
        require(_are_numbers([self.scale, self.offset, self.bend, self.knee, *self.thresholds]), "the decision")
        require(len(self.thresholds) == len(labels), "the number of thresholds")
        require(_are_classes(self.strict_classes, labels), "a threshold's class")


type Decision = SingleLabelDecision | MultiLabelDecision
DECISIONS: dict[str, type[Decision]] = {"single_label": SingleLabelDecision, "multi_label": MultiLabelDecision}


def load_decision(header: JsonObject) -> Decision:
    """Call `check` on the result once the classes are known."""
    decision_class = known_kind(DECISIONS, header["kind"], "decision")
    values = {name: value for name, value in header.items() if name != "kind"}
    if unknown := sorted(set(values) - {own.name for own in fields(decision_class)}):
        raise FromNewerRelease(f"its decision has {unknown[0]!r}")
    return decision_class(**values)


def raised_to(scores: Floats2D, power: float) -> Floats2D:
    """Keeps their signs and order. Among thousands of classes, a little evidence says much, and more adds little."""
    return scores if power == 1 else np.sign(scores) * np.abs(scores) ** np.float32(power)


def softmax(scores: Array, classes_in_last_column: int) -> Array:
    """The probability of one class of each column. Only the last column may stand for several."""
    by_class = np.array(scores.T, order="C")  # NumPy is slow at reducing along a short axis
    by_class -= np.maximum.reduce(by_class)
    np.exp(by_class, out=by_class)
    # NumPy would add up a single row in another order, and so change the last digit.
    totals = np.add.accumulate(by_class)[-1] if len(scores) == 1 else by_class.sum(axis=0)
    if classes_in_last_column != 1:
        totals += (classes_in_last_column - 1) * by_class[-1]
    by_class /= totals
    return np.ascontiguousarray(by_class.T)


def sigmoid(scores: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-scores, MAX_EXPONENT)))


def _are_numbers(values: list[float]) -> bool:
    largest = float(np.finfo(np.float32).max)
    return all(isinstance(value, int | float) and abs(value) <= largest for value in values)


def _are_classes(positions: list[int], labels: LabelSpace) -> bool:
    return all(type(position) is int and 0 <= position < len(labels) for position in positions)
