from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import read_csv, topics, write_csv


def write_pool(texts, name="pool.csv", **columns):
    pd.DataFrame({"id": [f"{number:05}" for number in range(len(texts))], "text": texts, **columns}).to_csv(
        name, index=False
    )


def picked_rows(path="next.csv"):
    return [int(row["id"]) for row in read_csv(path)]


@pytest.fixture
def pool(tfidf):
    """pool.csv, and a model that is trained on its first 100 rows."""
    texts, labels = topics(2000)
    write_pool(texts, source="web")
    tfidf("train", write_csv("train.csv", texts[:100], labels[:100]), "-o", "m.npz")
    return texts, labels


@pytest.mark.parametrize("name", ["next.csv", "next.xlsx"])
def test_the_filled_sheet_trains_as_it_is(tfidf, pool, name):
    tfidf("select", "pool.csv", "-m", "m.npz", "--labelled", "train.csv", "--top", 50, "-o", name)
    sheet = pd.read_csv(name, dtype=str) if name.endswith("csv") else pd.read_excel(name, dtype=str, engine="openpyxl")
    assert list(sheet) == ["id", "text", "source", "label", "guess", "guess_probability", "second_guess"]
    assert sheet["label"].isna().all()
    assert list(sheet["text"]) == [pool[0][int(own)] for own in sheet["id"]]
    assert {len(own) for own in sheet["id"]} == {5}
    sheet["label"] = [pool[1][int(own)] for own in sheet["id"][:40]] + [None] * 10
    sheet.to_csv(name, index=False) if name.endswith("csv") else sheet.to_excel(name, index=False)
    assert tfidf("train", "train.csv", name, "-o", "sheet.npz", "--json").json["rows"] == 140
    filled = sheet[:40]
    tfidf("train", "train.csv", write_csv("plain.csv", filled["text"], filled["label"]), "-o", "plain.npz")
    answers = [tfidf("predict", "pool.csv", "-m", model, "--format", "csv").out for model in ("sheet.npz", "plain.npz")]
    assert answers[0] == answers[1]


def test_it_prefers_rows_that_the_model_is_unsure_of(tfidf, pool):
    tfidf("select", "pool.csv", "-m", "m.npz", "--top", 50, "-o", "next.csv")
    of_pool = [row["probability"] for row in tfidf("predict", "pool.csv", "-m", "m.npz", "--format", "jsonl").records]
    assert np.mean([float(row["guess_probability"]) for row in read_csv("next.csv")]) < np.mean(of_pool) - 0.1


def test_labelled_rows_are_skipped_by_text_by_id_and_by_their_own_label(tfidf):
    texts, labels = topics(40)
    write_pool(texts, label=["c0"] * 10 + [""] * 30)
    write_csv("by-text.csv", [f" {text.upper()}" for text in texts[10:20]], labels[10:20])
    write_csv(
        "by-id.csv",
        [f"{text} edited" for text in texts[20:35]],
        [*labels[20:30], *[""] * 5],
        id=[f"{n:05}" for n in range(20, 35)],
    )
    result = tfidf("select", "pool.csv", "--labelled", "by-text.csv", "--labelled", "by-id.csv", "-o", "next.csv")
    assert sorted(picked_rows()) == list(range(30, 40))
    assert "only 10 different rows" in result.err


def test_it_avoids_near_copies(tfidf, pool):
    originals = topics(100, seed=1, words=40)[0]
    write_pool([f"{prefix}{text}" for text in originals for prefix in ("", "Re: ", "Fwd: ", "RE: re: ")])
    tfidf("select", "pool.csv", "-m", "m.npz", "--top", 50, "-o", "next.csv")
    assert len({row // 4 for row in picked_rows()}) == 50


@pytest.mark.parametrize("flags", [[], ["-m", "m.npz", "--labelled", "train.csv"]])
def test_it_finds_a_small_class_that_no_label_shows(tfidf, pool, flags):
    random = np.random.default_rng(0)
    write_pool(pool[0] + [" ".join(f"new{word}" for word in random.integers(12, size=10)) for _ in range(30)])
    tfidf("select", "pool.csv", *flags, "--top", 20, "-o", "next.csv")
    assert 1 <= sum(row >= 2000 for row in picked_rows()) <= 3


def test_batches_and_jobs_do_not_change_the_picks(tfidf, pool, request):
    write_pool(topics(12_000, seed=1)[0])
    tfidf("select", "pool.csv", "-m", "m.npz", "--jobs", 1, "-o", "whole.csv")
    request.getfixturevalue("small_batches")
    tfidf("select", "pool.csv", "-m", "m.npz", "--jobs", 3, "-o", "parts.csv")
    assert picked_rows("whole.csv") == picked_rows("parts.csv")


def test_a_sheet_with_labels_in_it_is_never_replaced(tfidf, pool):
    for _ in range(2):
        tfidf("select", "pool.csv", "-o", "next.csv")
    sheet = pd.read_csv("next.csv", dtype=str)
    sheet.loc[99, "label"] = "c1"
    sheet.to_csv("next.csv", index=False)
    before = Path("next.csv").read_bytes()
    assert "may hold labels" in tfidf("select", "pool.csv", "-o", "next.csv", status=2).err
    assert Path("next.csv").read_bytes() == before


def test_a_pool_with_nothing_left_and_too_many_picks_are_refused(tfidf, pool):
    assert "nothing to select" in tfidf("select", "train.csv", "-o", "next.csv", status=2).err
    assert "at most 10,000" in tfidf("select", "pool.csv", "--top", 10_001, "-o", "next.csv", status=2).err
