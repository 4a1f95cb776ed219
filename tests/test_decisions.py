import os

import pytest
from conftest import read_csv, topics, write_csv


@pytest.fixture
def data(tfidf):
    texts, labels = topics(9000, 3, signal=0.1)
    write_csv("train.csv", texts[:4000], labels[:4000])
    write_csv("test.csv", texts[4000:], labels[4000:])
    return texts, labels


def test_unsure_rows_are_passed_on(tfidf, data):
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
def test_one_sided_targets_hold_on_new_rows(tfidf, data, measure):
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


def test_a_threshold_decides_its_label_alone(tfidf, data):
    tfidf("train", "train.csv", "--threshold", "c2=0.2", "-o", "m.npz")
    records = tfidf("predict", "test.csv", "--model", "m.npz", "--probability-of", "c2", "--json").records
    assert all((record["predicted"] == "c2") == (record["probability_of_c2"] >= 0.2) for record in records)
    assert (
        "one label"
        in tfidf("train", "train.csv", "--threshold", "c1=0.2", "--threshold", "c2=0.2", "-o", "x", status=2).err
    )
    assert "Did you mean 'c2'" in tfidf("train", "train.csv", "--threshold", "c22=0.2", "-o", "m.npz", status=2).err


def test_gates(tfidf, data):
    tfidf("train", "train.csv", "-o", "m.npz", "--fail-over", "gap=0.001")
    common = ["evaluate", "test.csv", "--model", "m.npz"]
    result = tfidf(*common, "--json", "--fail-under", "accuracy=0.999", "--fail-over", "log_loss=0.01", status=1)
    assert (result.json["rows"], result.err.count("failed:")) == (5000, 2)
    tfidf(*common, "--fail-under", "coverage=1")
    tfidf(*common, "--fail-under", "accuracy=0.999", "--fail-under", "accuracy=0.1", status=1)
    assert "Did you mean 'recall:c0'" in tfidf(*common, "--fail-under", "recal:c0=0.5", status=2).err


def test_compare_gates_on_drops_and_vanished_labels(tfidf, data):
    texts, labels = data
    write_csv("more.csv", [*texts[:4000], "rare words"], [*labels[:4000], "rare"])
    tfidf("train", "more.csv", "-o", "current.npz")
    tfidf("train", "train.csv", "-o", "lost.npz")
    tfidf("train", "more.csv", "--max-features", 5, "-o", "weak.npz")

    def compare(model, *flags, status):
        return tfidf("compare", "test.csv", "--model", "current.npz", "--model", model, *flags, status=status)

    weak = compare("weak.npz", "--json", status=0).json["models"]
    assert (weak[1]["verdict"], len(weak[1]["changed_classes"])) == ("worse", 3)
    assert weak[1]["difference"] == pytest.approx(weak[1]["accuracy"] - weak[0]["accuracy"])
    assert "accuracy went from" in compare("weak.npz", "--max-drop", "accuracy=0.01", status=1).err
    assert "log_loss went from" in compare("weak.npz", "--max-drop", "log_loss=0.01", status=1).err
    assert "vanished: 'rare'" in compare("lost.npz", "--max-drop", "accuracy=0.01", status=1).err
    assert "within sampling error" in compare("current.npz", "--max-drop", "accuracy=0", status=0).out
