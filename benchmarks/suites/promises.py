"""Reported scores and stored cut-offs beside what new text gets, on data that invites false ones."""

import random

import numpy as np

from benchmarks.corpora import WORK, rows_of, write_rows
from benchmarks.timing import once, table, tfidf

MODEL = WORK / "model.npz"
SAMPLE_ROWS, FRESH_ROWS, SAMPLES = 2000, 20_000, 3
NAMES = ("Ana Lee", "Bo Stone", "Cy Diaz", "Di Patel", "Eve Kim", "Fay Hart")
ADDITIONS = {
    "a reply": lambda text, rng: f"Re: {text}",
    "a forward": lambda text, rng: f"Fwd: Forwarded message\nFrom: {rng.choice(NAMES)}\n{text}",
    "a ticket number": lambda text, rng: f"{text} [ticket #{rng.randrange(10**5, 10**6)}]",
    "a signature": lambda text, rng: f"{text}\n\nBest regards,\n{rng.choice(NAMES)}\nSent from my phone",
}


def told_and_got(command, train, fresh, *flags):
    """The command's own report of held-out rows, and the evaluation of its model on the fresh ones."""
    told = once(tfidf(command, train, *flags, "-o", MODEL, "--json")).json
    return told.get("held_out") or told, once(tfidf("evaluate", fresh, "--model", MODEL, "--json")).json


def with_copies(source, addition, share, seed):
    """A sample of which this share is repeated with the addition, and other rows of the same corpus."""
    rows, rng = rows_of(source), random.Random(seed)
    rng.shuffle(rows)
    sample, fresh = rows[:SAMPLE_ROWS], rows[SAMPLE_ROWS : SAMPLE_ROWS + FRESH_ROWS]
    copies = [(ADDITIONS[addition](text, rng), label) for text, label in sample[: int(share * SAMPLE_ROWS)]]
    return write_rows("copies.csv", sample + copies), write_rows("fresh.csv", fresh)


def near_copies(corpora):
    def error(name, addition, share):
        pairs = (told_and_got("train", *with_copies(corpora.train(name), addition, share, s)) for s in range(SAMPLES))
        return f"{100 * np.mean([told['accuracy'] - got['accuracy'] for told, got in pairs]):+.1f}"

    cases = [("no copies", "a reply", 0), *((f"{p:.0%} with {kind}", kind, p) for kind in ADDITIONS for p in (0.3, 1))]
    rows = [[title, *(error(name, kind, p) for name in ("ag_news", "banking77"))] for title, kind, p in cases]
    return table(
        "Held-out accuracy of `train` less that on new rows, in points", ["Repeated", "ag_news", "banking77"], rows
    )


def transactions(name, seed, customers=400):
    """Each customer has a favourite shop of their own, and mostly one category."""
    rng, rows = random.Random(seed), []
    for customer in range(customers):
        shop, usual = f"shop{seed}x{customer}", rng.randrange(5)
        for _ in range(rng.randint(3, 12)):
            category = usual if rng.random() < 0.9 else rng.randrange(5)
            hint = category if rng.random() < 0.25 else rng.randrange(5)
            words = [f"word{rng.randrange(3000)}" for _ in range(4)]
            rows.append([f"card {shop} kind{hint} {' '.join(words)}", f"category{category}", f"c{seed}x{customer}"])
    return write_rows(name, rows, header=("text", "label", "customer"))


def cases(corpora):
    def row(title, figure, *arguments):
        return [title, figure, *(f"{report[figure]:.1%}" for report in told_and_got(*arguments))]

    replies = with_copies(corpora.train("ag_news"), "a reply", 0.3, seed=0)
    yield row("2,000 ag_news rows, 30% repeated as replies; `tune`", "accuracy", "tune", *replies)
    yield row("the same, `--target-accuracy 0.95`", "answered_accuracy", "tune", *replies, "--target-accuracy", 0.95)
    customers = transactions("known.csv", seed=0), transactions("new.csv", seed=1, customers=4000)
    yield row("generated transactions; `tune`", "accuracy", "tune", *customers)
    yield row("the same, `--group-column customer`", "accuracy", "tune", *customers, "--group-column", "customer")
    later = corpora.test("ili")
    flags = "--validation", later, "--target-accuracy", 0.9
    title = "ili; `tune --validation F --target-accuracy 0.9`, scored on F"
    yield row(title, "answered_accuracy", "tune", corpora.train("ili"), later, *flags)

    flags = "--target-recall", "spam=0.9", "--target-accuracy", 0.99
    reports = told_and_got("tune", corpora.train("sms"), corpora.test("sms"), *flags)
    title = "sms; `tune --target-recall spam=0.9 --target-accuracy 0.99`"
    yield [title, "recall:spam", *(f"{report['classes']['spam']['recall']:.1%}" for report in reports)]
    yield ["", "answered_accuracy", *(f"{report['answered_accuracy']:.1%}" for report in reports)]

    vectorizer = WORK / "vectorizer.npz"
    once(
        tfidf(
            "fit-vectorizer", write_rows("few.csv", rows_of(corpora.train("ag_news"))[:SAMPLE_ROWS]), "-o", vectorizer
        )
    )
    data, flags = (
        (corpora.train("ag_news"), corpora.test("ag_news")),
        ("--vectorizer", vectorizer, "--classifier", "svm"),
    )
    yield row("ag_news; an SVM with a vectorizer fitted on 2,000 rows", "calibration_error", "train", *data, *flags)

    banking = rows_of(corpora.train("banking77"))
    random.Random(0).shuffle(banking)
    few = write_rows("few.csv", banking[:1150])
    title = "1,150 banking77 rows; `tune --target-accuracy 0.9`"
    yield row(title, "coverage", "tune", few, corpora.test("banking77"), "--target-accuracy", 0.9)
    yield [
        "the same rows; `audit`",
        "suspect_share",
        f"{once(tfidf('audit', few, '--json')).json['suspect_share']:.1%}",
        "",
    ]


def run(corpora):
    yield near_copies(corpora)
    yield table("Told and got", ["Case", "Figure", "Reported", "On new rows"], list(cases(corpora)))
