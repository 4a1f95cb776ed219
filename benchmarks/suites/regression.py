"""The headline jobs beside another version of tfidf, whose Python is named by the variable BASELINE_PYTHON."""

import json
import os
import sys
import tempfile

from benchmarks.corpora import WORK
from benchmarks.suites.headline import RUNS, TEXT, million_lines
from benchmarks.timing import in_turns, once, table, total, typical
from tfidf_cli.settings.yaml_file import read_config, write_config

ROUNDS = 21
ALLOWED_SHARE, ALLOWED_SECONDS = 0.05, 0.025


def command(python, *arguments):
    """-P keeps the baseline from importing this checkout."""
    return [python, "-P", "-m", "tfidf_cli", *arguments]


def jobs(corpora, folder):
    """For each job, the arguments of its commands. Each version keeps its artifacts in a folder of its own."""
    folder.mkdir(exist_ok=True)
    vectorizer, rows, test_rows, model = (folder / f"{name}.npz" for name in ("vectorizer", "train", "test", "model"))
    for name, features, settings in RUNS:
        config = folder / f"{name}-{features}.yaml"
        data = {"train": str(corpora.train(name).absolute()), "test": str(corpora.test(name).absolute())}
        config.write_text(json.dumps({"data": data, "vectorizer": settings, "classifier": {"C": 1}}))
        yield f"`run`, {name} {features}", [], [["run", config, "--json"]]
    train, test = corpora.train("ag_news"), corpora.test("ag_news")
    stages = [
        ["fit-vectorizer", "--config", folder / "ag_news-1-3-grams.yaml", "-o", vectorizer],
        ["transform", train, "--vectorizer", vectorizer, "-o", rows],
        ["transform", test, "--vectorizer", vectorizer, "-o", test_rows],
        ["train", rows, "-C", 1, "-o", model],
        ["predict", test, "--model", model],
        ["evaluate", test_rows, "--model", model, "--json"],
    ]
    yield "six separate commands", [], stages
    one_text, default = ["predict", "--text", TEXT, "--model", model], ["train", train, "-C", 1, "-o", model]
    yield "`predict`, 1 million lines", [default], [["predict", million_lines(corpora), "--model", model]]
    yield "`predict --text`, default model", [], [one_text]
    write_config(read_config("configs/ag_news_best.yaml").without("tol"), folder / "tuned.yaml")  # 0.1.0 has no tol
    tuned = ["train", train, "--config", folder / "tuned.yaml", "-o", model]
    yield "`predict --text`, tuned model", [tuned], [one_text]
    yield "multi-label `train`, cooking", [], [["train", corpora.train("cooking"), "-C", 1, "-o", model]]


def first_run(python, corpora):
    with tempfile.TemporaryDirectory() as cache:
        train = command(python, "train", corpora.train("demo"), "-C", 1, "-o", WORK / "model.npz")
        return once(train, {"TFIDF_CACHE_DIR": cache})


def row(work, before, after, commands=1):
    allowed = before.seconds * (1 + ALLOWED_SHARE) + commands * ALLOWED_SECONDS
    return [
        work,
        *(f"{seconds:.3f} s" for seconds in (before.seconds, after.seconds, allowed)),
        after.seconds <= allowed,
    ]


def run(corpora):
    pythons = os.environ["BASELINE_PYTHON"], sys.executable
    rows = []
    for both in zip(jobs(corpora, WORK / "baseline"), jobs(corpora, WORK / "current"), strict=True):
        for python, (_, setup, timed) in zip(pythons, both, strict=True):
            for arguments in setup + timed:
                once(command(python, *arguments))
        work, _, timed = both[0]
        pairs = [
            in_turns([command(python, *job[2][step]) for python, job in zip(pythons, both, strict=True)], ROUNDS)
            for step in range(len(timed))
        ]
        rows.append(row(work, *map(total, zip(*pairs, strict=True)), len(timed)))
    first_runs = [[first_run(python, corpora) for python in pythons] for _ in range(7)]
    rows.append(row("the first run, which compiles", *map(typical, zip(*first_runs, strict=True))))
    yield table("Against the baseline", ["Work", "Baseline", "This version", "Allowed", "Within"], rows)
