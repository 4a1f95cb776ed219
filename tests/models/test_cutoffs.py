import os

import numpy as np
import pytest
from helpers import read_csv, topics, write_csv

from tfidf_cli.errors import TargetError
from tfidf_cli.models.decisions.cutoffs import find_cutoff


def test_unsure_rows_are_passed_on(tfidf, hard_topics):
    tfidf("train", "train.csv", "--target-accuracy", 0.95, "--abstain-label", "person", "-o", "m.npz")
    report = tfidf("evaluate", "test.csv", "--model", "m.npz", "--json").json
    assert report["best_guess_accuracy"] < 0.9
    assert 0.945 < report["answered_accuracy"] < 0.98
    tfidf("predict", "test.csv", "--model", "m.npz", "-o", "out.csv")
    rows = read_csv("out.csv")
    passed_on = [row for row in rows if row["abstained"] == "true"]
    assert report["coverage"] == pytest.approx(1 - len(passed_on) / 5000)
    assert {row["predicted"] for row in passed_on} == {"person"}
    assert {row["best_guess"] for row in passed_on} == {"c0", "c1", "c2"}
    assert "person" not in tfidf("predict", "test.csv", "--model", "m.npz", "--min-confidence", 0).out
    assert tfidf("predict", "--text", "unheard of", "--model", "m.npz", "--min-confidence", 0.01).out == "person\n"


def test_abstaining_is_right_when_it_is_the_true_label(tfidf, model):
    write_csv("t.csv", ["oil prices and profit", "zzz", "zzz"], ["Business", "other", "World"])
    result = tfidf("evaluate", "t.csv", "--model", model, "--min-confidence", 0.4, "--abstain-label", "other", "--json")
    assert (result.json["accuracy"], result.json["coverage"], result.json["unseen_labels"]) == (2 / 3, 1 / 3, {})


def test_an_unreachable_target_is_said_so(tfidf):
    write_csv("noise.csv", *topics(300, signal=0))
    assert "unreachable" in tfidf("train", "noise.csv", "--target-accuracy", 0.97, "-o", "m.npz", status=1).err
    assert not os.path.exists("m.npz")


@pytest.mark.parametrize("measure", ["precision", "recall"])
def test_one_sided_targets_hold_on_new_rows(tfidf, hard_topics, measure):
    tfidf("train", "train.csv", f"--target-{measure}", "c1=0.95", "-o", "m.npz")
    tfidf(
        "evaluate",
        "test.csv",
        "--model",
        "m.npz",
        "--fail-under",
        f"{measure}:c1=0.94",
        "--fail-over",
        f"{measure}:c1=0.99",
    )


def test_a_threshold_decides_its_label_alone(tfidf, hard_topics):
    tfidf("train", "train.csv", "--threshold", "c2=0.2", "-o", "m.npz")
    records = tfidf("predict", "test.csv", "--model", "m.npz", "--probability-of", "c2", "--json").records
    assert all((record["predicted"] == "c2") == (record["probability_of_c2"] >= 0.2) for record in records)
    assert (
        "one label"
        in tfidf("train", "train.csv", "--threshold", "c1=0.2", "--threshold", "c2=0.2", "-o", "x", status=2).err
    )
    assert "Did you mean 'c2'" in tfidf("train", "train.csv", "--threshold", "c22=0.2", "-o", "m.npz", status=2).err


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
