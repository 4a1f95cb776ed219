"""From a text file to a saved model, beside fastText, Vowpal Wabbit and LibMultiLabel."""

import json
from dataclasses import dataclass

import matplotlib.pyplot as plt

from benchmarks.corpora import WORK, prepared_for_peers
from benchmarks.timing import Run, measure, once, own_python, peer, table, tfidf

CORPORA = ("ag_news", "imdb", "20news", 1_000_000)
SVM = ["--classifier", "svm", "--tf", "log", "--term-weights", "nb", "--alpha", 0.25, "-C", 0.5, "--no-calibrate"]
OUR_SETTINGS = {
    "-C 1": ["-C", 1],
    "unigram SVM": SVM,
    "bigram SVM": [*SVM, "--tokens", "all", "--ngram-range", 1, 2, "--min-df", 2],
}
FASTTEXT_SETTINGS = {
    "defaults": {},
    "bigrams, 5 epochs": {"wordNgrams": 2, "lr": 0.5, "dim": 10},
    "bigrams, 25 epochs": {"wordNgrams": 2, "lr": 1.0, "dim": 10, "epoch": 25},
    "25 epochs": {"lr": 1.0, "epoch": 25},
}
VOWPAL_FLAGS = ["--loss_function", "logistic", "-b", 24, "--predict_only_model"]
VOWPAL_SETTINGS = {
    "1 pass": [],
    "5 passes": ["--passes", 5],
    "bigrams, 1 pass": ["--ngram", 2],
    "bigrams, 5 passes": ["--ngram", 2, "--passes", 5],
}


@dataclass(frozen=True)
class Point:
    tool: str
    setting: str
    run: Run
    accuracy: float

    def __str__(self):
        return f"{self.setting}: {self.accuracy:.2%}, {self.run}"


def written(name, lines):
    (WORK / name).write_text("".join(f"{line}\n" for line in lines))
    return WORK / name


def points_of(corpora, name):
    ours, model = WORK / "model.npz", WORK / "peer-model"
    for setting, flags in OUR_SETTINGS.items():
        trained = measure(tfidf("train", corpora.train(name), *flags, "-o", ours))
        accuracy = once(tfidf("evaluate", corpora.test(name), "--model", ours, "--json")).json["accuracy"]
        yield Point("tfidf", setting, trained, accuracy)

    train, test = prepared_for_peers(corpora.train(name), shuffled=True), prepared_for_peers(corpora.test(name), False)
    classes = sorted({label for _, label in train})

    def accuracy(answers):
        return sum(answer == label for answer, (_, label) in zip(answers, test, strict=True)) / len(test)

    data, lines = (
        written("peer-train", (f"__label__{b} {a}" for a, b in train)),
        written("peer-test", (a for a, _ in test)),
    )
    for setting, values in FASTTEXT_SETTINGS.items():
        trained = once(peer("with_fasttext", "train", data, model, json.dumps(values)))
        yield Point(
            "fastText", setting, trained, accuracy(once(peer("with_fasttext", "predict", lines, model)).output.split())
        )

    data = written("peer-train", (f"{classes.index(b) + 1} | {a}" for a, b in train))
    lines, answers = written("peer-test", (f"| {a}" for a, _ in test)), WORK / "answers"
    common = ["--oaa", len(classes), *VOWPAL_FLAGS]
    for setting, flags in VOWPAL_SETTINGS.items():
        cache = ["-c", "-k", "--holdout_off"] if "--passes" in flags else []
        trained = once(peer("with_vowpal_wabbit", "-d", data, "-f", model, *common, *flags, *cache))
        once(peer("with_vowpal_wabbit", "-d", lines, "-i", model, "-t", "-p", answers))
        yield Point(
            "Vowpal Wabbit", setting, trained, accuracy(classes[int(n) - 1] for n in answers.read_text().split())
        )

    if not own_python("with_libmultilabel"):
        return
    data, lines = (
        written(file, (f"{b}\t{a}".replace('"', "") for a, b in rows))
        for file, rows in (("peer-train", train), ("peer-test", test))
    )
    trained = once(peer("with_libmultilabel", "train", data, WORK / "libmultilabel"))
    answered = once(peer("with_libmultilabel", "predict", lines, WORK / "libmultilabel"))
    yield Point("LibMultiLabel", "defaults", trained, accuracy(answered.output.split()))


def plot(results):
    figure, panels = plt.subplots(1, len(results), figsize=(13, 3.4), layout="constrained")
    for panel, (name, points) in zip(panels, results.items(), strict=True):
        for tool, marker in zip(dict.fromkeys(point.tool for point in points), "os^D", strict=False):
            own = [point for point in points if point.tool == tool]
            panel.scatter(
                [each.run.seconds for each in own], [100 * each.accuracy for each in own], marker=marker, label=tool
            )
        panel.set(title=name, xscale="log", xlabel="seconds to train")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.xaxis.set_minor_formatter("")
    panels[0].set_ylabel("test accuracy, %")
    panels[0].legend()
    figure.savefig(WORK / "accuracy-against-time.png", dpi=90)


def run(corpora):
    results = {
        name if isinstance(name, str) else f"{name:,} generated": list(points_of(corpora, name)) for name in CORPORA
    }
    plot(results)
    rows = []
    for name, points in results.items():
        ours = [point for point in points if point.tool == "tfidf"]
        for tool in dict.fromkeys(point.tool for point in points if point.tool != "tfidf"):
            best = max((point for point in points if point.tool == tool), key=lambda point: point.accuracy)
            match = min(
                (point for point in ours if point.accuracy >= best.accuracy), key=lambda p: p.run.seconds, default=None
            )
            closest = max(ours, key=lambda point: point.accuracy)
            rows.append([name, tool, best, match or closest, match.run.against(best.run) if match else "less accurate"])
    headings = ["Corpus", "Peer", "Its most accurate setting", "Our quickest that is as accurate", "Ratio"]
    yield table("From a text file to a saved model", headings, rows)
