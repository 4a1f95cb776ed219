from pathlib import Path

import pytest
from helpers import DATA_SECTION, TRAIN, topics, transactions, write_config_file, write_csv

from tfidf_cli.features.blocks.ngrams import block

VOLATILE = ("name", "sweep", "seconds", "comparison")


def stable(report):
    return {name: value for name, value in report.items() if name not in VOLATILE}


def as_overrides(report):
    return [part for key, value in report["sweep"].items() for part in ("--set", f"{key}={value}")]


@pytest.mark.parametrize("flags", [[], ["--cv", 3], ["--holdout", 0.3]])
def test_each_combination_gives_what_it_would_alone(tfidf, flags):
    write_config_file(
        DATA_SECTION
        + "vectorizer: {ngram_range: [1, 2]}\n"
        + "sweep: {vectorizer.min_df: [2, 1, 0.02], vectorizer.tf: [log, relative], classifier.seed: [0, 1]}"
    )
    reports = tfidf("run", "config.yaml", *flags, "--json", "--output-dir", "swept").json
    assert [report["name"] for report in reports[:2]] == [f"config,min_df=2,tf=log,seed={seed}" for seed in (0, 1)]
    assert len(reports) == 12
    for report in reports:
        (alone,) = tfidf("run", "config.yaml", *flags, *as_overrides(report), "--json", "--output-dir", "alone").json
        assert stable(alone) == stable(report)
        assert Path("alone/config/model.npz").read_bytes() == Path("swept", report["name"], "model.npz").read_bytes()


def test_other_blocks_and_settings_can_be_swept(tfidf):
    transactions(400).to_csv("train.csv", index=False)
    transactions(200, seed=1).to_csv("test.csv", index=False)
    write_config_file(
        "data: {train: train.csv, test: test.csv}\n"
        "vectorizer: {blocks: [{column: memo}, {kind: number, column: amount}, {kind: category, column: channel}]}\n"
        "sweep: {vectorizer.weight: [0.5, 2], classifier.classifier: [logistic, svm], classifier.max_size: [1MB, 2MB]}"
    )
    for report in tfidf("run", "config.yaml", "--json").json:
        (alone,) = tfidf("run", "config.yaml", *as_overrides(report), "--json").json
        assert stable(alone) == stable(report)


def test_the_text_is_tokenised_once(tfidf, monkeypatch):
    rows, tokenize = [], block.tokenize
    monkeypatch.setattr(block, "tokenize", lambda texts, own: rows.append(len(texts)) or tokenize(texts, own))
    write_config_file(DATA_SECTION + "sweep: {vectorizer.min_df: [1, 2], classifier.C: [1, 5, 9]}")
    assert "against the first" in tfidf("run", "config.yaml").out
    assert sum(rows) == 300


def test_data_can_be_swept_and_features_serve_too(tfidf):
    write_csv("small.csv", *topics(60))
    write_csv("large.csv", *topics(900))
    write_csv("test.csv", *topics(500, seed=1))
    write_config_file("data: {test: test.csv}\nsweep: {data.train: [small.csv, large.csv]}")
    small, large = tfidf("run", "config.yaml", "--json").json
    assert (small["train_rows"], large["name"]) == (60, "config,train=large.csv")
    assert large["comparison"]["verdict"] == "better"
    tfidf("fit-vectorizer", "large.csv", "-o", "v.npz")
    tfidf("transform", "large.csv", "--vectorizer", "v.npz", "-o", "large.npz")
    assert (
        len(
            tfidf(
                "run", "config.yaml", "--set", "data.train=large.npz", "--set", "sweep.classifier.C=[1, 2]", "--json"
            ).json
        )
        == 2
    )


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("{min_df: [1, 2]}", "as in vectorizer.min_df"),
        ("{vectorizer.mindf: [1, 2]}", "Did you mean 'min_df'"),
        ("{vectorizer.min_df: 2}", "a list of the values"),
        ("{vectorizer.min_df: []}", "a list of the values"),
        ("{vectorizer.min_df: [1, many]}", "line 4: min_df (--min-df) cannot be 'many'"),
        ("{vectorizer.min_df: [2, 2]}", "have the same settings"),
        ("{vectorizer.min_df: [999, 1000]}", "No terms are left"),
        ("{expect.vocabulary: [1, 2]}", "cannot be swept"),
        (f"{{classifier.seed: {list(range(900))}, classifier.C: {list(range(1, 900))}}}", "809,100 combinations"),
    ],
    ids=range(9),
)
def test_a_bad_sweep_is_refused(tfidf, sweep, message):
    assert message in tfidf("run", write_config_file(f"{DATA_SECTION}sweep: {sweep}"), status=2).err


def test_a_combination_that_fails_is_named_and_the_others_are_kept(tfidf):
    write_config_file(DATA_SECTION + "sweep: {vectorizer.min_df: [1000, 1, 2]}")
    done = tfidf("run", "config.yaml", "--json", status=1)
    assert [report["sweep"]["vectorizer.min_df"] for report in done.json] == [1, 2]
    assert "failed: config,min_df=1000: No terms are left" in done.err


def test_stop_lists_go_by_their_names(tfidf):
    write_config_file("the\nof", "mine.txt")
    write_config_file(DATA_SECTION + "sweep: {vectorizer.stop_words: [null, english, mine.txt]}")
    names = [report["name"] for report in tfidf("run", "config.yaml", "--json").json]
    assert names == [f"config,stop_words={name}" for name in ("none", "english", "mine.txt")]


def test_only_run_takes_a_sweep(tfidf):
    write_config_file(DATA_SECTION + "sweep: {classifier.C: [1, 2]}")
    assert "only `tfidf run`" in tfidf("train", TRAIN, "--config", "config.yaml", "-o", "m.npz", status=2).err
    assert len(tfidf("run", "config.yaml", "--set", "sweep=null", "--json").json) == 1


def test_a_learning_curve_rises_where_more_rows_help(tfidf):
    write_csv("train.csv", *topics(1600, 8, signal=0.1))
    write_csv("test.csv", *topics(4000, 8, seed=1, signal=0.1))
    write_config_file("data: {train: train.csv, test: test.csv}\nclassifier: {C: 3}")
    (report,) = tfidf("run", "config.yaml", "--learning-curve", "--json").json
    points = report["learning_curve"]["points"]
    assert [point["train_rows"] for point in points] == [50, 100, 200, 400, 800, 1600]
    accuracies = [point["test_accuracy"] for point in points]
    assert accuracies == sorted(accuracies)
    assert accuracies[-1] == report["test_accuracy"]
    assert "more labels should help" in tfidf("run", "config.yaml", "--learning-curve").out


def test_a_learning_curve_promises_nothing_on_noise_or_on_few_rows(tfidf):
    write_csv("train.csv", *topics(1000, signal=0))
    write_config_file("data: {train: train.csv, cv: 3}")
    assert "should help" not in tfidf("run", "config.yaml", "--learning-curve").out
    write_csv("train.csv", *topics(24))
    assert "too few rows" in tfidf("run", "config.yaml", "--learning-curve", "--plots", "figures").out
