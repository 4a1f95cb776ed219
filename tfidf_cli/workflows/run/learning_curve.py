"""Accuracy against the number of training rows, which shows whether more labels would help."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field, replace
from typing import cast

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.matching import text_hashes
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import OMITTED
from tfidf_cli.notes import silenced
from tfidf_cli.runtime.array_types import Mask
from tfidf_cli.scoring.statistics import PairedDifference, wilson_interval
from tfidf_cli.selection.splits import hold_out
from tfidf_cli.workflows.evaluate import summarize
from tfidf_cli.workflows.run.division import Division
from tfidf_cli.workflows.run.fitting import Fitter

SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)  # of the training rows
MIN_ROWS = 20

Part = tuple[Batch[Texts], Batch[Texts]]  # the training and the test rows


@frozen
class CurvePoint:
    train_rows: int  # on average over the folds
    test_accuracy: float  # of the best guesses
    interval: tuple[float, float]
    is_correct: Mask = field(metadata=OMITTED)


@frozen
class LearningCurve:
    points: list[CurvePoint]  # the fewest rows first
    last_step: PairedDifference | None  # what the last point gains over the one before, if there are two


def learning_curve(fitter: Fitter, division: Division) -> LearningCurve:
    """Each point trains afresh on a sample, and is tested on the same rows. The division must be in memory."""
    config = fitter.config.without("target_accuracy", "target_precision", "target_recall")  # few rows would miss them
    fitter = replace(fitter, config=config, shared=None, with_mistakes=False)
    points: list[CurvePoint] = []
    for share in SHARES:
        parts = [
            (_sample(rows, share, config.classifier.seed), test) for rows, test in cast(list[Part], division.parts)
        ]
        if (point := _point(fitter, parts, may_skip=share < 1)) is not None:
            points = [*(own for own in points if own.train_rows < point.train_rows), point]
    last_step = PairedDifference.of(points[-2].is_correct, points[-1].is_correct) if len(points) > 1 else None
    return LearningCurve(points, last_step)


def _sample(rows: Batch[Texts], share: float, seed: int) -> Batch[Texts]:
    """It is stratified, and takes whole groups, as more labels would come in whole groups too."""
    groups = rows.origins.group_keys(text_hashes(rows.content.joined()))
    return rows[~hold_out(groups, rows.true_labels.ids, 1 - share, seed)]


def _point(fitter: Fitter, parts: Sequence[Part], may_skip: bool) -> CurvePoint | None:
    train_rows = round(sum(len(training) for training, _ in parts) / len(parts))
    if may_skip and train_rows < MIN_ROWS:
        return None
    try:
        with silenced():  # what is said of a small sample does not hold for the data
            results = (fitter.train_and_test(*part) for part in parts)
            is_correct = np.concatenate([summarize(own.tested, own.model.labels).is_correct for own in results])
    except DataError, SettingError:  # the sample may have no frequent term, or lack a label that a setting names
        if may_skip:
            return None
        raise
    accuracy = float(is_correct.mean())
    return CurvePoint(train_rows, accuracy, wilson_interval(accuracy, len(is_correct)), is_correct)
