"""What plain `train` gains over `-C 1`, and what it costs. Test splits only score finished models."""

import numpy as np

from benchmarks.corpora import WORK, first_rows
from benchmarks.suites.accuracy import SINGLE
from benchmarks.timing import in_turns, once, table, tfidf

FEW_ROWS, FEW_ROW_CORPORA = 300, ("banking77", "mr", "sms", "ag_news")
MODELS = WORK / "fixed.npz", WORK / "chosen.npz"
HEADINGS = ["Corpus", "`-C 1`", "Default", "Its C", "Calibration error", "Time", "Time over that of `-C 1`"]


def both_ways(name, train, test):
    """A row of the table, and the two accuracies."""
    commands = [tfidf("train", train, "-C", 1, "-o", MODELS[0]), tfidf("train", train, "-o", MODELS[1], "--json")]
    fixed, chosen = in_turns(commands, runs=7)
    reports = [once(tfidf("evaluate", test, "--model", model, "--json")).json for model in MODELS]
    accuracies = [report["accuracy"] for report in reports]
    details = [
        f"{chosen.json['settings']['classifier']['C']:g}",
        f"{reports[1]['calibration_error']:.3f}",
        f"{chosen.seconds:.2f} s",
        f"{chosen.seconds / fixed.seconds:.2f}",
    ]
    return [name, *(f"{accuracy:.2%}" for accuracy in accuracies), *details], accuracies


def with_mean(results):
    rows, accuracies = zip(*results, strict=True)
    return [*rows, ["mean", *(f"{mean:.2%}" for mean in np.mean(accuracies, axis=0)), "", "", "", ""]]


def run(corpora):
    rows = with_mean(both_ways(name, corpora.train(name), corpora.test(name)) for name in SINGLE)
    million, _ = both_ways("1,000,000 generated", corpora.train(1_000_000), corpora.test(1_000_000))
    yield table("All rows", HEADINGS, [*rows, million])
    few = (both_ways(name, first_rows(corpora.train(name), FEW_ROWS), corpora.test(name)) for name in FEW_ROW_CORPORA)
    yield table(f"{FEW_ROWS} rows", HEADINGS, with_mean(few))
