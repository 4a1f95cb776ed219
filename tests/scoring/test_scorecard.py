import itertools

import numpy as np
import pytest
import scipy.stats
from sklearn import metrics

from tfidf_cli.data.labels import Labels
from tfidf_cli.json_form import to_json
from tfidf_cli.models.decisions.decision import MultiLabelDecision, SingleLabelDecision
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.scoring import ranking
from tfidf_cli.scoring.class_table import ClassTable
from tfidf_cli.scoring.scorecard import Scorecard

CLASSES = ["a", "b", "c", "d"]


def scored(decision, truth, seed):
    """A report made in three batches, and the predictions. Rounding makes ties."""
    scores = (np.random.default_rng(seed).normal(size=truth.shape) + 1.5 * truth).round().astype(np.float32)
    space = LabelSpace(CLASSES, isinstance(decision, MultiLabelDecision))
    scorecard, labels = Scorecard(CLASSES, space.multi_label), Labels(CLASSES, IntLists.from_indicator(truth))
    for rows in np.array_split(np.arange(len(truth)), 3):
        scorecard.add(decision.predict(scores[rows], np.zeros(len(rows), bool), space), labels[rows])
    return to_json(scorecard.metrics()), decision.predict(scores, np.zeros(len(truth), bool), space)


@pytest.mark.parametrize("seed", range(5))
def test_metrics_match_scikit_learn(seed):
    y = np.random.default_rng(seed).integers(4, size=500)
    report, predictions = scored(SingleLabelDecision(), np.eye(4, dtype=bool)[y], seed)
    best, probabilities = predictions.best, predictions.probabilities.to_dense()
    assert report["accuracy"] == metrics.accuracy_score(y, best)
    assert report["standard_error"] == pytest.approx(scipy.stats.sem(y == best, ddof=0))
    assert report["macro_f1"] == pytest.approx(metrics.f1_score(y, best, average="macro"))
    assert report["log_loss"] == pytest.approx(metrics.log_loss(y, probabilities))
    assert report["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, probabilities, multi_class="ovr"))
    assert report["average_precision"] == pytest.approx(metrics.average_precision_score(y, probabilities))
    assert [list(row.values()) for row in report["confusion"].values()] == metrics.confusion_matrix(y, best).tolist()
    ours = [[each[name] for each in report["classes"].values()] for name in ("precision", "recall", "f1", "support")]
    np.testing.assert_allclose(ours, metrics.precision_recall_fscore_support(y, best, average=None))
    bins = np.minimum(predictions.confidence * 15, 14).astype(int)
    errors = [abs(((y == best) - predictions.confidence)[bins == at].sum()) for at in range(15)]
    assert report["calibration_error"] == pytest.approx(sum(errors) / len(y))
    for point in report["coverage_curve"]:
        answered = predictions.confidence.astype(float) >= point["min_confidence"]
        assert (point["coverage"], point["answered_accuracy"]) == (answered.mean(), (y == best)[answered].mean())


def test_multi_label_metrics_match_scikit_learn():
    truth = np.random.default_rng(0).random((400, 4)) < 0.3
    report, predictions = scored(MultiLabelDecision(thresholds=[0.6] * 4), truth, 1)
    chosen = predictions.label_sets.to_indicator(4)
    for average in ("micro", "macro"):
        assert report[f"{average}_f1"] == pytest.approx(metrics.f1_score(truth, chosen, average=average))
    assert report["accuracy"] == metrics.accuracy_score(truth, chosen)
    assert report["precision_at_1"] == truth[range(400), predictions.probabilities.to_dense().argmax(axis=1)].mean()


def test_ranking_stays_close_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(ranking, "MAX_KEYS", 2000)
    random, ranks = np.random.default_rng(0), ranking.Ranking()
    probabilities = random.random((50, 1000, 1), np.float32)
    truth = random.random(probabilities.shape) < probabilities
    for batch, has_class in zip(probabilities, truth, strict=True):
        ranks.add(ClassTable(batch, 1), IntLists.from_indicator(has_class))
    assert len(ranks._keys) <= 2000
    assert ranks.areas(1)[0][0] == pytest.approx(metrics.roc_auc_score(truth.ravel(), probabilities.ravel()), abs=1e-3)


@pytest.mark.parametrize("multi_label", [False, True])
def test_figures_from_shortlists_are_those_of_the_full_table(multi_label):
    random, rows, classes, listed = np.random.default_rng(0), 400, list("abcdefghijkl"), 6
    truth = random.random((rows, 12)) < 0.2 if multi_label else np.eye(12, dtype=bool)[random.integers(12, size=rows)]
    truth[~truth.any(axis=1), 0] = True
    scores = (random.normal(size=truth.shape) + truth).astype(np.float32)
    shortlists, best_scores = ClassTable(scores, 12).top(listed)
    table = ClassTable(np.c_[best_scores, best_scores[:, -1] - 1], 12, shortlists)
    decision = MultiLabelDecision([0.8] * 12) if multi_label else SingleLabelDecision()
    reports = []
    for given in (table, table.to_dense()):
        scorecard = Scorecard(classes, multi_label)
        predictions = decision.predict(given, np.zeros(rows, bool), LabelSpace(classes, multi_label))
        scorecard.add(predictions, Labels(classes, IntLists.from_indicator(truth)))
        reports.append(to_json(scorecard.metrics()))
    short, full = reports
    for name in ("accuracy", "macro_f1", "micro_f1", "log_loss", "calibration_error"):
        assert short[name] == pytest.approx(full[name], rel=1e-5)
    is_listed = IntLists.of(shortlists.tolist()).to_indicator(12)
    assert short["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, predictions.probabilities.values * is_listed))
    for depth, report in itertools.product((3, 5), reports):
        if multi_label:
            in_top = np.take_along_axis(truth, shortlists[:, :depth], axis=1)
            assert report[f"precision_at_{depth}"] == pytest.approx(in_top.mean())
            assert report[f"ndcg_at_{depth}"] == pytest.approx(metrics.ndcg_score(truth, scores, k=depth))
        else:
            expected = metrics.top_k_accuracy_score(truth.argmax(axis=1), scores, k=depth)
            assert report[f"top_{depth}_accuracy"] == pytest.approx(expected)
