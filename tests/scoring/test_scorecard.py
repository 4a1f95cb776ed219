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
    best, probabilities = predictions.best, predictions.probabilities
    assert report["accuracy"] == metrics.accuracy_score(y, best)
    assert report["standard_error"] == pytest.approx(scipy.stats.sem(y == best, ddof=0))
    assert report["macro_f1"] == pytest.approx(metrics.f1_score(y, best, average="macro"))
    assert report["log_loss"] == pytest.approx(metrics.log_loss(y, probabilities))
    assert report["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, probabilities, multi_class="ovr"))
    assert report["average_precision"] == pytest.approx(metrics.average_precision_score(y, probabilities))
    assert [list(row.values()) for row in report["confusion"].values()] == metrics.confusion_matrix(y, best).tolist()
    ours = [[each[name] for each in report["classes"].values()] for name in ("precision", "recall", "f1", "support")]
    np.testing.assert_allclose(ours, metrics.precision_recall_fscore_support(y, best))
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
    assert report["precision_at_1"] == truth[range(400), predictions.probabilities.argmax(axis=1)].mean()


def test_ranking_stays_close_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(ranking, "MAX_KEYS", 2000)
    random, ranks = np.random.default_rng(0), ranking.Ranking()
    probabilities = random.random((50, 1000, 1), np.float32)
    truth = random.random(probabilities.shape) < probabilities
    for batch in zip(probabilities, truth, strict=True):
        ranks.add(*batch)
    assert len(ranks._keys) <= 2000
    assert ranks.areas(1)[0][0] == pytest.approx(metrics.roc_auc_score(truth.ravel(), probabilities.ravel()), abs=1e-3)
