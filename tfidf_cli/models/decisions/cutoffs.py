"""Cut-offs that keep a promise: the 95% lower bound on held-out rows must reach the target."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfidf_cli.errors import SettingError, TargetError
from tfidf_cli.models.decisions.decision import Decision, MultiLabelDecision, SingleLabelDecision
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.runtime.array_types import Floats, Longs, Mask
from tfidf_cli.scoring.statistics import lower_bound
from tfidf_cli.settings.config import flag_of
from tfidf_cli.settings.schema import ClassifierSettings


def check_targets(settings: ClassifierSettings, labels: LabelSpace) -> None:
    """Refuse what cannot work before any time goes into training."""
    if labels.multi_label and settings.target_accuracy is not None:
        raise SettingError("--target-accuracy needs one label for each row. Use --target-precision LABEL=SHARE.")
    for name in ("target_precision", "target_recall", "threshold"):
        for label in getattr(settings, name) or ():
            labels.position_of(label, flag_of(name))


def with_cutoffs(
    decision: Decision, held_out: HeldOutScores | None, settings: ClassifierSettings, labels: LabelSpace
) -> tuple[Decision, list[str]]:
    """The decision with the thresholds and the cut-off that the settings ask for, and a note on each target."""
    notes = []
    for label, threshold in (settings.threshold or {}).items():
        decision = _with_threshold(decision, labels.classes.index(label), threshold)
    if held_out is None:
        return decision, []
    for measure, targets in (("precision", settings.target_precision), ("recall", settings.target_recall)):
        for label, target in (targets or {}).items():
            position = labels.classes.index(label)
            has_label = held_out.labels.to_indicator(len(labels))[:, position]
            probabilities = decision.probabilities(held_out.scores, labels)[:, position]
            threshold, _ = find_cutoff(probabilities, has_label, target, measure)
            decision, is_answer = _with_threshold(decision, position, threshold), probabilities >= threshold
            notes.append(
                f"{label!r} is the answer from probability {threshold:.4g}. On held-out rows that gives precision "
                f"{has_label[is_answer].mean():.4f} and recall {is_answer[has_label].mean():.4f}."
            )
    if settings.target_accuracy is not None and isinstance(decision, SingleLabelDecision):
        predictions, known = (
            decision.predict(held_out.scores, held_out.no_known_terms, labels),
            ~held_out.no_known_terms,
        )
        is_correct = predictions.best == held_out.labels.items
        cutoff, accuracy = find_cutoff(
            predictions.confidence[known], is_correct[known], settings.target_accuracy, "accuracy"
        )
        coverage = (known & (predictions.confidence >= cutoff)).mean()
        notes.append(
            f"Abstaining below confidence {cutoff:.4g} answers {coverage:.1%} of held-out rows, and {accuracy:.1%} of "
            "those answers are correct."
        )
        decision = replace(decision, min_confidence=cutoff)
    return decision, notes


def _with_threshold(decision: Decision, position: int, threshold: float) -> Decision:
    if isinstance(decision, MultiLabelDecision):
        thresholds = [threshold if at == position else old for at, old in enumerate(decision.thresholds)]
        return replace(decision, thresholds=thresholds, strict_classes=[*decision.strict_classes, position])
    return replace(decision, threshold_class=position, threshold=threshold)


def find_cutoff(confidence: Floats, is_correct: Mask, target: float, measure: str) -> tuple[float, float]:
    """The most useful cut-off whose measure is safely at the target, and the measure there.

    That is the lowest one for accuracy and precision, and the highest for recall.
    """
    cutoffs, answered, successes = _running_counts(confidence, is_correct)
    trials = np.full_like(answered, is_correct.sum()) if measure == "recall" else answered
    bounds = lower_bound(successes, trials)
    safe = np.flatnonzero(bounds >= target)
    if not len(safe):
        raise TargetError(
            f"The target {measure} of {target:g} is unreachable: on {len(is_correct):,} held-out rows, the most that "
            f"any cut-off can promise with 95% confidence is {bounds.max(initial=0):.4f}. Lower it, or add more data."
        )
    chosen = safe[0] if measure == "recall" else safe[-1]
    return float(cutoffs[chosen]), float(successes[chosen] / trials[chosen])


def _running_counts(confidence: Floats, is_correct: Mask) -> tuple[Floats, Longs, Longs]:
    """For each distinct confidence, from the top: the rows at or above it, and how many of them are correct."""
    order = np.argsort(-confidence)
    last = np.flatnonzero(np.diff(confidence[order], append=-1))
    return confidence[order][last], last + 1, np.cumsum(is_correct[order], dtype=np.int64)[last]
