"""Each feature through the shell, Python and HTTP, on inputs that nothing was tuned to, beside the plain command."""

import http.client
import json
import random
import time

from benchmarks.corpora import WORK, recombined, rows_of, write_rows
from benchmarks.suites.serving import listening
from benchmarks.timing import measure, python, table, tfidf

SIZES = (2000, 200_000)
MODEL, OTHER_MODEL = str(WORK / "features-model.npz"), str(WORK / "model.npz")
TEXTS_PER_REQUEST, CORRECTED_SHARE = 1000, 0.01


def write_inputs(corpora, size):
    """Film reviews with more columns, the same without labels, a sheet of corrections, and a config."""
    rng, rows = random.Random(0), rows_of(recombined(corpora.train("mr"), size))
    for number, row in enumerate(rows):
        date = f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        row += [f"r{number}", f"c{rng.randrange(size // 5)}", date, rng.randrange(999)]
    data = write_rows("rich.csv", rows, header=("text", "label", "id", "customer", "date", "amount")).resolve()
    sheet = write_rows(
        "sheet.csv", ([row[2], rows[0][1]] for row in rows[: int(CORRECTED_SHARE * size)]), ("id", "label")
    )
    (config := WORK / "features.yaml").write_text(json.dumps({"data": {"train": str(data), "holdout": 0.2}}))
    pool = write_rows("pool.csv", ([row[2], row[0]] for row in rows), header=("id", "text"))
    return str(data), pool, str(sheet), config


def jobs(data, pool, sheet, config):
    """For each feature: the plain job to compare it with, its arguments, and the same from Python if it is there."""

    def training(command, *flags, **settings):
        return [command, data, *flags, "-o", OTHER_MODEL], f"{command}({data!r}, **{settings!r}).save({OTHER_MODEL!r})"

    blocks = [{"column": "text"}, {"kind": "number", "column": "amount"}, {"kind": "category", "column": "customer"}]
    block_flags = [part for block in blocks for part in ("--block", json.dumps(block))]
    yield "`train -C 1`", "train", *training("train", "-C", 1, C=1)
    yield "`train`", "train", *training("train")
    yield "`--group-column`", "train", *training("train", "--group-column", "customer", group_column="customer")
    yield "`--time-column`", "train", *training("train", "--time-column", "date", time_column="date")
    yield "`--target-accuracy`", "train", *training("train", "--target-accuracy", 0.8, target_accuracy=0.8)
    yield "`--corrections`", "train", *training("train", "--corrections", sheet, corrections=sheet)
    yield "`number` and `category`", "train", *training("train", *block_flags, blocks=blocks)
    yield "`tune`", "train", *training("tune")
    yield "`audit`", "train", ["audit", data], None
    yield "`run --holdout`", "train", ["run", config], None
    yield (
        "a sweep of 4, `--table`",
        "train",
        ["run", config, "--set", "sweep.classifier.C=[1,2,4,8]", "--table", WORK / "table.md"],
        None,
    )
    yield "`--learning-curve`", "train", ["run", config, "--learning-curve"], None
    reading = [data, "-m", MODEL]
    yield "`predict`", "predict", ["predict", *reading], f"predict({data!r}, model={MODEL!r})"
    for kind in ("csv", "parquet", "xlsx"):
        yield (
            f"`--keep-all` to {kind}",
            "predict",
            ["predict", *reading, "--keep-all", "-o", WORK / f"kept.{kind}"],
            None,
        )
    yield "`--explain 5`", "predict", ["predict", *reading, "--explain", 5, "--json"], None
    yield "`select`", "predict", ["select", pool, "-m", MODEL, "--top", 200, "-o", WORK / "next.csv"], None
    yield "`evaluate`", "predict", ["evaluate", *reading], f"evaluate({data!r}, model={MODEL!r})"
    yield "`evaluate --plots`", "predict", ["evaluate", *reading, "--plots", WORK / "plots"], None


def timed_cells(inputs):
    cells, plain_seconds = {}, {}
    for title, plain, arguments, code in jobs(*inputs):
        (WORK / "next.csv").unlink(missing_ok=True)
        shell = measure(tfidf(*arguments), runs=1 if title == "`select`" else 3, patience=2).seconds
        library = f"{measure(python(f'import tfidf_cli; tfidf_cli.{code}'), patience=2).seconds:.2f}" if code else ""
        cells[title] = [f"{shell:.2f} ({shell / plain_seconds.setdefault(plain, shell):.1f})", library]
    return cells


def seconds_over_http(port, texts, options):
    connection, started = http.client.HTTPConnection("127.0.0.1", port), time.perf_counter()
    for start in range(0, len(texts), TEXTS_PER_REQUEST):
        body = json.dumps({"texts": texts[start : start + TEXTS_PER_REQUEST], **options})
        connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        assert response.read() and response.status == 200
    return time.perf_counter() - started


def run(corpora):
    by_size, over_http = [], []
    for size in SIZES:
        inputs = write_inputs(corpora, size)
        measure(tfidf("train", inputs[0], "-o", MODEL), runs=1)
        by_size.append(timed_cells(inputs))
        texts = [row[0] for row in rows_of(inputs[0])]
        with listening(tfidf("serve", "-q", "-m", MODEL, "--port")) as (port, _):
            seconds = [seconds_over_http(port, texts, options) for options in ({}, {"top_k": 2}, {"explain": 5})]
        over_http.append([f"{size:,}", *(f"{own:.2f}" for own in seconds)])
    headings = ["Feature", *(f"{size:,} rows: {way}" for size in SIZES for way in ("shell", "Python"))]
    rows = [[title, *(cell for cells in by_size for cell in cells[title])] for title in by_size[0]]
    yield table("Seconds for each feature, and its time over that of `train -C 1` or `predict`", headings, rows)
    yield table("Seconds over HTTP, in requests of 1,000 texts", ["Texts", "Plain", "`top_k`", "`explain`"], over_http)
