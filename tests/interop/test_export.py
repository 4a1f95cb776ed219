import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from helpers import TEST, news, write_csv

import tfidf_cli


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--tf", "binary", "--idf", "plain", "--norm", "none", "--stop-words", "english", "--classifier", "nb"],
        [
            "--block",
            "tokens: all, tf: log",
            "--block",
            "analyzer: char_wb, ngram_range: [2, 4]",
            "--term-weights",
            "nb",
        ],
        ["--classifier", "svm", "--ngram-range", 1, 2, "--max-size", "20KB"],
    ],
)
@pytest.mark.parametrize("binary", [False, True])
def test_an_exported_pipeline_predicts_the_same(tfidf, flags, binary):
    texts, labels = news()
    write_csv("t.csv", texts, [label == "World" for label in labels] if binary else labels)
    tfidf("train", "t.csv", *flags, "-o", "m.npz")
    assert "can differ" in tfidf("export", "m.npz", "--to", "sklearn", "-o", "p.joblib").err
    model, pipeline, texts = tfidf_cli.load("m.npz"), joblib.load("p.joblib"), news(TEST)[0]
    assert pipeline.predict(texts).tolist() == model.predict(texts)
    np.testing.assert_allclose(pipeline.predict_proba(texts), model.predict_proba(texts), atol=1e-5)


def test_an_exported_pipeline_needs_no_part_of_this_package(tfidf, model):
    tfidf("export", model, "--to", "sklearn", "-o", "p.joblib")
    script = "import sys, joblib; sys.modules['tfidf_cli'] = None; print(*joblib.load('p.joblib').predict(['oil']))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stdout == b"Business\n"


@pytest.mark.parametrize(
    ("extra", "flags", "reason"),
    [
        ("plain", ["--tf", "relative"], "relative tf"),
        ("plain", ["--stem", "english"], "stemming"),
        ("plain", ["--threshold", "World=0.5"], "stored threshold"),
        ("किताब", [], "--token-pattern"),
        ("cafe\u0301", [], "--token-pattern"),
        ("餐厅", [], "--token-pattern"),
    ],
)
def test_export_refuses_what_it_cannot_match(tfidf, extra, flags, reason):
    texts, labels = news()
    tfidf("train", write_csv("t.csv", [*texts, extra], [*labels, "World"]), *flags, "-o", "m.npz")
    assert reason in tfidf("export", "m.npz", "--to", "sklearn", "-o", "p", status=2).err
    assert not Path("p").exists()


@pytest.mark.parametrize(("extra", "flags"), [("café ❤️", []), ("किताब अच्छी", ["--token-pattern", r"(?u)\b\w\w+\b"])])
def test_export_matches_on_other_scripts_where_the_tokens_are_scikit_learns(tfidf, extra, flags):
    texts, labels = news()
    tfidf("train", write_csv("t.csv", [*texts, extra], [*labels, "World"]), *flags, "-o", "m.npz")
    tfidf("export", "m.npz", "--to", "sklearn", "-o", "p.joblib")
    model, pipeline = tfidf_cli.load("m.npz"), joblib.load("p.joblib")
    assert model.vectorizer.transform([extra]).nnz > 0
    np.testing.assert_allclose(pipeline.predict_proba([extra]), model.predict_proba([extra]), atol=1e-5)
