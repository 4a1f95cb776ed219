import numpy as np
import pytest
from helpers import TRAIN, write_csv
from scipy.special import softmax

TEXT = "Oil prices, oil  profits and a zzzz"


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--ngram-range", 1, 3, "--stop-words", "english", "--stem", "english"],
        ["--block", "tokens: all", "--block", "analyzer: char_wb, ngram_range: [2, 4]", "--term-weights", "nb"],
        ["--analyzer", "char", "--ngram-range", 2, 4],
    ],
)
def test_contributions_add_up_to_the_score(tfidf, flags):
    labels = tfidf("train", TRAIN, *flags, "-C", 1, "-o", "m.npz", "--json").json["labels"]
    reports = [
        tfidf("explain", "--model", "m.npz", "--text", TEXT, "--label", label, "--json").json for label in labels
    ]
    assert softmax([report["score"] for report in reports]) == pytest.approx(
        [each["probability"] for each in reports], 1e-4
    )
    for report in reports:
        assert "".join(span["text"] for span in report["highlights"]) == TEXT
        for parts in (report["terms"], report["highlights"]):
            assert sum(part["contribution"] for part in parts) + report["intercept"] == pytest.approx(report["score"])


def test_a_documents_terms_are_shown_step_by_step(tfidf, model):
    report = tfidf("explain", "--model", model, "--text", TEXT, "--json").json
    terms = {term["term"]: term for term in report["terms"]}
    length = np.hypot.reduce([term["tf"] * term["idf"] for term in terms.values()])
    assert (report["label"], terms["oil"]["count"], report["unknown"]) == ("Business", 2, ["zzzz"])
    assert terms["oil"]["weight"] == pytest.approx(2 * terms["oil"]["idf"] / length)
    assert "Dropped as unknown: zzzz" in tfidf("explain", "--model", model, "--text", TEXT).out


def test_both_of_two_classes_have_top_terms(tfidf):
    tfidf("train", write_csv("t.csv", ["good film", "bad film"], ["pos", "neg"]), "-o", "m.npz")
    top = tfidf("explain", "--model", "m.npz", "--json").json["classes"]
    assert (top["pos"][0]["term"], top["neg"][0]["term"]) == ("good", "bad")
