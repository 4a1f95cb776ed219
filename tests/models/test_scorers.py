import random

import numpy as np
import pytest
from helpers import TRAIN, news, topics, write_csv
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

import tfidf_cli
from tfidf_cli.interop.estimators import LinearClassifier
from tfidf_cli.models.scorers import lbfgs


def problem(seed, classes, rows=300, **weighting):
    texts, labels = topics(rows, classes, seed)
    return TfidfVectorizer(**weighting).fit_transform(texts), np.array(labels)


def logistic_objective(fitted, X, y, C, weights=1):
    coef = fitted.coef_.astype(np.float64)
    scores = X @ coef.T + fitted.intercept_
    logs = log_softmax(np.c_[np.zeros(len(y)), scores] if len(coef) == 1 else scores, axis=1)
    return (coef**2).sum() / 2 - C * (weights * logs[range(len(y)), np.searchsorted(fitted.classes_, y)]).sum()


@pytest.mark.parametrize("seed", range(40))
def test_logistic_regression_reaches_scikit_learns_optimum(seed):
    choose = random.Random(seed)
    weighting = {"norm": choose.choice(["l2", "l2", "l1", None]), "use_idf": choose.random() < 0.6}
    X, y = problem(seed, choose.choice([2, 3, 5, 12]), **weighting)
    settings = {"C": choose.choice([0.001, 0.1, 1, 30]), "class_weight": choose.choice([None, "balanced", {"c0": 4}])}
    weights = np.random.default_rng(seed).choice([0.2, 1, 2.5], len(y)) if choose.random() < 0.3 else None
    ours = LinearClassifier(**settings).fit(X, y, weights)
    theirs = LogisticRegression(**settings, tol=1e-9, max_iter=5000).fit(X, y, weights)
    by_row = np.ones(len(y)) if weights is None else weights
    if settings["class_weight"] == "balanced":
        by_row = by_row / np.array([by_row[y == label].sum() for label in y]) * by_row.sum() / len(set(y))
    else:
        by_row = by_row * compute_sample_weight(settings["class_weight"], y)
    optimum = logistic_objective(theirs, X, y, settings["C"], by_row)
    assert logistic_objective(ours, X, y, settings["C"], by_row) <= 1.0001 * optimum
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=0.02)
    assert np.abs(ours.coef_).max() > 0.5 * np.abs(theirs.coef_).max() > 0


@pytest.mark.parametrize(("classifier", "classes"), [("logistic", 2), ("logistic", 4), ("svm", 3)])
def test_lbfgs_finishes_a_stalled_solve(monkeypatch, classifier, classes):
    finished, finish = [], lbfgs.finish
    monkeypatch.setattr(lbfgs, "finish", lambda *arguments: finished.append(1) or finish(*arguments))
    X, y = problem(0, classes, rows=1500, norm=None, max_features=60)
    ours = LinearClassifier(classifier=classifier, C=5, calibrate=False).fit(X, y)
    theirs = LinearSVC(C=5, tol=1e-8) if classifier == "svm" else LogisticRegression(C=5, tol=1e-9, max_iter=9999)
    assert finished
    np.testing.assert_allclose(ours.decision_function(X), theirs.fit(X, y).decision_function(X), atol=0.1)


@pytest.mark.parametrize("classes", [2, 3, 70])
@pytest.mark.parametrize("class_weight", [None, "balanced", {"c1": 3}])
def test_svm_matches_linear_svc(classes, class_weight):
    X, y = problem(classes, classes, rows=500)
    ours = LinearClassifier(classifier="svm", C=0.5, class_weight=class_weight).fit(X, y)
    theirs = LinearSVC(C=0.5, class_weight=class_weight, tol=1e-8).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.01)
    assert np.abs(ours.coef_).max() > 0.5


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(("variant", "oracle"), [("multinomial", MultinomialNB), ("complement", ComplementNB)])
def test_naive_bayes_matches_scikit_learn(classes, variant, oracle):
    X, y = problem(0, classes)
    weights = np.linspace(0.5, 2, len(y))
    ours = LinearClassifier(classifier="nb", nb_variant=variant, alpha=0.3, calibrate=False).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict_proba(X), oracle(alpha=0.3).fit(X, y, weights).predict_proba(X), atol=1e-5)


def test_term_weights_are_roots_of_the_largest_log_count_ratio():
    X, y = problem(0, 3)
    present, ratios = (X > 0).toarray(), []
    for label in set(y):
        inside, outside = present[y == label].sum(axis=0) + 0.5, present[y != label].sum(axis=0) + 0.5
        ratios.append(np.abs(np.log(inside / inside.sum() / (outside / outside.sum()))))
    ours = LinearClassifier(term_weights="nb", alpha=0.5).fit(X, y)
    np.testing.assert_allclose(ours.scorer_.term_weights, np.sqrt(np.max(ratios, axis=0)), atol=1e-4)


def test_sorted_labels_in_many_shards_reach_the_same_optimum(small_batches):
    texts, labels = topics(4000)
    shuffled = tfidf_cli.train(texts=texts, labels=labels, C=1)
    labels, texts = zip(*sorted(zip(labels, texts, strict=True)), strict=True)
    model = tfidf_cli.train(texts=texts, labels=labels, C=1, memory_limit="100KB")
    theirs = LogisticRegression(tol=1e-9, max_iter=999).fit(model.vectorizer.transform(texts), labels)
    np.testing.assert_allclose(model.scorer.weights.T, theirs.coef_, atol=0.01)
    assert model.training.passes < 1.3 * shuffled.training.passes


@pytest.mark.parametrize("classifier", ["logistic", "svm", "nb"])
def test_multi_label_models_learn_sets_of_labels(classifier):
    (first, one), (second, other) = topics(1500, 5, 0, 0.4), topics(1500, 5, 1, 0.4)
    texts = [f"{a} {b}" for a, b in zip(first, second, strict=True)]
    labels = [sorted({a, b}) for a, b in zip(one, other, strict=True)]
    model = tfidf_cli.train(texts=texts[:1000], labels=labels[:1000], classifier=classifier)
    report = tfidf_cli.evaluate(model=model, texts=texts[1000:], labels=labels[1000:])
    assert report["micro_f1"] > 0.9
    assert report["precision_at_1"] > 0.95


def test_multi_label_logistic_regression_is_one_against_the_rest():
    texts, labels = topics(400, 3)
    sets = [[label, "rare"] if at % 50 == 0 else [label] for at, label in enumerate(labels)]
    model = tfidf_cli.train(texts=texts, labels=sets, C=1)
    for column, name in enumerate(model.classes):
        theirs = LogisticRegression(tol=1e-9).fit(model.vectorizer.transform(texts), [name in each for each in sets])
        np.testing.assert_allclose(model.scorer.weights[:, column], theirs.coef_[0], atol=0.01)
        assert model.scorer.intercepts[column] == pytest.approx(theirs.intercept_[0], abs=0.01)


@pytest.mark.parametrize("classifier", ["logistic", "svm", "nb"])
def test_a_class_with_one_row_stays_in_training(classifier):
    texts, labels = topics(40, 2)
    model = tfidf_cli.train(
        texts=[*texts, "lone words"], labels=[*labels, "lone"], classifier=classifier, class_weight="balanced"
    )
    assert model.predict(["lone words"]) == ["lone"]


def test_row_weights_equal_repeated_rows(tfidf):
    texts, labels = news()
    tfidf("fit-vectorizer", TRAIN, "-o", "v.npz")
    write_csv("w.csv", texts, labels, w=[2] * 100 + [1] * 100 + [0] * 40)
    weighted = tfidf_cli.train("w.csv", weight_column="w", vectorizer="v.npz", C=1)
    repeated = tfidf_cli.train(
        texts=texts[:200] + texts[:100], labels=labels[:200] + labels[:100], vectorizer="v.npz", C=1
    )
    assert weighted.predict_proba(texts) == pytest.approx(repeated.predict_proba(texts), abs=1e-3)
