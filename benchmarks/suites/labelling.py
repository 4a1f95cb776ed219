"""What `select` gains over labelling random rows, and how long it takes."""

import random

import numpy as np

from benchmarks.corpora import WORK, rows_of, write_rows
from benchmarks.timing import in_turns, once, table, tfidf

FIRST_ROWS, ROUNDS, ROUND_ROWS, SEEDS = 150, 5, 200, (0, 1, 2)
MODEL, SHEET = WORK / "labelling.npz", WORK / "next.csv"


def trained_on(rows):
    labelled = write_rows("labelled.csv", rows)
    once(tfidf("train", labelled, "-o", MODEL))
    return labelled


def accuracy(rows, test):
    trained_on(rows)
    return once(tfidf("evaluate", test, "-m", MODEL, "--json")).json["accuracy"]


def picked(rows, pool, count, *flags):
    once(tfidf("select", pool, "--top", count, "-o", SHEET, *flags))
    return [rows[int(row[0])] for row in rows_of(SHEET)]


def one_seed(train, test, seed):
    """Accuracy after the rounds, and then the classes in a first batch; each for random rows and for `select`."""
    rows = rows_of(train)
    random.Random(seed).shuffle(rows)
    pool = write_rows("pool.csv", ((number, text) for number, (text, _) in enumerate(rows)), header=("id", "text"))
    chosen = rows[:FIRST_ROWS]
    for _ in range(ROUNDS):
        chosen = chosen + picked(rows, pool, ROUND_ROWS, "--labelled", trained_on(chosen), "-m", MODEL)
    first_batches = rows[:FIRST_ROWS], picked(rows, pool, FIRST_ROWS, "--seed", seed)
    return [
        *(accuracy(own, test) for own in (rows[: len(chosen)], chosen, *first_batches)),
        *(len({label for _, label in own}) for own in first_batches),
    ]


def gains(corpora, name):
    means = np.mean([one_seed(corpora.train(name), corpora.test(name), seed) for seed in SEEDS], axis=0)
    return [name, *(f"{share:.1%}" for share in means[:4]), f"{means[4]:.0f}, {means[5]:.0f}"]


def timing(name, train, texts):
    labelled = trained_on(rows_of(train)[:: len(rows_of(train)) // 1000])
    pool = write_rows("pool.csv", enumerate(texts), header=("id", "text"))
    select = tfidf("select", pool, "-m", MODEL, "--labelled", labelled, "--top", ROUND_ROWS, "-o", SHEET)
    predicted, selected = in_turns([tfidf("predict", pool, "-m", MODEL), select], runs=5)
    return [name, f"{len(texts):,}", predicted, selected, f"{selected.seconds / predicted.seconds:.1f}"]


def run(corpora):
    headings = ["Corpus", "Random", "`select`", "First batch: random", "`select`", "Classes in each"]
    yield table("Test accuracy after labelling", headings, [gains(corpora, name) for name in ("banking77", "ag_news")])
    generated = [text for text, _ in rows_of(corpora.train(1_000_000))]
    pools = [
        ("banking77", corpora.train("banking77"), [text for text, _ in rows_of(corpora.train("banking77"))]),
        ("generated", corpora.test(1_000_000), generated),
        ("generated, 12 words", corpora.test(1_000_000), [" ".join(text.split()[:12]) for text in generated]),
    ]
    yield table("Time to select", ["Pool", "Rows", "`predict`", "`select`", "Ratio"], [timing(*pool) for pool in pools])
