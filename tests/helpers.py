"""Data and small functions that many tests share. Fixtures are in conftest.py."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfidf_cli
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.inputs import read_all

ROOT = Path(__file__).parent.parent
FIXTURES = Path(__file__).parent / "fixtures"
NEWS = Path(tfidf_cli.__file__).parent / "demo"
TRAIN, TEST = NEWS / "train.csv", NEWS / "test.csv"
DATA_SECTION = f"data:\n  train: {TRAIN}\n  test: {TEST}\n"
COMMAND = [sys.executable, "-m", "tfidf_cli"]
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
BROWSER_FLAGS = [
    *("--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-sync"),
    *("--disable-component-update", "--disable-quic"),
]

TICKETS = [
    ("the invoice lists a fee twice", "billing"),
    ("my parcel went to the wrong door", "shipping"),
    ("the password link has expired", "login"),
    ("refund the fee on this invoice", "billing"),
    ("the courier lost my parcel", "shipping"),
    ("two factor code never comes", "login"),
    ("you charged my card again", "billing"),
    ("the box came late and wet", "shipping"),
    ("my account is locked", "login"),
]
TOPICS = ["billing", "login", "shipping"]

needs_encoder = pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs ONNX Runtime")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, pipes, terminals or shells")


def process(*arguments, **options):
    """Run a command in a process of its own."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **options)


def topics(rows, classes=3, seed=0, signal=0.25, words=20):
    """Texts whose words follow Zipf's law, with this share of them drawn from their class's own topic."""
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    ranks = random.zipf(1.4, (rows, words)) % 500
    ids = np.where(random.random((rows, words)) < signal, (ranks + 37 * labels[:, None] + 11) % 500, ranks)
    return [" ".join(f"w{word}" for word in row) for row in ids], [f"c{label}" for label in labels]


def catalogue(rows, classes):
    """Short texts in classes of uneven size, each with a few words of its own among common ones."""
    random = np.random.default_rng(0)
    labels = (classes * random.random(rows) ** 3).astype(int)
    own_words = (labels[:, None] * 7 + random.integers(5, size=(rows, 8)) * 1013) % 3000
    ids = np.where(random.random((rows, 8)) < 0.4, own_words, 3000 * random.random((rows, 8)) ** 3).astype(int)
    return [" ".join(f"w{word}" for word in row) for row in ids], [f"c{label}" for label in labels]


def transactions(rows, seed=0):
    """The memo, the amount and the channel each tell apart one pair of labels."""
    random = np.random.default_rng(seed)
    label = random.choice(["food", "rent", "salary", "cash"], rows)
    amount = np.select([label == "rent", label == "salary"], [-1500, 2500], -40) * random.uniform(0.7, 1.3, rows)
    memo = [f"{'market' if own == 'food' else 'payment'} ref{random.integers(20)}" for own in label]
    channel = np.where(label == "cash", "atm", random.choice(["card", "online"], rows))
    return pd.DataFrame({"memo": memo, "amount": amount.round(2), "channel": channel, "label": label})


def news(path=TRAIN):
    rows = read_csv(path)
    return [row["text"] for row in rows], [row["label"] for row in rows]


def write_csv(path, texts, labels, **columns):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["text", "label", *columns], *zip(texts, labels, *columns.values(), strict=True)])
    return path


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read_csv(path, **dialect):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def write_config_file(text, name="config.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def read(*sources, **settings):
    """The text and the labels, joined by +, of each labelled row."""
    batch = read_all(Workers(), list(map(str, sources)), ReadRequest(Config.of(**settings).data))
    return list(
        zip(batch.content.joined().tolist(), ("+".join(sorted(row)) for row in batch.labels.tolist()), strict=True)
    )
