import numpy as np
import pytest
import scipy.stats

from tfidf_cli.scoring.statistics import PairedDifference, lower_bound, wilson_interval


@pytest.mark.parametrize(("right", "rows"), [(0, 10), (7, 10), (10, 10), (970, 1000)])
def test_intervals_match_scipy(right, rows):
    wilson = scipy.stats.binomtest(right, rows).proportion_ci(method="wilson")
    assert wilson_interval(right / rows, rows) == pytest.approx(tuple(wilson), abs=1e-12)
    exact = scipy.stats.binomtest(right, rows, alternative="greater").proportion_ci().low
    assert lower_bound(np.array([right]), np.array([rows]))[0] == pytest.approx(exact)


def test_paired_difference_matches_scipy():
    first, second = np.random.default_rng(0).random((2, 600)) < [[0.8], [0.87]]
    paired, differences = PairedDifference.of(first, second), second.astype(int) - first
    assert paired.p_value == pytest.approx(scipy.stats.binomtest(paired.gained, paired.gained + paired.lost).pvalue)
    interval = scipy.stats.norm.interval(0.95, differences.mean(), scipy.stats.sem(differences, ddof=0))
    assert paired.interval == pytest.approx(tuple(interval))
    assert (paired.verdict, PairedDifference.of(first, first).verdict) == ("better", "within sampling error")
