"""The thresholds and the cut-off that the settings ask for. All of their targets hold together, or they are refused."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfidf_cli.errors import SettingError, TargetError
from tfidf_cli.frozen import frozen
from tfidf_cli.models.decisions.decision import Decision, MultiLabelDecision, SingleLabelDecision
from tfidf_cli.models.decisions.guarantees import Cutoff, Outcomes, highest_safe_cutoff, lowest_safe_cutoff
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.array_types import Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.ragged import offsets_of
from tfidf_cli.scoring.statistics import ALPHA
from tfidf_cli.settings.config import flag_of
from tfidf_cli.settings.schema import ClassifierSettings

EVERY_LABEL = "*"
LABEL_SETTINGS = ("threshold", "target_precision", "target_recall")
ABOVE_ANY_PROBABILITY = 2.0


@frozen
class LabelGoal:
    """What is asked of one label: a threshold, or else one target or both."""

    label: str
    position: int
    threshold: float | None
    precision: float | None
    recall: float | None


def check_targets(settings: ClassifierSettings, labels: LabelSpace) -> None:
    """Refuse what cannot work before any time goes into training."""
    if labels.multi_label and settings.target_accuracy is not None:
        raise SettingError("--target-accuracy needs one label for each row. Use --target-precision LABEL=SHARE.")
    goals = label_goals(settings, labels)
    if len(goals) > 1 and not labels.multi_label:
        raise SettingError(
            "A model that gives one label for each row takes a threshold or target for only one label, not for "
            f"{quoted_list(goal.label for goal in goals)}."
        )


def label_goals(settings: ClassifierSettings, labels: LabelSpace) -> list[LabelGoal]:
    """A label that is named in any of the settings takes nothing from EVERY_LABEL."""
    given: dict[str, dict[str, float]] = {name: getattr(settings, name) or {} for name in LABEL_SETTINGS}
    named = {label for shares in given.values() for label in shares}
    for name, shares in given.items():
        for label in set(shares) - {EVERY_LABEL}:
            labels.position_of(label, flag_of(name))
    has_wildcard = EVERY_LABEL in named and EVERY_LABEL not in labels.classes
    goals = []
    for position, label in enumerate(labels.classes):
        if label in named or has_wildcard:
            key = label if label in named else EVERY_LABEL
            threshold, precision, recall = (given[name].get(key) for name in LABEL_SETTINGS)
            if threshold is not None and (precision, recall) != (None, None):
                raise SettingError(f"{key!r} has both a --threshold and a target. Give only one of them.")
            goals.append(LabelGoal(label, position, threshold, precision, recall))
    return goals


def with_cutoffs(
    decision: Decision, held_out: HeldOutScores | None, settings: ClassifierSettings, labels: LabelSpace
) -> tuple[Decision, list[str]]:
    """The decision with its thresholds and cut-off, and a note on each target."""
    goals = label_goals(settings, labels)
    decision = _with_thresholds(
        decision, {goal.position: goal.threshold for goal in goals if goal.threshold is not None}
    )
    if not settings.has_target:
        return decision, []
    if not held_out:
        raise TargetError("The target is unreachable, as no rows could be held out to test it. Add more data.")
    goals = [goal for goal in goals if goal.threshold is None]
    targets = [settings.target_accuracy, *(share for goal in goals for share in (goal.precision, goal.recall))]
    risk = ALPHA / max(sum(target is not None for target in targets), 1)  # so that 95% covers all of them at once

    decision = _with_safe_thresholds(decision, held_out, goals, labels, risk)
    if settings.target_accuracy is not None and isinstance(decision, SingleLabelDecision):
        decision = replace(decision, threshold_never_abstains=bool(settings.target_recall))
        decision = _with_safe_abstention(decision, held_out, settings.target_accuracy, labels, risk)
        for goal in goals:
            _require_precision_after_abstaining(decision, held_out, goal, labels, risk)
    return decision, _notes(decision, held_out, goals, labels)


def _with_safe_thresholds(
    decision: Decision, held_out: HeldOutScores, goals: list[LabelGoal], labels: LabelSpace, risk: float
) -> Decision:
    probabilities, thresholds, refusals = decision.probabilities(held_out.scores), {}, {}
    if labels.multi_label:  # only listed labels can be answers
        probabilities = probabilities.only_listed()
    for goal in goals:
        outcomes = Outcomes(
            probabilities.of_class(goal.position),
            held_out.labels.holds(goal.position),
            held_out.weights_counting_copies_once,
            held_out.groups,
        )
        try:
            thresholds[goal.position] = _safe_threshold(outcomes, goal, risk)
            if labels.multi_label and probabilities.shortlists is not None and thresholds[goal.position] <= 0:
                raise TargetError(
                    f"The target for {goal.label!r} is unreachable, as it is too often missing from a row's "
                    "shortlist. Lower the target, or pass --scorer dense."
                )
        except TargetError as error:
            refusals[goal.label] = error
    if refusals:
        first, *others = refusals
        also = f" Also out of reach: {quoted_list(others)}. Name such labels in --threshold." if others else ""
        raise TargetError(f"{refusals[first]}{also}")
    return _with_thresholds(decision, thresholds)


def _safe_threshold(outcomes: Outcomes, goal: LabelGoal, risk: float) -> float:
    lowest = highest = None
    if goal.precision is not None:
        cutoff = lowest_safe_cutoff(outcomes, goal.precision, risk)
        lowest = _reached(cutoff, f"precision of {goal.precision:g} for {goal.label!r}", outcomes)
    if goal.recall is not None:
        cutoff = highest_safe_cutoff(outcomes[outcomes.is_success], goal.recall, risk)
        highest = _reached(cutoff, f"recall of {goal.recall:g} for {goal.label!r}", outcomes)
    if lowest is not None and highest is not None and lowest > highest:
        raise TargetError(
            f"The targets for {goal.label!r} are unreachable together: its precision needs a threshold of at least "
            f"{lowest:.4g}, and its recall one of at most {highest:.4g}. Lower one, or add more data."
        )
    return next(threshold for threshold in (lowest, highest) if threshold is not None)


def _reached(cutoff: Cutoff, target: str, outcomes: Outcomes) -> float:
    if cutoff.value is None:
        raise TargetError(
            f"The target {target} is unreachable: on {len(outcomes.confidence):,} held-out rows, the most that a "
            f"cut-off can promise with 95% confidence is under {cutoff.best_bound:.4f}. Lower it, or add more data."
        )
    return cutoff.value


def _with_safe_abstention(
    decision: SingleLabelDecision, held_out: HeldOutScores, target: float, labels: LabelSpace, risk: float
) -> SingleLabelDecision:
    predictions = decision.predict(held_out.scores, held_out.no_known_terms, labels)
    is_exempt = decision.never_abstains(predictions.best)
    confidence = np.where(is_exempt, np.float32(ABOVE_ANY_PROBABILITY), predictions.confidence)
    outcomes = Outcomes(
        confidence, predictions.best == held_out.labels.items, held_out.weights_counting_copies_once, held_out.groups
    )
    outcomes = outcomes[is_exempt | ~held_out.no_known_terms]
    name = f"accuracy of {target:g}" + (" at that recall" if decision.threshold_never_abstains else "")
    return replace(decision, min_confidence=_reached(lowest_safe_cutoff(outcomes, target, risk), name, outcomes))


def _require_precision_after_abstaining(
    decision: Decision, held_out: HeldOutScores, goal: LabelGoal, labels: LabelSpace, risk: float
) -> None:
    """Abstaining leaves other answers than those that the threshold was tested on, so they are tested too."""
    if goal.precision is None or goal.recall is not None:
        return
    is_answer = _answers(decision, held_out, labels).holds(goal.position)
    same_confidence = np.ones(len(held_out), np.float32)
    has_label = held_out.labels.holds(goal.position)
    outcomes = Outcomes(same_confidence, has_label, held_out.weights_counting_copies_once, held_out.groups)[is_answer]
    name = f"precision of {goal.precision:g} for {goal.label!r} at that accuracy"
    _reached(lowest_safe_cutoff(outcomes, goal.precision, risk), name, outcomes)


def _with_thresholds(decision: Decision, by_position: dict[int, float]) -> Decision:
    if not by_position:
        return decision
    if isinstance(decision, MultiLabelDecision):
        thresholds = [by_position.get(position, old) for position, old in enumerate(decision.thresholds)]
        return replace(decision, thresholds=thresholds, strict_classes=[*decision.strict_classes, *by_position])
    ((position, threshold),) = by_position.items()
    return replace(decision, threshold_class=position, threshold=threshold)


def _answers(decision: Decision, held_out: HeldOutScores, labels: LabelSpace) -> IntLists:
    """A row on which the model abstains has none."""
    predictions = decision.predict(held_out.scores, held_out.no_known_terms, labels)
    if predictions.label_sets is not None:
        return predictions.label_sets
    is_answered = np.ones(len(held_out), bool) if predictions.abstained is None else ~predictions.abstained
    return IntLists(predictions.best[is_answered].astype(np.int32), offsets_of(is_answered))


def _notes(decision: Decision, held_out: HeldOutScores, goals: list[LabelGoal], labels: LabelSpace) -> list[str]:
    def share(rows: Mask, among: Mask) -> float:
        return float(np.average(rows[among], weights=held_out.weights[among]))

    answers = _answers(decision, held_out, labels)
    thresholds, notes = decision.stored_thresholds(labels) or {}, []
    for goal in goals:
        is_answer, has_label = answers.holds(goal.position), held_out.labels.holds(goal.position)
        notes.append(
            f"{goal.label!r} is the answer from probability {thresholds[goal.label]:.4g}. On held-out rows that gives "
            f"precision {share(has_label, is_answer):.4f} and recall {share(is_answer, has_label):.4f}."
        )
    if isinstance(decision, SingleLabelDecision) and decision.min_confidence is not None:
        is_answered, is_correct = answers.lengths > 0, answers.holds(held_out.labels.items)
        notes.append(
            f"Abstaining below confidence {decision.min_confidence:.4g} answers {is_answered.mean():.1%} of held-out "
            f"rows, and {share(is_correct, is_answered):.1%} of those answers are correct."
        )
    return [f"{note} Rows count by their weights." for note in notes] if np.ptp(held_out.weights) else notes
