import pickle

import scipy.sparse
from helpers import TEST, TRAIN, news
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import tfidf_cli
from tfidf_cli.interop.estimators import LinearClassifier, TfidfVectorizer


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
