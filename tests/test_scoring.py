import numpy as np
import pytest
import scipy.stats
from sklearn import metrics

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.corpus.labels import Labels
from tfidf_cli.errors import TargetError
from tfidf_cli.models.cutoffs import find_cutoff
from tfidf_cli.models.decision import Decision
from tfidf_cli.scoring import ranking
from tfidf_cli.scoring.folds import ALWAYS_TRAINS, assign_folds, hold_out
from tfidf_cli.scoring.metrics import Scorecard
from tfidf_cli.scoring.statistics import PairedDifference, lower_bound, wilson_interval

CLASSES = ["a", "b", "c", "d"]


def scored(decision, truth, seed):
    """A report made in three batches, and the predictions. Rounding makes ties."""
    scores = (np.random.default_rng(seed).normal(size=truth.shape) + 1.5 * truth).round().astype(np.float32)
    scorecard, labels = Scorecard(CLASSES, decision.multi_label), Labels(CLASSES, Lists.from_grid(truth))
    for rows in np.array_split(np.arange(len(truth)), 3):
        scorecard.add(decision.predict(scores[rows], np.zeros(len(rows), bool), CLASSES), labels[rows])
    return scorecard.report(), decision.predict(scores, np.zeros(len(truth), bool), CLASSES)


@pytest.mark.parametrize("seed", range(5))
def test_metrics_match_scikit_learn(seed):
    y = np.random.default_rng(seed).integers(4, size=500)
    report, predictions = scored(Decision(), np.eye(4, dtype=bool)[y], seed)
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
    report, predictions = scored(Decision(thresholds=[0.6] * 4), truth, 1)
    chosen = predictions.chosen.grid(4)
    for average in ("micro", "macro"):
        assert report[f"{average}_f1"] == pytest.approx(metrics.f1_score(truth, chosen, average=average))
    assert report["accuracy"] == metrics.accuracy_score(truth, chosen)
    assert report["precision_at_1"] == truth[range(400), predictions.probabilities.argmax(axis=1)].mean()


def test_ranking_stays_close_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(ranking, "MOST_KEYS", 2000)
    random, ranks = np.random.default_rng(0), ranking.Ranking()
    probabilities = random.random((50, 1000, 1), np.float32)
    truth = random.random(probabilities.shape) < probabilities
    for batch in zip(probabilities, truth, strict=True):
        ranks.add(*batch)
    assert len(ranks._keys) <= 2000
    assert ranks.areas(1)[0][0] == pytest.approx(metrics.roc_auc_score(truth.ravel(), probabilities.ravel()), abs=1e-3)


@pytest.mark.parametrize(("right", "rows"), [(0, 10), (7, 10), (10, 10), (970, 1000)])
def test_intervals_match_scipy(right, rows):
    wilson = scipy.stats.binomtest(right, rows).proportion_ci(method="wilson")
    assert wilson_interval(right / rows, rows) == pytest.approx(list(wilson), abs=1e-12)
    exact = scipy.stats.binomtest(right, rows, alternative="greater").proportion_ci().low
    assert lower_bound(np.array([right]), np.array([rows]))[0] == pytest.approx(exact)


def test_paired_difference_matches_scipy():
    first, second = np.random.default_rng(0).random((2, 600)) < [[0.8], [0.87]]
    paired, differences = PairedDifference.of(first, second), second.astype(int) - first
    assert paired.p_value == pytest.approx(scipy.stats.binomtest(paired.gained, paired.gained + paired.lost).pvalue)
    interval = scipy.stats.norm.interval(0.95, differences.mean(), scipy.stats.sem(differences, ddof=0))
    assert paired.interval == pytest.approx(list(interval))
    assert (paired.verdict, PairedDifference.of(first, first).verdict) == ("better", "within sampling error")


@pytest.mark.parametrize(("measure", "target"), [("accuracy", 0.95), ("recall", 0.9)])
def test_a_cutoff_keeps_its_promise_over_resplits(measure, target):
    random = np.random.default_rng(0)
    confidence = random.beta(6, 1, 100_000).astype(np.float32)
    right, misses, reached = random.random(len(confidence)) < confidence, 0, []
    for _ in range(200):
        rows = random.integers(len(right), size=2000)
        taken = confidence >= find_cutoff(confidence[rows], right[rows], target, measure)[0]
        reached.append(taken[right].mean() if measure == "recall" else right[taken].mean())
        misses += reached[-1] < target
    assert misses <= 20
    assert np.median(reached) < target + 0.02  # and is not needlessly strict


def test_too_few_rows_promise_nothing():
    with pytest.raises(TargetError, match="unreachable"):
        find_cutoff(np.linspace(0.5, 1, 50, dtype=np.float32), np.ones(50, bool), 0.97, "accuracy")


def test_folds_are_stratified_seeded_and_keep_duplicates_together():
    digests = np.r_[np.arange(300), np.arange(50), 999]
    classes = np.where(digests == 999, 3, digests % 3)
    labels = Lists.singletons(classes)
    folds = assign_folds(digests, labels, 5, seed=1)
    assert (folds[:50] == folds[300:350]).all()
    assert folds[-1] == ALWAYS_TRAINS
    assert all(np.bincount(folds[:300][classes[:300] == each]).tolist() == [20] * 5 for each in range(3))
    assert (assign_folds(digests[::-1], labels[::-1], 5, seed=1)[::-1] == folds).all()
    assert (assign_folds(digests, labels, 5, seed=2) != folds).any()
    aside = hold_out(digests, labels, 0.2, seed=1)
    assert np.bincount(classes[:300][aside[:300]]).tolist() == [20] * 3
    assert (aside[:50] == aside[300:350]).all()
    assert not aside[-1]
