import pickle

import numpy as np
import pytest
import scipy.sparse
from helpers import TEST, TRAIN, news
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import tfidf_cli
from tfidf_cli.interop.estimators import LinearClassifier, TfidfVectorizer, expected_failed_checks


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


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("classifier", ["logistic", "svm", "nb"])
def test_scikit_learns_own_checks(classifier):
    estimator = LinearClassifier(classifier=classifier)
    expected = expected_failed_checks(estimator)
    results = check_estimator(estimator, expected_failed_checks=expected)
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == set(expected)


def test_a_weight_acts_like_repeating_the_row_within_the_solvers_tolerance():
    texts, labels = news()
    rows, repeats = TfidfVectorizer().fit_transform(texts), np.arange(len(texts)) % 3
    weighted = LinearClassifier().fit(rows, labels, sample_weight=repeats)
    repeated = LinearClassifier().fit(rows[np.repeat(np.arange(len(texts)), repeats)], np.repeat(labels, repeats))
    assert np.abs(weighted.predict_proba(rows) - repeated.predict_proba(rows)).max() < 0.005
