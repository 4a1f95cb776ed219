"""Fitting a whole decision: first its probabilities, then its thresholds and cut-off."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from tfidf_cli.models.class_weights import class_weights
from tfidf_cli.models.decisions.calibration import fit_scale, fit_sigmoid
from tfidf_cli.models.decisions.cutoffs import with_cutoffs
from tfidf_cli.models.decisions.decision import Decision, MultiLabelDecision, SingleLabelDecision, raised_to
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.decisions.thresholds import DEFAULT_THRESHOLD, fit_thresholds
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.runtime.array_types import Doubles, Ints
from tfidf_cli.scoring.class_table import ClassTable
from tfidf_cli.scoring.predictions import negative_log
from tfidf_cli.settings.schema import ClassifierSettings

SHORTLIST_POWERS = (0.35, 0.5, 0.65, 0.8, 1.0)


def calibrates(settings: ClassifierSettings, labels: LabelSpace) -> bool:
    if settings.calibrate is not None:
        return settings.calibrate
    is_sklearns = settings.classifier == "logistic" and not settings.is_sparse
    return not is_sklearns or labels.multi_label or settings.has_target


def needs_held_out_scores(settings: ClassifierSettings, labels: LabelSpace) -> bool:
    return labels.multi_label or calibrates(settings, labels) or settings.has_target


def fit_decision(
    held_out: HeldOutScores | None, labels: LabelSpace, settings: ClassifierSettings
) -> tuple[Decision, list[str]]:
    """The decision, and a note on each target. Raises TargetError if a target cannot be promised."""
    fit = _fit_multi_label if labels.multi_label else _fit_single_label
    return with_cutoffs(fit(held_out or None, labels, settings), held_out, settings, labels)


def _fit_single_label(held_out: HeldOutScores | None, labels: LabelSpace, settings: ClassifierSettings) -> Decision:
    decision = SingleLabelDecision()
    if held_out is not None and calibrates(settings, labels):
        decision, _ = _calibrated(*_calibration_rows(held_out, labels, settings))
    return decision if settings.abstain_label is None else replace(decision, abstain_label=settings.abstain_label)


def _calibrated(scores: ClassTable, true_classes: Ints, row_weights: Doubles) -> tuple[SingleLabelDecision, float]:
    """The decision with the least log loss on these rows, and that loss."""
    if not len(scores):
        return SingleLabelDecision(), math.inf
    fits = []
    for power in (1.0,) if scores.shortlists is None else SHORTLIST_POWERS:
        scale = fit_scale(scores.with_values(raised_to(scores.values, power)), true_classes, row_weights)
        decision = SingleLabelDecision(scale, power=power)
        losses = negative_log(decision.probabilities(scores).at(true_classes))
        fits.append((decision, float(np.average(losses, weights=row_weights))))
    return min(fits, key=lambda fit: fit[1])


def _calibration_rows(
    held_out: HeldOutScores, labels: LabelSpace, settings: ClassifierSettings
) -> tuple[ClassTable, Ints, Doubles]:
    """The class scores, true classes and weights of the rows whose class is one of the model's."""
    is_known = held_out.labels.items < len(labels)
    true_classes, weights = held_out.labels.items[is_known], held_out.weights[is_known]
    totals = np.bincount(true_classes, weights, len(labels)).astype(np.float64)
    row_weights = weights * class_weights(settings, labels, totals, totals.sum())[true_classes]
    return held_out.scores[is_known], true_classes, row_weights


def calibrated_log_loss(held_out: HeldOutScores, labels: LabelSpace, settings: ClassifierSettings) -> float:
    """The log loss that is left after calibration. It measures scores whatever their scale."""
    if labels.multi_label:
        return fit_sigmoid(MultiLabelDecision([]), held_out.scores, held_out.known_labels)[1]
    return _calibrated(*_calibration_rows(held_out, labels, settings))[1]


def _fit_multi_label(held_out: HeldOutScores | None, labels: LabelSpace, settings: ClassifierSettings) -> Decision:
    decision = MultiLabelDecision([DEFAULT_THRESHOLD] * len(labels))
    if held_out is None:
        return decision
    if calibrates(settings, labels):
        decision, _ = fit_sigmoid(decision, held_out.scores, held_out.known_labels)
    thresholds = fit_thresholds(decision.probabilities(held_out.scores), held_out.known_labels)
    return replace(decision, thresholds=thresholds, at_least_one=bool(held_out.labels.lengths.all()))
