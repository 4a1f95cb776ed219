"""What `tune`, the cut-offs and `audit` achieve. Test splits only score finished models."""

import numpy as np

from benchmarks.corpora import WORK, rows_of, write_rows
from benchmarks.timing import in_turns, measure, once, scikit_learn, table, tfidf

SINGLE = ("ag_news", "imdb", "20news", "mr", "banking77", "sms", "thai", "ili")
MULTIPLE = {"cooking": [], "goemotions": ["--label-separator", ","]}
MODEL = WORK / "model.npz"


def run(corpora):
    def scores(name):
        return once(tfidf("evaluate", corpora.test(name), "--model", MODEL, "--json")).json

    def tuned(name, *flags):
        found = once(tfidf("tune", corpora.train(name), *flags, "-o", MODEL))
        return f"{found.seconds:.0f} s", scores(name)

    rows, accuracies = [], []
    for name in SINGLE:
        time, report = tuned(name)
        expert = scikit_learn("expert", corpora.train(name), runs=1).json
        accuracies.append(report["accuracy"])
        rows.append([name, f"{accuracies[-1]:.2%}", time, f"{expert:.0f} s", f"{report['calibration_error']:.3f}"])
    rows.append(["mean", f"{np.mean(accuracies):.2%}", "", "", ""])
    headings = ["Corpus", "`tune`", "Whole `tune`", "One expert fit", "Calibration error"]
    yield table("Test accuracy", headings, rows)

    figures, rows = ("precision_at_1", "micro_f1", "macro_f1"), []
    for name, flags in MULTIPLE.items():
        time, report = tuned(name, *flags)
        rows.append([name, *(f"{report[figure]:.4f}" for figure in figures), time])
    yield table("Multi-label, after `tune`", ["Corpus", "Precision at 1", "Micro-F1", "Macro-F1", "Time"], rows)
    yield from decisions(corpora, tuned)


def decisions(corpora, tuned):
    _, report = tuned("ag_news", "--max-size", "1MB")
    rows = [["ag_news, `tune --max-size 1MB`", f"{report['accuracy']:.2%} at {MODEL.stat().st_size:,} bytes"]]
    _, report = tuned("banking77", "--target-accuracy", 0.97)
    routed = f"{report['answered_accuracy']:.2%} right on {report['coverage']:.2%} of rows"
    rows.append(["banking77, `tune --target-accuracy 0.97`", routed])
    predict = tfidf("predict", corpora.train("banking77"), "--model", MODEL)
    times = [each.seconds for each in in_turns([predict, [*predict, "--min-confidence", 0]], runs=15)]
    rows.append(["its `predict` on 10,003 rows, with and without the cut-off", "{:.2f} s and {:.2f} s".format(*times)])
    _, report = tuned("sms", "--target-precision", "spam=0.99")
    spam = report["classes"]["spam"]
    rows.append(
        ["sms, `tune --target-precision spam=0.99`", f"precision {spam['precision']:.2%}, recall {spam['recall']:.2%}"]
    )

    noisy, flipped = flip_labels(corpora.train("ag_news"))
    audit = measure(tfidf("audit", noisy, "-o", WORK / "review.csv", "--top", len(flipped)))
    train, cleanlab = measure(tfidf("train", noisy, "-C", 1, "-o", MODEL)), scikit_learn("rank-labels", noisy)
    ours, theirs = [int(row[0]) for row in rows_of(WORK / "review.csv")], cleanlab.json[: len(flipped)]
    found = [len(flipped.intersection(ranked)) / len(flipped) for ranked in (ours, theirs)]
    rows.append(
        [
            "ag_news with 5% of labels flipped: their share of `audit`'s top 5%",
            "{:.1%} (cleanlab: {:.1%})".format(*found),
        ]
    )
    rows.append(
        [
            "that `audit`'s time",
            f"{audit.seconds:.1f} s, or {audit.seconds / train.seconds:.1f} `train` runs "
            f"(cleanlab: {cleanlab.seconds:.1f} s)",
        ]
    )
    yield table("Sizes, cut-offs and audits", ["Job", "Result"], rows)


def flip_labels(source):
    rows, random = rows_of(source), np.random.default_rng(0)
    classes, chosen = sorted({label for _, label in rows}), random.choice(len(rows), len(rows) // 20, replace=False)
    for at in chosen:
        rows[at][1] = random.choice([label for label in classes if label != rows[at][1]])
    return write_rows("flipped.csv", rows), set((chosen + 1).tolist())
