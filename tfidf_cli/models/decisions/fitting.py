"""Fitting a whole decision: first its probabilities, then its thresholds and cut-off."""

from __future__ import annotations

from dataclasses import replace

from tfidf_cli.models.class_weights import class_weights, sum_by_class
from tfidf_cli.models.decisions.calibration import fit_scale, fit_sigmoid
from tfidf_cli.models.decisions.cutoffs import with_cutoffs
from tfidf_cli.models.decisions.decision import Decision, MultiLabelDecision, SingleLabelDecision
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.decisions.thresholds import DEFAULT_THRESHOLD, fit_thresholds
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.notes import warn
from tfidf_cli.settings.schema import ClassifierSettings


def calibrates(settings: ClassifierSettings, labels: LabelSpace) -> bool:
    if settings.calibrate is not None:
        return settings.calibrate
    return settings.classifier != "logistic" or labels.multi_label or settings.has_target


def needs_held_out_scores(settings: ClassifierSettings, labels: LabelSpace) -> bool:
    return labels.multi_label or calibrates(settings, labels) or settings.has_target


def fit_decision(
    held_out: HeldOutScores | None, labels: LabelSpace, settings: ClassifierSettings
) -> tuple[Decision, list[str]]:
    """The decision, and a note on each target. Raises TargetError if a target cannot be promised."""
    if held_out is not None and not len(held_out):
        warn("No rows could be held out, as no class has two distinct ones, so probabilities are not calibrated.")
    fit = _fit_multi_label if labels.multi_label else _fit_single_label
    return with_cutoffs(fit(held_out or None, labels, settings), held_out, settings, labels)


def _fit_single_label(held_out: HeldOutScores | None, labels: LabelSpace, settings: ClassifierSettings) -> Decision:
    decision = SingleLabelDecision()
    if settings.abstain_label is not None:
        decision = replace(decision, abstain_label=settings.abstain_label)
    if held_out is None or not calibrates(settings, labels):
        return decision
    totals = sum_by_class(held_out.labels, held_out.weights, len(labels))
    true_classes = held_out.labels.items
    row_weights = held_out.weights * class_weights(settings, labels, totals, totals.sum())[true_classes]
    return replace(decision, scale=fit_scale(labels.class_scores(held_out.scores), true_classes, row_weights))


def _fit_multi_label(held_out: HeldOutScores | None, labels: LabelSpace, settings: ClassifierSettings) -> Decision:
    decision = MultiLabelDecision([DEFAULT_THRESHOLD] * len(labels))
    if held_out is None:
        return decision
    has_class = held_out.labels.to_indicator(len(labels))
    if calibrates(settings, labels):
        decision = fit_sigmoid(decision, held_out.scores, has_class)
    thresholds = fit_thresholds(decision.probabilities(held_out.scores, labels), has_class)
    return replace(decision, thresholds=thresholds, at_least_one=bool(held_out.labels.lengths.all()))
