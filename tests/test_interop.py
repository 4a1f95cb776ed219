import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
import scipy.sparse
from conftest import TEST, TRAIN, news, write_csv
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import tfidf_cli
from tfidf_cli.interop.estimators import LinearClassifier, TfidfVectorizer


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
        ("café ❤️", [], None),
        ("किताब", ["--token-pattern", r"(?u)\b\w\w+\b"], None),
    ],
)
def test_export_refuses_exactly_what_it_cannot_match(tfidf, extra, flags, reason):
    texts, labels = news()
    tfidf("train", write_csv("t.csv", [*texts, extra], [*labels, "World"]), *flags, "-o", "m.npz")
    assert (reason or "") in tfidf("export", "m.npz", "--to", "sklearn", "-o", "p", status=2 if reason else 0).err


def test_estimators_work_in_a_grid_search():
    grid = {"tfidfvectorizer__max_features": [5, None], "linearclassifier__classifier": ["logistic", "svm"]}
    search = GridSearchCV(make_pipeline(TfidfVectorizer(), LinearClassifier()), grid, cv=3, error_score="raise")
    best = pickle.loads(pickle.dumps(search.fit(*news()).best_estimator_))
    assert search.best_params_["tfidfvectorizer__max_features"] is None
    assert best.score(*news(TEST)) > 0.75


def test_features_feed_a_decision_tree(tfidf):
    tfidf("fit-vectorizer", TRAIN, "-o", "v.npz")
    tfidf("transform", TRAIN, "--vectorizer", "v.npz", "-o", "train.npz")
    (texts, labels), features = news(), tfidf_cli.load("train.npz")
    tree = DecisionTreeClassifier(random_state=0).fit(scipy.sparse.load_npz("train.npz"), features.labels)
    pipeline = make_pipeline(TfidfVectorizer(), DecisionTreeClassifier(random_state=0)).fit(texts, labels)
    assert tree.predict(features.matrix).tolist() == labels
    unseen = news(TEST)[0]
    assert pipeline.predict(unseen).tolist() == tree.predict(features.vectorizer.transform(unseen)).tolist()


def test_a_table_gives_only_its_text_column():
    assert tfidf_cli.fit_vectorizer(texts={"text": ["some words"], "label": ["secret"]}).terms().tolist() == [
        "some",
        "words",
    ]
    with pytest.raises(tfidf_cli.TfidfError, match="one column"):
        tfidf_cli.fit_vectorizer(texts={"story": ["some words"], "label": ["secret"]})


def test_the_python_stages_agree_with_the_commands(tfidf, model):
    texts, labels = news(TEST)
    assert tfidf_cli.load(model).predict(texts) == tfidf_cli.predict(TEST, model=model)
    assert tfidf_cli.predict(TEST, model=model) == tfidf("predict", TEST, "--model", model).out.splitlines()
    assert (
        tfidf_cli.evaluate(model=model, texts=texts, labels=labels)
        == tfidf("evaluate", TEST, "--model", model, "--json").json
    )
    assert tfidf_cli.load(model).predict([]) == []
    for mistake in ("one text", [None]):
        with pytest.raises(tfidf_cli.TfidfError):
            tfidf_cli.load(model).predict(mistake)
    with pytest.raises(tfidf_cli.TfidfError, match="Did you mean 'min_df'"):
        tfidf_cli.train(TRAIN, mindf=2)
