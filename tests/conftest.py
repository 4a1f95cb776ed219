import json
from dataclasses import dataclass

import pytest
from helpers import TRAIN, topics, write_csv

import tfidf_cli
from tfidf_cli.cli.main import run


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


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.npz"
    tfidf_cli.train(TRAIN, C=10).save(path)
    return path


@pytest.fixture
def hard_topics(tfidf):
    """train.csv and test.csv, on which a model is right about 85% of the time."""
    texts, labels = topics(9000, 3, signal=0.1)
    write_csv("train.csv", texts[:4000], labels[:4000])
    write_csv("test.csv", texts[4000:], labels[4000:])
    return texts, labels


@pytest.fixture
def small_batches(monkeypatch):
    """Make a few hundred kilobytes of text into many batches, buckets and shards."""
    for module in ("batch", "stream", "table"):
        monkeypatch.setattr(f"tfidf_cli.data.{module}.BATCH_BYTES", 20_000)
    monkeypatch.setattr("tfidf_cli.data.stream.SAMPLE_BYTES", 20_000)
    monkeypatch.setattr("tfidf_cli.features.blocks.ngrams.counting.KEYS_PER_BUCKET", 5000)
    monkeypatch.setattr("tfidf_cli.features.features_file.ROWS_PER_BATCH", 300)
    monkeypatch.setattr("tfidf_cli.models.sharding.ENTRIES_PER_SHARD", 15_000)


@pytest.fixture
def save(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
