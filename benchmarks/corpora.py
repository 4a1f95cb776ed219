"""The corpora, unpacked or generated once into build/bench."""

import csv
import gzip
import random
import re
import shutil
from pathlib import Path

import tfidf_cli
from benchmarks.generate import generate

WORK = Path("build/bench")


class Corpora:
    """`folder` has NAME/train and NAME/test as `text,label` CSV, perhaps gzipped. A number names a generated corpus."""

    def __init__(self, folder):
        self.folder = Path(folder)
        WORK.mkdir(parents=True, exist_ok=True)

    def train(self, name):
        return self._generated(name, seed=0) if isinstance(name, int) else self._unpacked(name, "train")

    def test(self, name):
        return (
            self._generated(min(name // 10, 100_000), seed=1) if isinstance(name, int) else self._unpacked(name, "test")
        )

    def _unpacked(self, name, split):
        if name == "demo":
            return Path(tfidf_cli.__path__[0], "demo", f"{split}.csv")
        source = next(self.folder.glob(f"{name}/{split}.*"), None)
        if source is None:
            raise SystemExit(f"{self.folder} has no {name}/{split}.csv. See docs/benchmarks.md for the corpora.")
        if source.suffix != ".gz":
            return source
        if not (path := WORK / f"{name}-{source.stem}").exists():
            with gzip.open(source) as packed, open(path, "wb") as file:
                shutil.copyfileobj(packed, file)
        return path

    def _generated(self, rows, seed):
        if not (path := WORK / f"generated-{rows}-{seed}.csv").exists():
            generate(path, rows, seed)
        return path


def rows_of(path):
    csv.field_size_limit(10**8)
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def write_rows(name, rows, header=("text", "label")):
    with open(WORK / name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return WORK / name


def first_rows(source, count):
    rows = rows_of(source)
    random.Random(0).shuffle(rows)
    return write_rows("few.csv", rows[:count])


def prepared_for_peers(path, shuffled):
    """Lower-cased with punctuation split off, as fastText's tutorial advises. This is not timed."""
    rows = [(" ".join(re.findall(r"\w+|[^\w\s|:]", text.lower())), label) for text, label in rows_of(path)]
    if shuffled:
        random.Random(0).shuffle(rows)
    return rows


def recombined(source, count):
    """Any number of rows of real words. Each joins the first half of a text to the second half of one of its class."""
    if (path := WORK / f"recombined-{count}-{source.parent.name}-{source.name}").exists():
        return path
    rows, halves, rng = rows_of(source), {}, random.Random(0)
    for text, label in rows:
        words = text.split()
        halves.setdefault(label, []).append((" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])))
    labels = (label for _, label in rng.choices(rows, k=count))
    return write_rows(
        path.name, ((f"{rng.choice(halves[own])[0]} {rng.choice(halves[own])[1]}", own) for own in labels)
    )
