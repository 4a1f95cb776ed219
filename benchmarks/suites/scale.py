"""Generated corpora of up to 5 million documents, under a hard cap on address space."""

import filecmp
import json
from functools import partial

import numpy as np
from scipy.special import log_softmax

import tfidf_cli
from benchmarks.corpora import WORK
from benchmarks.suites.headline import MODEL, five_stages, run_config
from benchmarks.timing import once, scikit_learn, table, tfidf, total
from tfidf_cli.artifacts.reader import open_artifact
from tfidf_cli.features.features_file import read_features

CAP = 1_500_000_000
SETTINGS, FLAGS = {"ngram_range": [1, 2], "min_df": 5}, ["--ngram-range", 1, 2, "--min-df", 5]


def objective(model_path, features_path):
    model = tfidf_cli.load(model_path)
    value = (model.scorer.weights.astype(np.float64) ** 2).sum() / 2
    with open_artifact(features_path, "features") as archive:
        for batch in read_features(archive, model.vectorizer.width):
            logs = log_softmax(model.scorer.scores(batch.content).astype(np.float64), axis=1)
            value -= logs[np.arange(len(logs)), batch.labels.positions_in(model.classes).items].sum()
    return value


def run(corpora):
    sizes, capped = (500_000, 5_000_000), partial(once, cap=CAP)
    small, large = (five_stages(corpora.train(rows), corpora.test(rows), FLAGS, run=capped) for rows in sizes)
    rows = [[f"`{name}`", small[name], large[name]] for name in small]
    times = [total(list(runs.values())).seconds / size * 1e6 for runs, size in zip((small, large), sizes, strict=True)]
    rows.append(
        [
            "microseconds for each document",
            f"{times[0]:.1f}",
            f"{times[1]:.1f} ({times[1] / times[0]:.2f} times as long)",
        ]
    )
    yield table("1-2-grams under a 1.5 GB cap", ["Command", *(f"{size:,} documents" for size in sizes)], rows)

    data, free = corpora.train(sizes[1]), WORK / "uncapped.npz"
    terms = once(tfidf("fit-vectorizer", data, *FLAGS, "-o", free, "--json")).json["vocabulary"]
    same = filecmp.cmp(free, WORK / "vectorizer.npz", shallow=False)
    once(tfidf("train", WORK / "train.npz", "-C", 1, "-o", free))
    ratio = objective(MODEL, WORK / "train.npz") / objective(free, WORK / "train.npz")
    yield (
        f"The larger corpus is {data.stat().st_size / 1e9:.2f} GB and gives {terms:,} terms. "
        "Without the cap, the vectorizer is "
        f"{'byte-identical' if same else 'DIFFERENT'}, and the ratio of the objectives is {ratio:.6f}.\n"
    )

    train, test = corpora.train(1_000_000), corpora.test(1_000_000)
    theirs = scikit_learn("run", train, test, json.dumps(SETTINGS), fits=True)
    ours = {
        "`run`": run_config(train, test, SETTINGS),
        "six separate commands": total(list(five_stages(train, test, FLAGS, run=once).values())),
    }
    rows = [
        [name, each, theirs, each.against(theirs), f"{each.megabytes / theirs.megabytes:.0%}"]
        for name, each in ours.items()
    ]
    yield table(
        "1 million documents, uncapped", ["Work", "tfidf", "scikit-learn", "Ratio", "Our share of its memory"], rows
    )
