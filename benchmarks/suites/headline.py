"""The main jobs beside the equivalent scikit-learn script."""

import itertools
import json
import tempfile

from benchmarks.corpora import WORK, prepared_for_peers, rows_of
from benchmarks.timing import measure, once, peer, scikit_learn, table, tfidf, total

UNIGRAMS = {"min_df": 4, "max_df": 0.95}
TRIGRAMS = {"ngram_range": [1, 3], "min_df": 10, "max_df": 0.95}
RUNS = [
    ("ag_news", "unigrams", UNIGRAMS),
    ("ag_news", "1-3-grams", TRIGRAMS),
    ("imdb", "1-3-grams", TRIGRAMS),
    ("20news", "unigrams", {"min_df": 2}),
]
TEXT = "Oil prices climb"
MODEL, PIPELINE, CONFIG = WORK / "model.npz", WORK / "pipeline.joblib", WORK / "config.yaml"


def five_stages(train, test, flags, running=(), run=measure):
    """One result for each command."""
    vectorizer, rows, test_rows = (WORK / f"{name}.npz" for name in ("vectorizer", "train", "test"))
    commands = {
        "fit-vectorizer": ["fit-vectorizer", train, *flags, "-o", vectorizer],
        "transform (train)": ["transform", train, "--vectorizer", vectorizer, "-o", rows],
        "transform (test)": ["transform", test, "--vectorizer", vectorizer, "-o", test_rows],
        "train": ["train", rows, "-C", 1, "-o", MODEL],
        "predict": ["predict", test, "--model", MODEL],
        "evaluate": ["evaluate", test_rows, "--model", MODEL, "--json"],
    }
    return {name: run(tfidf(*command, *running)) for name, command in commands.items()}


def run_config(train, test, settings):
    data = {"train": str(train.absolute()), "test": str(test.absolute())}
    CONFIG.write_text(json.dumps({"data": data, "vectorizer": settings, "classifier": {"C": 1}}))
    return measure(tfidf("run", CONFIG, "--json"), runs=5)


def row(work, ours, theirs):
    return [work, ours, theirs, ours.against(theirs)]


def run(corpora):
    rows = []
    for name, features, settings in RUNS:
        train, test = corpora.train(name), corpora.test(name)
        ours, theirs = (
            run_config(train, test, settings),
            scikit_learn("run", train, test, json.dumps(settings), fits=True),
        )
        accuracies = f"{ours.json[0]['test_accuracy']:.2%} against {theirs.json['test_accuracy']:.2%}"
        rows.append(row(f"`run`, {name} {features} ({accuracies})", ours, theirs))
        if (name, settings) == ("ag_news", TRIGRAMS):
            stages = five_stages(train, test, ["--config", CONFIG])
            rows.append(row("the same as six separate commands", total(list(stages.values())), theirs))
    rows += _predictions(corpora)
    cooking = corpora.train("cooking")
    ours = measure(tfidf("train", cooking, "-C", 1, "-o", MODEL))
    rows.append(row("multi-label `train`, cooking", ours, scikit_learn("one-vs-rest", cooking, PIPELINE, fits=True)))
    yield table("Whole processes", ["Work", "tfidf", "scikit-learn", "Ratio"], rows)

    command = tfidf("train", corpora.train("demo"), "-C", 1, "-o", MODEL)
    with tempfile.TemporaryDirectory() as cache:
        first, second = (once(command, {"TFIDF_CACHE_DIR": cache}) for _ in range(2))
    yield f"The first run compiles for {first.seconds - second.seconds:.1f} s.\n"


def million_lines(corpora):
    titles = [" ".join(text.split()[:12]) + "\n" for text, _ in rows_of(corpora.test("ag_news"))]
    (WORK / "lines.txt").write_text("".join(itertools.islice(itertools.cycle(titles), 1_000_000)))
    return WORK / "lines.txt"


def _predictions(corpora):
    train, lines = corpora.train("ag_news"), million_lines(corpora)

    def one_text(kind):
        ours = measure(tfidf("predict", "--text", TEXT, "--model", MODEL), runs=9)
        return row(f"`predict --text`, {kind} model", ours, scikit_learn("predict-text", TEXT, PIPELINE))

    once(tfidf("train", train, "-C", 1, "-o", MODEL))
    once(peer("with_sklearn", "train", train, PIPELINE))
    many = measure(tfidf("predict", lines, "--model", MODEL))
    rows = [row("`predict`, 1 million lines of 12 words", many, scikit_learn("predict", lines, PIPELINE))]
    prepared, binary = WORK / "fasttext.txt", WORK / "fasttext.bin"
    prepared.write_text("".join(f"__label__{label} {text}\n" for text, label in prepared_for_peers(train, True)))
    once(peer("with_fasttext", "train", prepared, binary, "{}"))
    rows.append(row("the same, against fastText", many, measure(peer("with_fasttext", "predict", lines, binary))))
    rows.append(one_text("default"))

    once(tfidf("train", train, "--config", "configs/ag_news_best.yaml", "-o", MODEL))
    once(tfidf("export", MODEL, "--to", "sklearn", "-o", PIPELINE))
    return [*rows, one_text("tuned")]
