"""Thousands of classes: beside Omikuji and napkinXC, and on generated catalogues under a hard memory cap."""

from itertools import cycle, islice

from benchmarks.corpora import WORK, rows_of, write_rows
from benchmarks.generate import generate_catalogue
from benchmarks.timing import measure, once, peer, table, tfidf

SEPARATORS = {"occupations": None, "tools": None, "tasks": ","}
WORDS = ["--block", "ngram_range: [1, 2], tf: log, min_df: 2"]
FEATURES = {"words": WORDS, "both": [*WORDS, "--block", "analyzer: char_wb, ngram_range: [2, 5], tf: log, min_df: 2"]}
PEERS = {"omikuji": "Omikuji", "napkinxc": "napkinXC"}
MODEL, PEER_MODEL = WORK / "classes.npz", WORK / "label-tree"
PREDICTED_ROWS = 50_000  # the test rows, repeated; on so few as there are, starting Python takes most of our time
CAP = 4_000_000_000
CATALOGUES = ((100_000, 3000), (100_000, 30_000), (1_000_000, 3000), (1_000_000, 30_000))  # rows and classes


def top_label_right(run, test, separator):
    rows = rows_of(test)
    answers = run.output.splitlines()[-len(rows) :]  # Omikuji logs to stdout first
    return sum(a in (b.split(separator) if separator else [b]) for a, (_, b) in zip(answers, rows, strict=True)) / len(
        rows
    )


def megabytes(path):
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file()) / 1e6


def beside_peers(corpora, name, separator):
    """Rows for the table of equal features, and the one row for `tune`."""
    train, test = corpora.train(name), corpora.test(name)
    flags, rows, times = ["--label-separator", separator] if separator else [], [], {}
    repeated = write_rows("repeated.csv", islice(cycle(rows_of(test)), PREDICTED_ROWS))
    our_predict, our_long_predict = (tfidf("predict", path, "-m", MODEL, "--top-k", 1) for path in (test, repeated))
    for features, blocks in FEATURES.items():
        ours = list(map(measure, (tfidf("train", train, *blocks, *flags, "-o", MODEL), our_predict, our_long_predict)))
        right, size = top_label_right(ours[1], test, separator), megabytes(MODEL)
        rows.append([name, features, "tfidf", f"{right:.1%}", f"{size:.1f}", *(f"{run.seconds:.2f} s" for run in ours)])
        for tool, title in PEERS.items():
            script = peer("with_label_trees", tool)
            commands = [[*script, "train", train, PEER_MODEL, features, *flags[1:]]]
            commands += [[*script, "predict", path, PEER_MODEL] for path in (test, repeated)]
            theirs = [measure(command, patience=2) for command in commands]
            right, times[tool, features] = top_label_right(theirs[1], test, separator), theirs[0]
            against = (f"{their.seconds:.2f} s, {our.against(their)}" for our, their in zip(ours, theirs, strict=True))
            rows.append(["", "", title, f"{right:.1%}", f"{megabytes(PEER_MODEL):.1f}", *against])
    tuned = once(tfidf("tune", train, *flags, "-o", MODEL))
    right, ratio = top_label_right(once(our_predict), test, separator), tuned.seconds / times["omikuji", "both"].seconds
    return rows, [name, f"{right:.1%}", f"{megabytes(MODEL):.1f}", tuned, f"{ratio:.1f}"]


def catalogue(rows, classes, seed):
    if not (path := WORK / f"catalogue-{rows}-{classes}-{seed}.csv").exists():
        generate_catalogue(path, rows, classes, seed)
    return path


def capped_stages(rows, classes):
    train, new = catalogue(rows, classes, seed=0), catalogue(rows, classes, seed=1)
    trained = once(tfidf("train", train, "-o", MODEL, "--json"), cap=CAP)
    evaluated = once(tfidf("evaluate", new, "-m", MODEL, "--json"), cap=CAP)
    predicted = once(tfidf("predict", new, "-m", MODEL), cap=CAP)
    accuracies = f"{trained.json['held_out']['accuracy']:.1%}, {evaluated.json['accuracy']:.1%}"
    return [f"{rows:,}", f"{classes:,}", trained, evaluated, predicted, f"{megabytes(MODEL):.0f}", accuracies]


def run(corpora):
    once(tfidf("train", corpora.train("demo"), "--scorer", "sparse", "-o", MODEL))  # compiles its kernels
    compared, tuned = zip(*(beside_peers(corpora, *corpus) for corpus in SEPARATORS.items()), strict=True)
    headings = ["Corpus", "Top label right", "Model, MB", "`tune`", "Its time / Omikuji's on both"]
    yield table("After `tune`", headings, tuned)
    headings = ["Corpus", "Features", "Tool", "Top label right", "Model, MB", "Train", "Predict the test rows"]
    headings.append(f"Predict {PREDICTED_ROWS:,}")
    yield table("On the same features, with our lead", headings, [row for rows in compared for row in rows])
    headings = ["Rows", "Classes", "`train`", "`evaluate`", "`predict`", "Model, MB", "Accuracy held out, on new rows"]
    yield table("Generated catalogues under a 4 GB cap", headings, [capped_stages(*size) for size in CATALOGUES])
