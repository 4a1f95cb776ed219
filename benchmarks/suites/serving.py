"""Answering few texts from Python and over HTTP, and giving reasons for many. The HTTP tables need wrk."""

import json
import re
import socket
import statistics
import subprocess
import time
from contextlib import contextmanager, suppress

import fasttext
import joblib
import psutil
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import tfidf_cli
from benchmarks.corpora import WORK, prepared_for_peers, rows_of, write_rows
from benchmarks.timing import in_turns, once, peer, table, tfidf

BATCH_SIZES, TURNS = (1, 10, 100, 10_000), 5
OTHER_CORPORA = ("banking77", "sms", "imdb", "thai", "ili")
LOAD_SECONDS, MANY_REQUESTS = 4, 1_000_000
WRK_SCRIPT = """
local requests, count = {}, 0
function init()
  for line in io.lines("%s") do
    requests[#requests + 1] = wrk.format("POST", "/predict", {["Content-Type"] = "application/json"}, line)
  end
end
function request()
  count = count + 1
  return requests[count %% #requests + 1]
end
"""


def pipeline_like(model, texts, labels):
    """scikit-learn's nearest pipeline, with the same n-grams."""
    vectorizers = [
        TfidfVectorizer(
            analyzer=own.analyzer, ngram_range=own.ngram_range, min_df=own.min_df, sublinear_tf=own.tf == "log"
        )
        for own in model.vectorizer.settings
    ]
    classifier = LinearSVC(C=0.25) if model.settings.classifier == "svm" else LogisticRegression(max_iter=500)
    return make_pipeline(make_union(*vectorizers) if len(vectorizers) > 1 else vectorizers[0], classifier).fit(
        texts, labels
    )


def fasttext_model(train, settings):
    data, binary = WORK / "fasttext.txt", WORK / "fasttext.bin"
    data.write_text("".join(f"__label__{label} {text}\n" for text, label in prepared_for_peers(train, shuffled=True)))
    once(peer("with_fasttext", "train", data, binary, json.dumps(settings)))
    return fasttext.load_model(str(binary))


def microseconds_for_a_call(predictors, texts, size):
    """For each predictor, the median over several turns."""
    count = max(1000 // size, 1)
    texts = [" ".join(text.split()) for text in texts] * (size * count // len(texts) + 1)
    batches, times = [texts[start : start + size] for start in range(0, size * count, size)], []
    for predict in predictors * TURNS:
        started = time.perf_counter()
        for batch in batches:
            predict(batch)
        times.append((time.perf_counter() - started) / count * 1e6)
    return [statistics.median(times[number :: len(predictors)]) for number in range(len(predictors))]


def python_rows(corpora, name, kind, sizes):
    model = (tfidf_cli.tune if kind == "tuned" else tfidf_cli.train)(corpora.train(name))
    model.save(WORK / f"{name}-{kind}.npz")
    pipeline = pipeline_like(model, *zip(*rows_of(corpora.train(name)), strict=True))
    joblib.dump(pipeline, WORK / f"{name}-{kind}.joblib")
    fast = fasttext_model(corpora.train(name), {"wordNgrams": 2, "minn": 2, "maxn": 5} if kind == "tuned" else {})
    texts = [text for text, _ in rows_of(corpora.test(name))]
    for size in sizes:
        ours, *peers = microseconds_for_a_call([model.predict, pipeline.predict, fast.predict], texts, size)
        yield [name, kind, f"{size:,}", f"{ours:,.0f}", *(f"{own:,.0f}, {own / ours:.1f}x" for own in peers)]


@contextmanager
def listening(command):
    """The command's last argument is to be a port. Gives that port and the process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(list(map(str, [*command, port]))) as process:
        try:
            while process.poll() is None:
                time.sleep(2)  # so that every worker has started, too
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
            yield port, psutil.Process(process.pid)
        finally:
            process.terminate()


def load(port, connections, seconds=LOAD_SECONDS):
    """The number of requests answered, and the number each second."""
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "-s", WORK / "wrk.lua", f"http://127.0.0.1:{port}"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return int(re.search(r"(\d+) requests in", report)[1]), float(re.search(r"Requests/sec: *(\S+)", report)[1])


def http_rows(corpora, name):
    bodies, model = WORK / "bodies.jsonl", WORK / f"{name}-default"
    bodies.write_text("".join(json.dumps({"text": text}) + "\n" for text, _ in rows_of(corpora.test(name))))
    (WORK / "wrk.lua").write_text(WRK_SCRIPT % bodies)
    serve = tfidf("serve", "-q", "-m", f"{model}.npz")
    with (
        listening([*serve, "--port"]) as (ours, _),
        listening(peer("with_fastapi", f"{model}.joblib")) as (theirs, _),
        listening([*serve, "--workers", 2, "--port"]) as (two_workers, _),
    ):
        for connections in (1, 32):
            turns = [[load(port, connections)[1] for port in (ours, theirs, two_workers)] for _ in range(3)]
            one, other, two = map(statistics.median, zip(*turns, strict=True))
            yield [name, connections, f"{one:,.0f}", f"{other:,.0f}", f"{one / other:.1f}x", f"{two:,.0f}"]


def memory_rows(name):
    with listening(tfidf("serve", "-q", "-m", WORK / f"{name}-default.npz", "--port")) as (port, process):
        requests = 0
        for goal in (1, MANY_REQUESTS // 2, MANY_REQUESTS):
            while requests < goal:
                requests += load(port, 32)[0]
            yield [f"{requests:,}", f"{process.memory_info().rss / 1e6:.1f}"]


def reason_rows(corpora, name, kind):
    texts = [(text,) for text, _ in rows_of(corpora.train(name))]
    data = write_rows("many.csv", (texts * (100_000 // len(texts) + 1))[:100_000], header=("text",))
    flags = [data, "-m", WORK / f"{name}-{kind}.npz"]
    commands = [tfidf("predict", *flags), tfidf("predict", *flags, "--explain", 5, "--json"), tfidf("explain", *flags)]
    plain, *others = in_turns(commands, runs=3)
    return [name, kind, plain, *(f"{own}, {own.seconds / plain.seconds:.1f}" for own in others)]


def run(corpora):
    rows = [row for kind in ("default", "tuned") for row in python_rows(corpora, "ag_news", kind, BATCH_SIZES)]
    rows += [row for name in OTHER_CORPORA for row in python_rows(corpora, name, "default", [1])]
    headings = ["Corpus", "Model", "Texts", "tfidf", "scikit-learn", "fastText"]
    yield table("Microseconds for one call from Python, with our lead", headings, rows)
    rows = [row for name in ("banking77", "ag_news") for row in http_rows(corpora, name)]
    yield table("Requests each second", ["Corpus", "Connections", "tfidf", "FastAPI", "Ratio", "`--workers 2`"], rows)
    yield table("Memory of a server", ["Requests so far", "MB"], list(memory_rows("ag_news")))
    models = [("ag_news", "default"), ("ag_news", "tuned"), ("banking77", "default"), ("thai", "default")]
    headings = ["Corpus", "Model", "`predict`", "`predict --explain 5 --json`", "`explain`"]
    yield table(
        "Reasons for 100,000 rows, with the time over that of `predict`",
        headings,
        [reason_rows(corpora, *own) for own in models],
    )
