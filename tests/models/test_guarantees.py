import numpy as np
import pytest

from tfidf_cli.models.decisions.guarantees import Outcomes, highest_safe_cutoff, lowest_safe_cutoff

RUNS, RISK = 600, 0.05
ALLOWED_FALSE = RUNS * RISK + 2 * (RUNS * RISK) ** 0.5  # with two standard errors of the simulation


def outcomes(confidence, is_success, copies=1):
    groups = np.repeat(np.arange(len(confidence)), copies)
    return Outcomes(confidence.astype(np.float32)[groups], is_success[groups], np.ones(len(groups), np.float32), groups)


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("accuracy", [0.945, 0.949])
def test_uninformative_confidence_seldom_yields_a_promise(accuracy, copies):
    random = np.random.default_rng(0)
    runs = (outcomes(random.random(2000), random.random(2000) < accuracy, copies) for _ in range(RUNS))
    assert sum(lowest_safe_cutoff(run, 0.95, RISK).value is not None for run in runs) <= ALLOWED_FALSE


@pytest.mark.parametrize("measure", ["accuracy", "recall"])
def test_a_cutoff_keeps_its_promise_and_is_not_needlessly_strict(measure):
    random = np.random.default_rng(0)
    confidence = random.beta(6, 1, 100_000).astype(np.float32)
    is_correct, reached = random.random(len(confidence)) < confidence, []
    for _ in range(RUNS):
        rows = random.integers(len(is_correct), size=2000)
        sample = outcomes(confidence[rows], is_correct[rows])
        if measure == "recall":
            cutoff = highest_safe_cutoff(sample[sample.is_success], 0.95, RISK).value
            reached.append((confidence[is_correct] >= cutoff).mean())
        elif cutoff := lowest_safe_cutoff(sample, 0.95, RISK).value:
            reached.append(is_correct[confidence >= cutoff].mean())
    assert len(reached) > 0.95 * RUNS
    assert (np.array(reached) < 0.95).sum() <= ALLOWED_FALSE
    assert np.median(reached) < 0.97


def test_copies_of_too_few_rows_promise_nothing():
    def cutoff(rows, copies):
        return lowest_safe_cutoff(outcomes(np.linspace(0.5, 1, rows), np.ones(rows, bool), copies), 0.97, RISK).value

    assert (cutoff(50, copies=10), cutoff(500, copies=1)) == (None, 0.5)
