"""Cut-offs that keep a promise: the 95% lower bound on held-out rows must reach the target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tfidf_cli.errors import SettingError, TargetError
from tfidf_cli.models.decision import Decision
from tfidf_cli.models.held_out import HeldOut
from tfidf_cli.models.problem import place_of
from tfidf_cli.native import Flags, Floats, Longs
from tfidf_cli.scoring.statistics import lower_bound
from tfidf_cli.settings.config import flag_of
from tfidf_cli.settings.schema import ClassifierSettings

ONE_SIDED = ("target_precision", "target_recall", "threshold")


def needs_held_out(settings: ClassifierSettings) -> bool:
    return settings.target_accuracy is not None or bool(settings.target_precision or settings.target_recall)


def check_targets(settings: ClassifierSettings, classes: list[str], multi_label: bool) -> None:
    """Refuse what cannot work before any time goes into training."""
    if multi_label and settings.target_accuracy is not None:
        raise SettingError("--target-accuracy needs one label for each row. Use --target-precision LABEL=SHARE.")
    for name in ONE_SIDED:
        for label in getattr(settings, name) or ():
            place_of(label, classes, flag_of(name))


def with_cutoffs(
    decision: Decision,
    held: HeldOut | None,
    settings: ClassifierSettings,
    classes: list[str],
    note: Callable[[str], None],
) -> Decision:
    for name in ONE_SIDED:
        for label, value in (getattr(settings, name) or {}).items():
            place = classes.index(label)
            if name != "threshold":
                assert held is not None
                own = held.labels.grid(len(classes))[:, place]
                probabilities = decision.probabilities(held.scores)[:, place]
                value, _ = find_cutoff(probabilities, own, value, name.removeprefix("target_"))
                chosen = probabilities >= value
                note(
                    f"{label!r} is the answer from probability {value:.4g}. On held-out rows that gives precision "
                    f"{own[chosen].mean():.4f} and recall {chosen[own].mean():.4f}."
                )
            decision = replace(decision, favoured=place, favoured_threshold=value)
            if decision.thresholds is not None:
                decision = replace(
                    decision, thresholds=[*decision.thresholds[:place], value, *decision.thresholds[place + 1 :]]
                )
    if settings.target_accuracy is not None:
        assert held is not None
        predictions, known = decision.predict(held.scores, held.unknown, classes), ~held.unknown
        right = predictions.best == held.labels.items
        cutoff, accuracy = find_cutoff(
            predictions.confidence[known], right[known], settings.target_accuracy, "accuracy"
        )
        coverage = (known & (predictions.confidence >= cutoff)).mean()
        note(
            f"Abstaining below confidence {cutoff:.4g} answers {coverage:.1%} of held-out rows, {accuracy:.1%} rightly."
        )
        decision = replace(decision, min_confidence=cutoff)
    return decision


def find_cutoff(confidence: Floats, right: Flags, target: float, measure: str) -> tuple[float, float]:
    """The most useful cut-off whose measure is safely at the target, and the measure there.

    That is the lowest one for accuracy and precision, and the highest for recall.
    """
    cutoffs, taken, successes = _running_counts(confidence, right)
    trials = np.full_like(taken, right.sum()) if measure == "recall" else taken
    bounds = lower_bound(successes, trials)
    safe = np.flatnonzero(bounds >= target)
    if not len(safe):
        raise TargetError(
            f"The target {measure} of {target:g} is unreachable: on {len(right):,} held-out rows, the most that any "
            f"cut-off can promise with 95% confidence is {bounds.max(initial=0):.4f}. Lower it, or add training data."
        )
    at = safe[0] if measure == "recall" else safe[-1]
    return float(cutoffs[at]), float(successes[at] / trials[at])


def _running_counts(confidence: Floats, right: Flags) -> tuple[Floats, Longs, Longs]:
    """For each distinct confidence, from the top: the rows at or above it, and how many of them are right."""
    order = np.argsort(-confidence)
    last = np.flatnonzero(np.diff(confidence[order], append=-1))
    return confidence[order][last], last + 1, np.cumsum(right[order], dtype=np.int64)[last]
