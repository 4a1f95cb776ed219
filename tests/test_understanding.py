"""explain, audit and the HTML report."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import TEST, TRAIN, news, read_csv, topics, write_csv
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
    labels = tfidf("train", TRAIN, *flags, "-o", "m.npz", "--json").json["labels"]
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


def test_audit_finds_repeats_conflicts_and_leaks(tfidf):
    texts, labels = news()
    long = "one two three four five six seven eight nine ten eleven twelve"
    other = next(label for label in labels if label != labels[1])
    write_csv(
        "t.csv",
        [*texts, texts[0].upper(), texts[1], "", "no label", long],
        [*labels, labels[0], other, other, "", other],
    )
    write_csv("test.csv", [texts[5], long.replace("two", "too"), "something else altogether"], [other] * 3)
    report = tfidf("audit", "t.csv", "--test", "test.csv", "--findings", "f.csv", "--json").json
    assert (report["rows"], report["duplicate_rows"], report["test_overlap"]) == (245, 2, 2 / 3)
    assert [(row["finding"], row["row"], row["same_as_training_row"]) for row in read_csv("f.csv")] == [
        ("empty_rows", "243", ""),
        ("unlabelled_rows", "244", ""),
        ("duplicate_rows", "241", "1"),
        ("duplicate_rows", "242", "2"),
        ("conflicting_rows", "2", "2"),
        ("conflicting_rows", "242", "2"),
        ("test_duplicates", "1", "6"),
        ("test_near_duplicates", "2", "245"),
    ]
    assert "Most likely mislabelled" in tfidf("audit", "t.csv", "--fail-over", "conflicting_rows=0", status=1).out


def test_audit_ranks_flipped_labels_first(tfidf):
    texts, labels = topics(2000, signal=0.3)
    labels = [
        "c0" if label != "c0" and at % 20 == 0 else "c1" if at % 20 == 0 else label for at, label in enumerate(labels)
    ]
    tfidf("audit", write_csv("t.csv", texts, labels), "-o", "review.csv", "--top", 100)
    rows = read_csv("review.csv")
    assert sum((int(row["row"]) - 1) % 20 == 0 for row in rows) >= 80
    assert all(row["text"] == texts[int(row["row"]) - 1] for row in rows)


def test_audit_ranks_a_label_mistyped_once_first(tfidf):
    texts, labels = news()
    write_csv("t.csv", [*texts, "Striker scores in the cup final"], [*labels, "Sprots"])
    first = tfidf("audit", "t.csv", "--json").json["suspects"][0]
    assert (first["row"], first["suggested"]) == (241, "Sports")


def test_run_and_tune_write_the_page_too(tfidf):
    Path("c.yaml").write_text(f"data: {{train: {TRAIN}, test: {TEST}}}")
    tfidf("run", "c.yaml", "--html", "run.html")
    texts, labels = news()
    write_csv(
        "multi.csv",
        texts,
        [f"{label},{'long' if len(text) > 60 else ''}" for text, label in zip(texts, labels, strict=True)],
    )
    tfidf("tune", "multi.csv", "--label-separator", ",", "-o", "m.npz", "--html", "tune.html")
    assert "Confusion" in Path("run.html").read_text()
    assert "precision at 1" in Path("tune.html").read_text()


BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome")
@pytest.mark.parametrize("classes", [4, 150])
def test_the_page_in_a_browser(tfidf, tmp_path, classes):
    attack = "</title></svg><script>document.title='ran'</script><img src=x>"
    texts, labels = topics(3000, classes, signal=0.1)
    texts, labels = [f"{attack} {text}" for text in texts], [attack if label == "c0" else label for label in labels]
    tfidf("train", write_csv("train.csv", texts[:2000], labels[:2000]), "-o", "m.npz")
    tfidf("evaluate", write_csv("test.csv", texts[2000:], labels[2000:]), "--model", "m.npz", "--html", "report.html")
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-sync"]
    flags += ["--disable-component-update", "--disable-quic", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = [
        BROWSER,
        *flags,
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        (tmp_path / "report.html").as_uri(),
    ]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<title>m.npz: evaluation</title>" in page
    assert "&lt;script&gt;" in page
    assert not re.search(r"<(script|img|link|iframe)|url\(|href=", page)
    assert (page.count('class="bar"'), page.count("<svg"), page.count('class="mistake"')) == (classes, 3, 20)
    assert "<mark" in page
