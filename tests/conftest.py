import csv
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import tfidf_cli
from tfidf_cli.cli.main import run

ROOT = Path(__file__).parent.parent
NEWS = Path(tfidf_cli.__file__).parent / "demo"
TRAIN, TEST = NEWS / "train.csv", NEWS / "test.csv"
COMMAND = [sys.executable, "-m", "tfidf_cli"]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def tfidf(capsys, tmp_path, monkeypatch):
    """Run a command in this process and in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = Result(run(list(map(str, arguments))), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return invoke


def process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **options)


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.npz"
    tfidf_cli.train(TRAIN, C=10).save(path)
    return path


@pytest.fixture
def small_batches(monkeypatch):
    """Make a few hundred kilobytes of text into many batches, buckets and shards."""
    for module in ("batch", "stream", "table"):
        monkeypatch.setattr(f"tfidf_cli.corpus.{module}.BATCH_BYTES", 20_000)
    monkeypatch.setattr("tfidf_cli.corpus.stream.SAMPLE_BYTES", 20_000)
    monkeypatch.setattr("tfidf_cli.features.tally.KEYS_PER_BUCKET", 5000)
    monkeypatch.setattr("tfidf_cli.features.store.ROWS_PER_BATCH", 300)
    monkeypatch.setattr("tfidf_cli.models.examples.ENTRIES_PER_SHARD", 15_000)


def topics(rows, classes=3, seed=0, signal=0.25, words=20):
    """Texts whose words follow Zipf's law, with this share of them drawn from their class's own topic."""
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    ranks = random.zipf(1.4, (rows, words)) % 500
    ids = np.where(random.random((rows, words)) < signal, (ranks + 37 * labels[:, None] + 11) % 500, ranks)
    return [" ".join(f"w{word}" for word in row) for row in ids], [f"c{label}" for label in labels]


def write_csv(path, texts, labels, **columns):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["text", "label", *columns], *zip(texts, labels, *columns.values(), strict=True)])
    return path


def read_csv(path, **dialect):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def news(path=TRAIN):
    rows = read_csv(path)
    return [row["text"] for row in rows], [row["label"] for row in rows]
