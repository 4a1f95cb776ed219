"""What the solver, `tune` and `audit` do differently on large data, with their limits lowered to suit a test."""

from pathlib import Path

import numpy as np
import pytest
from helpers import topics, write_csv

import tfidf_cli
from tfidf_cli.models.scorers import dual_pass


@pytest.fixture
def sorted_rows(tfidf):
    texts, labels = topics(12_000, 4, signal=0.12)
    write_csv("test.csv", texts[6000:], labels[6000:])
    labels, texts = zip(*sorted(zip(labels[:6000], texts[:6000], strict=True)), strict=True)
    return write_csv("train.csv", texts, labels)


@pytest.mark.parametrize("classifier", ["logistic", "svm"])
def test_halves_reach_the_same_model_at_any_jobs(tfidf, sorted_rows, monkeypatch, classifier):
    flags = "train", sorted_rows, "-C", 1, "--classifier", classifier
    tfidf(*flags, "-o", "whole.npz")
    monkeypatch.setattr("tfidf_cli.models.sharding.ENTRIES_PER_SHARD", 30_000)
    calls, in_halves = [], dual_pass._ascend_in_halves
    monkeypatch.setattr(dual_pass, "_ascend_in_halves", lambda *own: calls.append(1) or in_halves(*own))
    for jobs in (1, 3):
        tfidf(*flags, "-j", jobs, "-o", f"{jobs}.npz")
    assert calls
    assert Path("1.npz").read_bytes() == Path("3.npz").read_bytes()
    whole, halves = (tfidf_cli.load(name).scorer.weights for name in ("whole.npz", "1.npz"))
    assert np.abs(whole).max() > 1
    np.testing.assert_allclose(halves, whole, atol=0.01)


@pytest.mark.parametrize("entries_per_shard", [30_000, 10**7])
@pytest.mark.parametrize("seed", range(3))
def test_a_loose_svm_on_a_sorted_file_is_as_accurate(tfidf, sorted_rows, monkeypatch, entries_per_shard, seed):
    monkeypatch.setattr("tfidf_cli.models.sharding.ENTRIES_PER_SHARD", entries_per_shard)
    monkeypatch.setattr("tfidf_cli.models.scorers.solving.SMALL_PROBLEM", 1)
    flags = (
        "train",
        sorted_rows,
        "-C",
        0.5,
        "--classifier",
        "svm",
        "--calibrate",
        "--seed",
        seed,
        "--json",
        "-o",
        "m.npz",
    )
    passes, accuracies = [], []
    for tol in (1e-4, 0.05):
        trained = tfidf(*flags, "--tol", tol)
        assert "converge" not in trained.err
        passes.append(trained.json["passes"])
        accuracies.append(tfidf("evaluate", "test.csv", "-m", "m.npz", "--json").json["accuracy"])
        assert trained.json["held_out"]["accuracy"] == pytest.approx(accuracies[0], abs=0.035)
    assert passes[1] < passes[0] / 2
    assert accuracies[1] == pytest.approx(accuracies[0], abs=0.01)


def test_the_short_search_gives_a_config_that_rebuilds_its_model(tfidf, sorted_rows, monkeypatch):
    monkeypatch.setattr("tfidf_cli.selection.tuning.corpus.LARGE_CORPUS", 1)
    monkeypatch.setattr("tfidf_cli.selection.training.SLOW_FIT_ENTRIES", 1)
    tuned = tfidf("tune", sorted_rows, "-o", "tuned.npz", "--config-out", "best.yaml", "--json").json
    assert (len(tuned["leaderboard"]), tuned["settings"]["classifier"]["tol"]) == (7, 0.05)
    tfidf("train", "--config", "best.yaml", "-o", "rebuilt.npz")
    assert Path("tuned.npz").read_bytes() == Path("rebuilt.npz").read_bytes()
    fresh = tfidf("evaluate", "test.csv", "-m", "tuned.npz", "--json").json
    assert fresh["accuracy"] == pytest.approx(tuned["score"], abs=0.025)
    assert fresh["calibration_error"] < 0.04


def test_audit_on_many_rows_still_finds_flipped_labels(tfidf, monkeypatch):
    monkeypatch.setattr("tfidf_cli.workflows.label_errors.MANY_ROWS", 1)
    monkeypatch.setattr("tfidf_cli.workflows.label_errors.MANY_ROWS_PER_CLASS", 1)
    texts, labels = topics(4000, 2, signal=0.4)
    labels[:40] = ["c0" if label == "c1" else "c1" for label in labels[:40]]
    suspects = tfidf("audit", write_csv("data.csv", texts, labels), "--json").json["suspects"]
    assert len(suspects) == 10
    assert all(suspect["row"] <= 40 for suspect in suspects)
