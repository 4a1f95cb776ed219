from helpers import DATA_SECTION, TEST, TRAIN, news, write_config_file, write_csv


def test_flags_beat_the_file_and_paths_are_relative_to_it(tfidf):
    write_config_file("data: {train: train.csv}\nvectorizer: {min_df: 3, tf: log, stop_words: stop.txt}", "in/c.yaml")
    write_config_file("the\nof", "in/stop.txt")
    write_csv("in/train.csv", *news())
    settings = tfidf("train", "--config", "in/c.yaml", "--min-df", 2, "-o", "m.npz", "--json").json["settings"]
    assert [settings["vectorizer"][name] for name in ("min_df", "tf", "stop_words")] == [2, "log", ["of", "the"]]
    write_csv("here.csv", *news(TEST))
    (report,) = tfidf("run", "in/c.yaml", "--set", "data.test=here.csv", "--json", "--output-dir", "runs").json
    assert (report["name"], report["train_rows"], report["test_rows"]) == ("c", 240, 60)
    assert tfidf("evaluate", TEST, "--model", "runs/c/model.npz", "--json").json["accuracy"] == report["test_accuracy"]
    assert (
        tfidf("evaluate", TRAIN, "--model", "runs/c/model.npz", "--json").json["accuracy"] == report["train_accuracy"]
    )


def test_expectations_decide_the_exit_status(tfidf):
    (report,) = tfidf("run", write_config_file(DATA_SECTION), "--json").json
    write_config_file(
        DATA_SECTION
        + f"expect: {{train_rows: 240, vocabulary: {report['vocabulary']}, test_accuracy: {report['test_accuracy']}}}"
    )
    assert "expected: met" in tfidf("run", "config.yaml").out
    assert "vocabulary is" in tfidf("run", "config.yaml", "--set", "expect.vocabulary=5", status=1).err
    assert "test_accuracy is" in tfidf("run", "config.yaml", "--set", "expect.test_accuracy=0.5", status=1).err
    assert "the rows differ" in tfidf("run", "config.yaml", "--set", f"data.train={TEST}", status=1).err
    tfidf("run", "config.yaml", "--set", f"data.train={TEST}", "--set", "expect=null")


def test_one_file_is_tested_by_hold_out_or_folds(tfidf):
    write_config_file(f"data: {{train: {TRAIN}}}")
    assert "--holdout" in tfidf("run", "config.yaml", status=2).err
    (held,), (folded,) = (
        tfidf("run", "config.yaml", *how, "--json").json for how in (["--holdout", 0.25], ["--cv", 4])
    )
    assert (held["train_rows"], held["test_rows"], folded["test_rows"]) == (180, 60, 240)
    assert 0.5 < folded["test_accuracy"] < folded["train_accuracy"]


def test_several_configs_are_compared(tfidf):
    names = (
        write_config_file(DATA_SECTION, "a.yaml"),
        write_config_file(DATA_SECTION, "b.yaml"),
        write_config_file(DATA_SECTION + "vectorizer: {max_features: 3}", "c.yaml"),
    )
    assert [report["comparison"]["verdict"] for report in tfidf("run", *names, "--json").json[1:]] == [
        "within sampling error",
        "worse",
    ]
