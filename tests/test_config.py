from pathlib import Path

import pytest
from conftest import TEST, TRAIN, news, write_csv

from tfidf_cli.errors import SettingError
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.yaml_file import read_config, write_config

DATA = f"data:\n  train: {TRAIN}\n  test: {TEST}\n"
BOMB = (
    "vectorizer:\n  stop_words: [&a0 [x, x]" + "".join(f", &a{n} [{f'*a{n - 1}, ' * 9}x]" for n in range(1, 12)) + "]"
)


def config(text, name="config.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def test_scalars_mean_what_their_setting_says(tfidf):
    loaded = read_config(config("vectorizer: {min_df: 1e-4, max_df: 1, stop_words: [no, 01]}\nclassifier: {C: 1e2}"))
    (block,) = loaded.blocks
    assert (block.min_df, repr(block.max_df), block.stop_words, loaded.classifier.C) == (1e-4, "1", ("01", "no"), 100)


def test_a_written_config_reads_back(tmp_path):
    given = Config().updated(
        blocks=[{"ngram_range": (1, 2)}, {"ngram_range": (1, 2), "token_pattern": r"[^\s']+", "max_df": 1.0}],
        stop_words=["null", "no"],
        class_weight={"01": 2},
        label_separator="",
    )
    write_config(given, tmp_path / "c.yaml")
    assert repr(sorted(read_config(tmp_path / "c.yaml").given.items())) == repr(sorted(given.given.items()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vectorizer:\n  min_dff: 2", "line 2: vectorizer has no key 'min_dff'. Did you mean 'min_df'?"),
        ("vectorizer:\n  min_df: 2\n  min_df: 3", "line 3: the key 'min_df' is repeated"),
        ("vectoriser: {}", "Did you mean 'vectorizer'?"),
        ("vectorizer:\n  C: 2", "It belongs under 'classifier'"),
        ("vectorizer:\n  ngram_range: [1, 99]", "line 2: ngram_range .* from 1 to 16"),
        ("vectorizer:\n  lowercase: no", "true or false"),
        ("classifier: {C: .nan}", "must be a number"),
        ("data: [unclosed", "not valid YAML"),
        ("a: " + "[" * 5000, "nested more than 20 deep"),
        ("data:\n  train: &a [*a]", "nested more than 20 deep"),
        (BOMB, "aliases"),
    ],
    ids=range(11),
)
def test_mistakes_name_their_line_and_cause(tfidf, text, message):
    with pytest.raises(SettingError, match=message):
        read_config(config(text))


def test_flags_beat_the_file_and_paths_are_relative_to_it(tfidf):
    config("data: {train: train.csv}\nvectorizer: {min_df: 3, tf: log, stop_words: stop.txt}", "in/c.yaml")
    config("the\nof", "in/stop.txt")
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
    (report,) = tfidf("run", config(DATA), "--json").json
    config(
        DATA
        + f"expect: {{train_rows: 240, vocabulary: {report['vocabulary']}, test_accuracy: {report['test_accuracy']}}}"
    )
    assert "expected: met" in tfidf("run", "config.yaml").out
    assert "vocabulary is" in tfidf("run", "config.yaml", "--set", "expect.vocabulary=5", status=1).err
    assert "test_accuracy is" in tfidf("run", "config.yaml", "--set", "expect.test_accuracy=0.5", status=1).err
    assert "the rows differ" in tfidf("run", "config.yaml", "--set", f"data.train={TEST}", status=1).err
    tfidf("run", "config.yaml", "--set", f"data.train={TEST}", "--set", "expect=null")


def test_one_file_is_tested_by_hold_out_or_folds(tfidf):
    config(f"data: {{train: {TRAIN}}}")
    assert "--holdout" in tfidf("run", "config.yaml", status=2).err
    (held,), (folded,) = (
        tfidf("run", "config.yaml", *how, "--json").json for how in (["--holdout", 0.25], ["--cv", 4])
    )
    assert (held["train_rows"], held["test_rows"], folded["test_rows"]) == (180, 60, 240)
    assert 0.5 < folded["test_accuracy"] < folded["train_accuracy"]


def test_several_configs_are_compared(tfidf):
    names = config(DATA, "a.yaml"), config(DATA, "b.yaml"), config(DATA + "vectorizer: {max_features: 3}", "c.yaml")
    assert [report["comparison"]["verdict"] for report in tfidf("run", *names, "--json").json[1:]] == [
        "within sampling error",
        "worse",
    ]


def test_filters_that_leave_nothing_or_surprise_are_explained(tfidf):
    assert "min_df 500 left 0 terms" in tfidf("fit-vectorizer", TRAIN, "--min-df", 500, "-o", "v", status=2).err
    assert "at most 1 document" in tfidf("fit-vectorizer", TRAIN, "--max-df", 1, "-o", "v").err
    assert "all 240 documents" in tfidf("fit-vectorizer", TRAIN, "--min-df", "1.0", "-o", "v", status=2).err
    assert "no effect" in tfidf("fit-vectorizer", TRAIN, "--analyzer", "char", "--stem", "english", "-o", "v").err


def test_half_an_ngram_range_is_named_as_the_mistake(tfidf):
    assert "takes two numbers" in tfidf("train", TRAIN, "--ngram-range", 2, "-o", "m.npz", status=2).err
