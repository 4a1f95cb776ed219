import os

import pytest
from helpers import read_csv, topics, write_csv

import tfidf_cli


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


def spam_like(rows, seed):
    """A rare class that is hard to tell from the common one."""
    texts, labels = topics(rows, 2, seed=seed, signal=0.25)
    kept = [at for at, label in enumerate(labels) if label == "c0" or at % 5 == 0]
    return {"texts": [texts[at] for at in kept], "labels": [labels[at] for at in kept]}


def test_abstaining_does_not_undo_a_promised_recall():
    model = tfidf_cli.train(**spam_like(8000, 0), target_recall={"c1": 0.9}, target_accuracy=0.975)
    report = tfidf_cli.evaluate(**spam_like(20_000, 1), model=model)
    assert report["classes"]["c1"]["recall"] >= 0.9
    assert report["answered_accuracy"] >= 0.975
    assert report["coverage"] < 1


def test_precision_and_recall_are_met_together_or_refused(tfidf, hard_topics):
    tfidf("train", "train.csv", "--target-precision", "c1=0.8", "--target-recall", "c1=0.6", "-o", "m.npz")
    tfidf("evaluate", "test.csv", "-m", "m.npz", "--fail-under", "precision:c1=0.8", "--fail-under", "recall:c1=0.6")
    flags = "--target-precision", "c1=0.95", "--target-recall", "c1=0.95"
    assert "unreachable together" in tfidf("train", "train.csv", *flags, "-o", "x.npz", status=1).err


def test_each_label_of_a_multi_label_model_takes_its_own_target():
    first, second = topics(6000, 3, signal=0.2), topics(6000, 3, seed=1, signal=0.2)
    texts = [f"{one} {other}" for one, other in zip(first[0], second[0], strict=True)]
    sets = [sorted({*pair}) for pair in zip(first[1], second[1], strict=True)]
    goals = {"target_precision": {"*": 0.95}, "target_recall": {"c1": 0.98}, "threshold": {"c2": 0.3}}
    model = tfidf_cli.train(texts=texts[:3000], labels=sets[:3000], **goals)
    classes = tfidf_cli.evaluate(texts=texts[3000:], labels=sets[3000:], model=model)["classes"]
    assert classes["c0"]["precision"] >= 0.945
    assert classes["c1"]["recall"] >= 0.975
    assert model.decision.thresholds[2] == 0.3


def test_row_weights_count_toward_a_target(tfidf):
    """The heavy rows have labels that no model can predict."""
    texts, labels = topics(3000, 2, signal=0.4)
    noise, noisy_labels = topics(60, 2, seed=1, signal=0.4)
    columns = texts + noise, labels + noisy_labels[::-1]
    write_csv("w.csv", *columns, w=[1] * 3000 + [30] * 60)
    tfidf("train", "w.csv", "--target-accuracy", 0.97, "-o", "m.npz")
    tfidf("train", "w.csv", "--target-accuracy", 0.97, "--weight-column", "w", "-o", "m.npz", status=1)
