"""A score that is reported from held-out rows must be the one that fresh rows get."""

from datetime import date, timedelta

import numpy as np
import pytest
from helpers import write_config_file, write_csv

import tfidf_cli
from tfidf_cli.selection import splitter, training

COPIES = {
    "reply": lambda text, row: f"Re: {text}",
    "ticket": lambda text, row: f"{text} [ticket #{70_000 + row}]",
    "signature": lambda text, row: f"Fwd: {text}\nBest regards, agent{row % 5}\nSent from my phone",
}


def messages(rows, seed, signal=0.12):
    """Rare words make each text easy to memorise, and a few words of its class make it possible to learn."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=rows)
    is_topical = random.random((rows, 14)) < signal
    words = np.where(
        is_topical, 50 * labels[:, None] + random.integers(50, size=(rows, 14)), random.integers(4000, size=(rows, 14))
    )
    return [" ".join(f"w{word}" for word in row) for row in words], [f"c{label}" for label in labels]


def customers(count, seed):
    """Each has a name and one label, which nothing else in the text gives away."""
    texts, _ = messages(6 * count, seed, signal=0)
    names = [f"name{seed}x{row // 6}" for row in range(len(texts))]
    labels = [f"c{label}" for label in np.repeat(np.random.default_rng(seed).integers(2, size=count), 6)]
    return [f"{name} {name} {text}" for name, text in zip(names, texts, strict=True)], labels, names


def reported(tfidf, command, *flags):
    """The accuracy that a command reports for train.csv."""
    if command == "run":
        config = write_config_file("data: {train: train.csv}")
        return tfidf("run", config, "--cv", 5, *flags, "--json").json[0]["accuracy"]
    if command == "tune":
        return tfidf("tune", "train.csv", *flags, "--time-budget", 0.01, "-o", "m.npz", "--json").json["accuracy"]
    if command == "features":
        tfidf("fit-vectorizer", "train.csv", "-o", "v.npz")
        tfidf("transform", "train.csv", "--vectorizer", "v.npz", *flags, "-o", "f.npz")
        return tfidf("train", "f.npz", "-o", "m.npz", "--json").json["held_out"]["accuracy"]
    return tfidf("train", "train.csv", *flags, "-o", "m.npz", "--json").json["held_out"]["accuracy"]


@pytest.fixture(params=["train", "features", "tune", "run", "large"])
def command(request, monkeypatch):
    if request.param == "large":  # many shards, and a sample held out
        request.getfixturevalue("small_batches")
        monkeypatch.setattr(splitter, "ENOUGH_ROWS", 700)
        for module in (splitter, training):
            monkeypatch.setattr(module, "MAX_ROWS_IN_FOLDS", 1000)
    return request.param


@pytest.mark.parametrize("kind", COPIES)
def test_near_copies_do_not_raise_the_score(tfidf, command, kind):
    texts, labels = messages(2500, seed=0)
    fresh_texts, fresh_labels = messages(5000, seed=1)
    model = tfidf_cli.train(texts=texts, labels=labels)
    truth = tfidf_cli.evaluate(texts=fresh_texts, labels=fresh_labels, model=model)["accuracy"]
    write_csv("train.csv", texts + [COPIES[kind](text, row) for row, text in enumerate(texts)], labels * 2)
    assert truth < 0.9  # so a leak would show
    assert reported(tfidf, command) == pytest.approx(truth, abs=0.035)


def test_a_group_stays_together(tfidf, command):
    texts, labels, names = customers(500, seed=0)
    write_csv("train.csv", texts, labels, customer=names)
    assert reported(tfidf, command) > 0.9
    assert reported(tfidf, command, "--group-column", "customer") < 0.6


def test_later_rows_are_tested(tfidf, command):
    """The labels swap for the last third of the rows, which no earlier row foretells."""
    texts, labels = messages(3000, seed=0, signal=0.4)
    labels[2300:] = [{"c0": "c1", "c1": "c0"}[label] for label in labels[2300:]]
    dates = [(date(2020, 1, 1) + timedelta(row // 3)).strftime("%d/%m/%Y") for row in range(3000)]
    write_csv("train.csv", texts[::-1], labels[::-1], sent=dates[::-1])
    assert reported(tfidf, command, "--time-column", "sent") < (0.72 if command == "run" else 0.2)


def test_a_column_that_looks_like_groups_is_pointed_out(tfidf):
    texts, labels, names = customers(40, seed=0)
    write_csv("train.csv", texts, labels, priority=["low", "high"] * 120, customer=names)
    assert "--group-column customer" in tfidf("train", "train.csv", "-o", "m.npz").err
    assert "--group-column" not in tfidf("train", "train.csv", "--group-column", "customer", "-o", "m.npz").err
    assert "--group-column" not in tfidf("evaluate", "train.csv", "-m", "m.npz").err


def test_features_without_groups_cannot_be_split_by_them(tfidf):
    write_csv("train.csv", *messages(50, seed=0))
    reported(tfidf, "features")
    assert "to `tfidf transform`" in tfidf("train", "f.npz", "--group-column", "user", "-o", "m.npz", status=2).err


def test_a_template_that_new_text_will_follow_is_not_one_group(tfidf):
    shops = np.random.default_rng(0).integers(100, size=1500)
    write_csv("train.csv", [f"card shop{shop} {9000 + row}" for row, shop in enumerate(shops)], shops % 4)
    assert reported(tfidf, "train") > 0.98


@pytest.mark.parametrize("command", ["train", "tune"])
def test_a_cutoff_comes_from_the_validation_rows(tfidf, command):
    write_csv("train.csv", *messages(2000, seed=0, signal=0.3))
    texts, labels = messages(3000, seed=1, signal=0.08)
    write_csv("later.csv", texts, ["new"] * 30 + labels[30:])
    flags = "--validation", "later.csv", "--target-accuracy", 0.9, "--json"
    told = tfidf(command, "train.csv", *flags, *["--time-budget", 0.01] * (command == "tune"), "-o", "m.npz").json
    got = tfidf("evaluate", "later.csv", "-m", "m.npz", "--json").json
    assert got["answered_accuracy"] >= 0.9
    assert told.get("held_out", told)["answered_accuracy"] == pytest.approx(got["answered_accuracy"], abs=0.01)


@pytest.mark.parametrize("fitted_on", [slice(300), slice(4000), slice(4000, 8000), slice(8000)])
def test_probabilities_hold_whichever_rows_the_vectorizer_saw(small_batches, fitted_on):
    texts, labels = messages(14_000, seed=0)
    vectorizer = tfidf_cli.fit_vectorizer(texts=texts[fitted_on], ngram_range=(1, 2))
    model = tfidf_cli.train(texts=texts[:4000], labels=labels[:4000], vectorizer=vectorizer, classifier="svm", C=0.3)
    assert tfidf_cli.evaluate(texts=texts[8000:], labels=labels[8000:], model=model)["calibration_error"] < 0.035


@pytest.mark.parametrize("command", ["train", "tune"])
def test_training_rows_do_not_count_as_validation(tfidf, command):
    texts, labels = messages(1000, seed=0)
    write_csv("train.csv", texts[:600], labels[:600])
    write_csv("later.csv", [f"Re: {text}" for text in texts[300:]], labels[300:])
    told = tfidf(command, "train.csv", "--validation", "later.csv", "-o", "m.npz", "--json").json
    assert told.get("held_out", told)["accuracy"] == pytest.approx(
        tfidf_cli.evaluate(texts=texts[600:], labels=labels[600:], model="m.npz")["accuracy"], abs=0.02
    )
    assert "repeats a training row" in tfidf(command, "train.csv", "--validation", "train.csv", "-o", "x", status=2).err


def test_times_with_groups_that_span_them_leave_most_rows_to_train_on(tfidf):
    texts, labels = messages(4000, seed=0)
    write_csv("train.csv", texts, labels, day=range(4000), customer=np.arange(4000) % 100)
    both = reported(tfidf, "train", "--time-column", "day", "--group-column", "customer")
    assert both == pytest.approx(reported(tfidf, "train"), abs=0.06)


def test_earlier_rows_of_one_class_are_refused(tfidf):
    write_csv("train.csv", messages(100, seed=0)[0], ["old"] * 90 + ["new"] * 10, day=range(100))
    assert "only one class" in tfidf("train", "train.csv", "--time-column", "day", "-o", "m.npz", status=2).err


def test_a_copy_in_another_large_group_joins_the_two(tfidf):
    texts, labels = messages(1000, seed=0, signal=0)
    threads = np.arange(2000) // 50
    write_csv("train.csv", texts + [f"Re: {text}" for text in texts], labels * 2, thread=threads)
    assert reported(tfidf, "train", "--group-column", "thread") < 0.6


def test_copies_do_not_shrink_the_standard_error(tfidf):
    texts, labels = messages(500, seed=0)
    write_csv("train.csv", [f"{start} {text}" for start in ("", "Re:", "Fwd:") for text in texts], labels * 3)
    held_out = tfidf("train", "train.csv", "-o", "m.npz", "--json").json["held_out"]
    assert held_out["standard_error"] ** 2 == pytest.approx(held_out["accuracy"] * (1 - held_out["accuracy"]) / 500)


def test_settings_that_leave_no_terms_stop_the_search(tfidf):
    write_csv("train.csv", *messages(50, seed=0))
    assert "min" in tfidf("tune", "train.csv", "--min-df", 1000, "-o", "m.npz", status=2).err
