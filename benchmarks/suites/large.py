"""The slowest jobs: a sweep, a million rows, and `tune` and `audit` beside the version that BASELINE_PYTHON names."""

import json
import os

from benchmarks.corpora import WORK, prepared_for_peers, recombined
from benchmarks.suites.cores import at_once
from benchmarks.suites.peers import VOWPAL_FLAGS, written
from benchmarks.timing import in_turns, once, peer, scikit_learn, table, tfidf

MODEL = WORK / "model.npz"
SWEEP = {"vectorizer.min_df": [1, 4], "vectorizer.tf": ["count", "log"], "classifier.C": [0.5, 1, 2]}
MILLION, AUDITED_ROWS = 1_000_000, 670_000


def sweep_row(corpora):
    train, test = (path.resolve() for path in (corpora.train("ag_news"), corpora.test("ag_news")))
    config = WORK / "sweep.yaml"
    config.write_text(json.dumps({"data": {"train": str(train), "test": str(test)}, "sweep": SWEEP}))
    (ours,), theirs = in_turns([tfidf("run", config, "--json")], runs=5), scikit_learn("sweep", config, runs=1)
    pairs = zip((own["test_accuracy"] for own in ours.json), theirs.json, strict=True)
    return [len(ours.json), ours, theirs, ours.against(theirs), f"{100 * max(abs(a - b) for a, b in pairs):.2f} points"]


def million_row(name, path):
    rows = prepared_for_peers(path, shuffled=False)  # they are in random order already
    classes = sorted({label for _, label in rows})
    data = written("peer-train", (f"{classes.index(label) + 1} | {text}" for text, label in rows))
    vowpal = peer("with_vowpal_wabbit", "-d", data, "-f", WORK / "peer-model", "--oaa", len(classes), *VOWPAL_FLAGS)
    alone, shared, twin = (
        tfidf("train", path, "-C", 1, "-j", j, "-o", WORK / f"{n}.npz") for n, j in enumerate((1, 2, 1))
    )
    theirs, one, two, pair = in_turns([vowpal, alone, shared, at_once([alone, twin])], runs=3)
    assert (WORK / "0.npz").read_bytes() == (WORK / "1.npz").read_bytes()
    return [name, two, theirs, two.against(theirs), one, two.against(one), f"{2 * one.seconds / pair.seconds:.1f}x"]


def baseline(*arguments):
    return [os.environ["BASELINE_PYTHON"], "-P", "-m", "tfidf_cli", *arguments]


def tune_row(corpora, name):
    runs, accuracies = [], []
    for version in (baseline, tfidf):
        runs.append(once(version("tune", corpora.train(name), "-o", MODEL)))
        accuracies.append(once(version("evaluate", corpora.test(name), "--model", MODEL, "--json")).json["accuracy"])
        MODEL.unlink()
    cells = (f"{run}, {accuracy:.2%}" for run, accuracy in zip(runs, accuracies, strict=True))
    return [f"`tune`, {name}", *cells, f"{runs[1].seconds / runs[0].seconds:.2f}"]


def audit_row(corpora):
    arguments = "audit", corpora.train(AUDITED_ROWS), "--test", corpora.test(AUDITED_ROWS)
    before, after = once(baseline(*arguments)), once(tfidf(*arguments))
    return [f"`audit --test`, {AUDITED_ROWS:,} generated", before, after, f"{after.seconds / before.seconds:.2f}"]


def run(corpora):
    headings = ["Combinations", "tfidf", "scikit-learn", "Ratio", "Largest difference in accuracy"]
    yield table("A sweep on ag_news", headings, [sweep_row(corpora)])
    texts = {"generated": corpora.train(MILLION), "from ag_news": recombined(corpora.train("ag_news"), MILLION)}
    headings = ["Text", "tfidf", "Vowpal Wabbit", "Ratio", "`--jobs 1`", "Two cores over one", "Two separate runs"]
    yield table("`train -C 1` on a million rows", headings, [million_row(*own) for own in texts.items()])
    if os.environ.get("BASELINE_PYTHON"):
        rows = [*(tune_row(corpora, name) for name in ("ag_news", "imdb", "20news")), audit_row(corpora)]
        yield table("Beside version 0.1.0, with test accuracies", ["Job", "0.1.0", "Now", "Share of its time"], rows)
