import numpy as np
import pytest
from helpers import topics

import tfidf_cli
from tfidf_cli.interop.estimators import LinearClassifier


@pytest.mark.parametrize("classifier", ["svm", "nb"])
def test_probabilities_are_calibrated(classifier):
    texts, labels = topics(9000, 4, signal=0.08)
    model = tfidf_cli.train(texts=texts[:4000], labels=labels[:4000], classifier=classifier)
    report = tfidf_cli.evaluate(model=model, texts=texts[4000:], labels=labels[4000:])
    assert 0.5 < report["accuracy"] < 0.95
    assert report["calibration_error"] < 0.05


def test_terms_that_only_a_held_out_row_has_do_not_skew_calibration():
    texts, labels = topics(7000, 2, signal=0.04)
    texts = [f"{text} {' '.join(f'only{at}x{n}' for n in range(30))}" for at, text in enumerate(texts)]
    model = tfidf_cli.train(texts=texts[:3000], labels=labels[:3000], classifier="svm")
    assert tfidf_cli.evaluate(model=model, texts=texts[3000:], labels=labels[3000:])["calibration_error"] < 0.04


def test_dense_rows_are_not_taken_for_duplicates():
    X = np.random.default_rng(0).normal(size=(300, 4))
    assert LinearClassifier(classifier="svm").fit(X, X[:, 0] > 0).decision_.scale > 2


def test_calibration_does_not_undo_class_weights():
    texts, labels = topics(1500, 2, signal=0.04)
    answers = [
        tfidf_cli.train(texts=texts, labels=labels, classifier="svm", **settings).predict(texts)
        for settings in ({}, {"class_weight": {"c1": 8}}, {"class_weight": {"c1": 8}, "calibrate": False})
    ]
    assert answers[1] == answers[2]
    assert answers[1].count("c1") > 1.2 * answers[0].count("c1")
