import pytest
from helpers import TEST, TRAIN, topics, write_csv

import tfidf_cli


def test_few_rows_get_a_higher_C_and_better_answers():
    texts, labels = topics(3200, 30, signal=0.4)
    few, fresh = ({"texts": texts[rows], "labels": labels[rows]} for rows in (slice(200), slice(200, None)))
    chosen, fixed = tfidf_cli.train(**few), tfidf_cli.train(**few, C=1)
    better, worse = (tfidf_cli.evaluate(**fresh, model=model) for model in (chosen, fixed))
    assert chosen.settings.C > 1
    assert better["accuracy"] > worse["accuracy"] + 0.05
    assert better["calibration_error"] < worse["calibration_error"] / 2


def test_a_given_C_is_not_calibrated_or_scored(tfidf):
    assert tfidf("train", TRAIN, "-C", 1, "-o", "m.npz", "--json").json["held_out"] is None
    assert tfidf_cli.load("m.npz").decision.scale == 1


def test_held_out_scores_have_the_shape_of_an_evaluation_and_can_be_gated(tfidf):
    report = tfidf("train", TRAIN, "-o", "m.npz", "--json").json
    assert list(report["held_out"]) == list(tfidf("evaluate", TEST, "-m", "m.npz", "--json").json)
    shown = tfidf("train", TRAIN, "-o", "m.npz", "--fail-under", "held_out.accuracy=0.999", status=1).out
    assert f"{report['held_out']['accuracy']:.4f}" in shown
    assert "weakest class" in shown


def test_the_unit_of_the_row_weights_does_not_matter(tfidf):
    texts, labels = topics(300)
    write_csv("w.csv", texts, labels, w=[1000] * 300)
    weighted, plain = tfidf_cli.train("w.csv", weight_column="w"), tfidf_cli.train("w.csv")
    assert weighted.predict_proba(texts) == pytest.approx(plain.predict_proba(texts), abs=1e-3)


@pytest.mark.parametrize("rows", [2, 3, 4, 7])
def test_tiny_data_still_trains(rows):
    texts = ["red apple", "blue sky", "red cherry", "blue sea", "red rose", "blue jeans", "red wine"][:rows]
    labels = [text.split()[0] for text in texts]
    assert tfidf_cli.train(texts=texts, labels=labels).predict(texts) == labels
