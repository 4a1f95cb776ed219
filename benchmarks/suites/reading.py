"""Reading each format, and vectorising other scripts and character n-grams. Timed inside one process."""

import csv
import gzip
import json
import lzma
import os
import re
import time
import unicodedata

import pandas as pd
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.corpora import WORK, rows_of
from benchmarks.timing import table
from tfidf_cli.cli.process import configure_process
from tfidf_cli.data.reading import text_batches
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.sources.arguments import find_sources
from tfidf_cli.interop import estimators


def best_time(function, *arguments, runs=7):
    times = []
    while len(times) < runs and sum(times) < 2:
        started = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - started)
    return min(times), result


def count_rows(path):
    request = ReadRequest()
    (source,) = find_sources([str(path)], request.settings, os.path.abspath)
    return sum(len(part().content) for part in text_batches(source, request))


def files_of(source):
    frame, content, folder = (
        pd.DataFrame(rows_of(source), columns=["text", "label"]),
        source.read_bytes(),
        WORK / "formats",
    )
    folder.mkdir(exist_ok=True)
    writers = {
        "csv": lambda path: path.write_bytes(content),
        "tsv": lambda path: frame.to_csv(path, sep="\t", index=False, quoting=csv.QUOTE_MINIMAL),
        "csv.gz": lambda path: path.write_bytes(gzip.compress(content, 6)),
        "csv.zst": lambda path: path.write_bytes(pa.compress(content, "zstd", asbytes=True)),
        "csv.bz2": lambda path: frame.to_csv(path, index=False),
        "csv.xz": lambda path: path.write_bytes(lzma.compress(content, preset=1)),
        "jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "json": lambda path: path.write_text(json.dumps(frame.to_dict("records"))),
        "parquet": frame.to_parquet,
        "arrow": frame.to_feather,
        "xlsx": lambda path: frame.to_excel(path, index=False, engine="xlsxwriter"),
        "fasttext": lambda path: path.write_text("".join(f"__label__{b} {a}\n" for a, b in frame.to_numpy())),
        "folders": lambda path: _write_folders(frame, path),
    }
    for kind, write in writers.items():
        if not (path := folder / f"data.{kind}").exists():
            write(path)
        count_rows(path)  # so that every format is timed from the system's file cache
        yield kind, path


def _write_folders(frame, path):
    for label, rows in frame.groupby("label"):
        (folder := path / label.replace("/", "-")).mkdir(parents=True)
        for number, text in rows["text"].items():
            (folder / f"{number}.txt").write_text(text)


def same_tokens(texts):
    """A scikit-learn vectorizer that finds our tokens in Devanagari or Thai by regular expressions."""
    marks = re.escape("".join(c for c in set("".join(texts).lower()) if unicodedata.category(c)[0] == "M"))
    thai = "\u0e01-\u0e30\u0e32\u0e33\u0e40-\u0e46"
    words = re.compile(rf"[^\W{thai}](?:[^\W{thai}]|[{marks}])+|[{thai}][{marks}]*").findall
    pairs = re.compile(rf"(?=((?:[{thai}][{marks}]*+){{2}}))").findall
    if sum(bool(pairs(text)) for text in texts[:100]) < 50:
        return TfidfVectorizer(token_pattern=rf"\w[\w{marks}]+")
    return TfidfVectorizer(tokenizer=lambda text: words(text) + pairs(text), token_pattern=None)


def run(corpora):
    configure_process()  # as the command line does
    source = corpora.train("ag_news")
    speeds = {kind: source.stat().st_size / best_time(count_rows, path)[0] / 1e6 for kind, path in files_of(source)}
    long = corpora.train("20news")
    speeds["csv, line breaks in cells (20news)"] = long.stat().st_size / best_time(count_rows, long)[0] / 1e6
    yield table(
        "Reading ag_news on one core",
        ["Format", "MB of text per second"],
        ([k, f"{v:,.0f}"] for k, v in speeds.items()),
    )

    rows, characters = [], {"analyzer": "char_wb", "ngram_range": (2, 5), "min_df": 2}
    for name, settings in (("ili", {}), ("thai", {}), ("ag_news", characters), ("mr", characters)):
        texts = [text for text, _ in rows_of(corpora.train(name))]
        theirs, their_rows = best_time(
            (TfidfVectorizer(**settings) if settings else same_tokens(texts)).fit_transform, texts
        )
        ours, our_rows = best_time(estimators.TfidfVectorizer(**settings).fit_transform, texts)
        work = f"{name}, {'`char_wb` 2-5-grams' if settings else 'words'}"
        rows.append(
            [work, f"{our_rows.nnz / their_rows.nnz:.3f}", f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}x"]
        )
    yield table("`fit_transform` from Python", ["Work", "Our entries / theirs", "tfidf", "scikit-learn", "Ratio"], rows)
