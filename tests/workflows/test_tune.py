import random
from pathlib import Path

import pytest
from helpers import TEST, TRAIN, news, topics, write_csv

import tfidf_cli
from tfidf_cli.selection.tuning import recipes
from tfidf_cli.settings.config import Config


@pytest.mark.parametrize("flags", [[], ["--max-size", "20KB"], ["--analyzer", "char", "--classifier", "nb"]])
def test_the_written_config_rebuilds_the_model(tfidf, flags):
    first = tfidf("tune", TRAIN, "-o", "tuned.npz", "--config-out", "configs/best.yaml", "--json", *flags).json
    tfidf("train", "--config", "configs/best.yaml", "-o", "rebuilt.npz")
    second = tfidf("tune", TRAIN, "-o", "again.npz", "--json", "--jobs", 1, *flags).json
    assert Path("tuned.npz").read_bytes() == Path("rebuilt.npz").read_bytes() == Path("again.npz").read_bytes()
    assert first["leaderboard"] == second["leaderboard"]
    assert first["score"] == max(trial["score"] for trial in first["leaderboard"])


def test_it_finds_what_the_defaults_cannot_see():
    choose = random.Random(0)
    labels = choose.choices(["ing", "tion"], k=600)
    texts = [f"{''.join(choose.choices('abcdef', k=8))}{label} filler" for label in labels]
    scores = [
        tfidf_cli.evaluate(model=fit(texts=texts[:400], labels=labels[:400]), texts=texts[400:], labels=labels[400:])
        for fit in (tfidf_cli.train, tfidf_cli.tune)
    ]
    assert scores[0]["accuracy"] < 0.6
    assert scores[1]["accuracy"] == 1


def test_no_label_leaks_into_its_own_score(tfidf):
    texts, labels = topics(600, 2, signal=0)
    write_csv("noise.csv", texts * 2, labels * 2)
    assert tfidf("tune", "noise.csv", "-o", "m.npz", "--json").json["score"] < 0.6


def test_what_the_user_set_is_left_alone(tfidf):
    flags = ["--ngram-range", 1, 1, "--tf", "count", "--classifier", "logistic", "-C", 7]
    trials = tfidf("tune", TRAIN, "-o", "m.npz", "--json", *flags).json["leaderboard"]
    assert len(trials) > 1
    for settings in (trial["settings"] for trial in trials):
        vectorizer, classifier = settings["vectorizer"], settings["classifier"]
        assert (vectorizer["ngram_range"], vectorizer["tf"], "blocks" in vectorizer) == ([1, 1], "count", False)
        assert (classifier["classifier"], classifier["C"]) == ("logistic", 7)


def test_validation_data_a_metric_and_a_budget(tfidf):
    report = tfidf("tune", TRAIN, "--validation", TEST, "--metric", "macro_f1", "-o", "m.npz", "--json").json
    assert report["rows"] == 240
    assert report["score"] == pytest.approx(tfidf_cli.evaluate(TEST, model="m.npz")["macro_f1"], abs=0.04)
    hurried = tfidf("tune", TRAIN, "--time-budget", 0, "--metric", "log_loss", "-o", "m.npz", "--json").json
    assert len(hurried["leaderboard"]) < len(report["leaderboard"])
    assert hurried["score"] == min(trial["score"] for trial in hurried["leaderboard"])
    assert "Did you mean" in tfidf("tune", TRAIN, "--metric", "acuracy", "-o", "m.npz", status=2).err


@pytest.mark.parametrize(
    ("flags", "metric"), [(["--max-size", "9KB"], "accuracy"), (["--threshold", "c1=0.95"], "recall:c1")]
)
def test_the_score_is_that_of_the_model_that_is_saved(tfidf, flags, metric):
    texts, labels = topics(4000, 2, signal=0.05)
    write_csv("train.csv", texts[:2000], labels[:2000])
    write_csv("test.csv", texts[2000:], labels[2000:])
    score = tfidf("tune", "train.csv", *flags, "--metric", metric, "--time-budget", 0, "-o", "m.npz", "--json").json[
        "score"
    ]
    tfidf(
        "evaluate",
        "test.csv",
        "--model",
        "m.npz",
        f"--fail-under={metric}={score - 0.06}",
        f"--fail-over={metric}={score + 0.06}",
    )


def test_one_huge_text_does_not_shrink_the_search(tfidf):
    texts, labels = news()
    write_csv("data.csv", [*texts, "é" * 1_500_001], [*labels, labels[0]])
    result = tfidf("tune", "data.csv", "-o", "m.npz", "--json").json
    assert (result["scored_on"], result["rows"]) == ("10 of 10 folds", len(texts) + 1)


def test_the_sparse_search_can_split_the_character_block():
    best = recipes.first_recipe(Config(), rows=100, is_sparse=True, is_large=False)
    for change in recipes.sparse_changes():
        best = change(best)
    assert [block.ngram_range for block in best.config().blocks[1:]] == [(3, 3), (4, 5)]


def test_a_huge_text_of_varied_words_does_not_swell_the_vocabulary(tfidf):
    texts, labels = news()
    huge = " ".join(f"w{number * number % 49_999}x{number % 7}" for number in range(400_000))
    tuned = tfidf("tune", write_csv("data.csv", [*texts, huge], [*labels, "World"]), "-o", "m.npz", "--json")
    assert "Some texts are huge" in tuned.err
    assert tuned.json["vocabulary"] < 10_000
