"""The figures that `evaluate` would report of held-out rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfidf_cli.data.labels import Labels
from tfidf_cli.models.decisions.decision import Decision
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.scoring.metrics import MultiLabelMetrics, SingleLabelMetrics
from tfidf_cli.scoring.scorecard import Scorecard
from tfidf_cli.scoring.statistics import standard_error, wilson_interval

UNSEEN_LABEL = "(not in training)"  # stands for all such labels of validation rows


def held_out_metrics(
    held_out: HeldOutScores, decision: Decision, labels: LabelSpace, with_ranking: bool = True
) -> SingleLabelMetrics | MultiLabelMetrics:
    scorecard = Scorecard(labels.classes, labels.multi_label, with_ranking)
    truth = Labels([*labels.classes, UNSEEN_LABEL], held_out.labels)
    scorecard.add(decision.predict(held_out.scores, held_out.no_known_terms, labels), truth)
    metrics = scorecard.metrics()
    _, group_sizes = np.unique(held_out.groups, return_counts=True)
    independent_rows = len(held_out) ** 2 / float(group_sizes @ group_sizes)  # Kish's effective sample size
    return replace(
        metrics,
        standard_error=standard_error(metrics.accuracy, independent_rows),
        accuracy_interval=wilson_interval(metrics.accuracy, independent_rows),
    )
