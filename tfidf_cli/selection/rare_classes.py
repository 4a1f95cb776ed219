"""Telling the user of rare classes that a good overall score would hide."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfidf_cli.models.class_weights import ClassBalance
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.notes import note, warn
from tfidf_cli.phrases import quoted_list
from tfidf_cli.settings.schema import MANY_CLASSES, ClassifierSettings

if TYPE_CHECKING:
    from tfidf_cli.scoring.metrics import Metrics

RARE_SHARE = 0.25  # a class is rare if it has less than this share of the largest one's rows
POOR_RECALL = 0.5
NAMED_CLASSES = 5
ADVICE = "--class-weight balanced finds more of their rows, at some cost to the other classes."


def name_rare_classes(training: TrainingSet, held_out: Metrics | None) -> None:
    if training.labels.multi_label or len(training.labels) >= MANY_CLASSES:  # then nearly every class is rare
        return
    totals = ClassBalance.of(training, ClassifierSettings()).class_totals
    rare = [training.labels.classes[position] for position in (totals < RARE_SHARE * totals.max()).nonzero()[0]]
    recalls = {name: own.recall for name, own in held_out.classes.items() if own.support} if held_out else {}
    if missed := [name for name in rare if recalls.get(name, 1) < POOR_RECALL]:
        warn(f"Held-out recall is poor for the rare classes {quoted_list(missed, NAMED_CLASSES)}. {ADVICE}")
    elif untested := [name for name in rare if name not in recalls]:
        note(f"Recall is unknown for the rare classes {quoted_list(untested, NAMED_CLASSES)}. If it is poor, {ADVICE}")
