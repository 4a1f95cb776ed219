"""The blocks for numbers, categories and vectors."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import transactions

import tfidf_cli

AMOUNT, CHANNEL = "kind: number, column: amount", "kind: category, column: channel"
BLOCKS = ["--block", "column: memo", "--block", AMOUNT, "--block", CHANNEL]


def one_block(cells, **block):
    return tfidf_cli.fit_vectorizer(pd.DataFrame({"value": cells}), blocks=[{"column": "value", **block}])


def terms_of(vectorizer, cells):
    return [list(vectorizer.terms()[row.indices]) for row in vectorizer.transform(pd.DataFrame({"value": cells}))]


@pytest.fixture
def bank(tfidf):
    transactions(400).to_csv("train.csv", index=False)
    transactions(400, seed=1).to_csv("test.csv", index=False)


@pytest.mark.parametrize("command", ["train", "tune"])
def test_other_columns_add_to_the_text_and_the_reported_score_holds(tfidf, bank, command):
    tfidf(command, "train.csv", "--text-column", "memo", "-o", "text.npz")
    report = tfidf(command, "train.csv", *BLOCKS, "-o", "m.npz", "--json").json
    scores = [tfidf("evaluate", "test.csv", "-m", name, "--json").json["accuracy"] for name in ("text.npz", "m.npz")]
    assert scores[0] < 0.6
    assert min(scores[1], report.get("held_out", report)["accuracy"]) > 0.97


def test_every_way_to_save_the_amounts_gives_the_same_model(tfidf, bank):
    frame = transactions(400)
    frame.to_csv("german.csv", index=False, sep=";", decimal=",")
    frame.assign(amount=[f"${amount:,.2f}" for amount in frame["amount"]]).to_csv("dollars.csv", index=False)
    frame.to_parquet("typed.parquet")
    frame.to_json("typed.jsonl", orient="records", lines=True)
    frame.to_excel("typed.xlsx", index=False)
    test = transactions(50, seed=1)
    expected = tfidf_cli.train(frame, blocks=[yaml.safe_load(f"{{{block}}}") for block in BLOCKS[1::2]]).predict_proba(
        test
    )
    for name in ("train.csv", "german.csv", "dollars.csv", "typed.parquet", "typed.jsonl", "typed.xlsx"):
        tfidf("train", name, *BLOCKS, "-o", "m.npz")
        np.testing.assert_array_equal(tfidf_cli.load("m.npz").predict_proba(test), expected, name)


def test_batches_do_not_change_the_bins(tfidf, request):
    transactions(3000).to_csv("train.csv", index=False)
    tfidf("fit-vectorizer", "train.csv", *BLOCKS, "-o", "whole.npz")
    request.getfixturevalue("small_batches")
    tfidf("fit-vectorizer", "train.csv", *BLOCKS, "-o", "parts.npz")
    assert Path("whole.npz").read_bytes() == Path("parts.npz").read_bytes()


def test_bins_hold_equal_shares_and_part_at_zero():
    vectorizer = one_block(np.arange(-9, 91), kind="number", bins=4)
    assert terms_of(vectorizer, [-1e9, 0, 15, 89.5, None]) == [
        ["value: under 0"],
        ["value: 0 to 15"],
        ["value: 15 to 40"],
        ["value: 65 or more"],
        ["value: missing"],
    ]


def test_an_unclear_decimal_mark_is_refused_until_it_is_set():
    with pytest.raises(tfidf_cli.TfidfError, match="decimals or thousands"):
        one_block(["1,200", "3,400"], kind="number")
    assert "value: under 3.4" in one_block(["1,200", "3,400"], kind="number", decimal="comma").terms()
    assert "value: under 3400" in one_block(["1,200", "3,400"], kind="number", decimal="point").terms()


def test_a_category_is_a_whole_cell_whatever_its_case_and_spacing():
    vectorizer = one_block(["Direct debit", "card", ""], kind="category")
    assert terms_of(vectorizer, [" direct  DEBIT", "debit", None]) == [["value: direct debit"], [], []]


def test_new_categories_and_missing_columns_are_named(tfidf, bank):
    tfidf("train", "train.csv", *BLOCKS, "-o", "m.npz")
    transactions(5).assign(channel="cheque").to_csv("new.csv", index=False)
    assert "5 rows with a value of 'channel' that training never saw" in tfidf("predict", "new.csv", "-m", "m.npz").err
    transactions(5).drop(columns="amount").to_csv("new.csv", index=False)
    assert "'amount'" in tfidf("predict", "new.csv", "-m", "m.npz", status=2).err
    assert "'amount'" in tfidf("predict", "--text", "market", "-m", "m.npz").err
    assert "needs a column" in tfidf("train", "train.csv", "--block", "kind: number", "-o", "m.npz", status=2).err


def test_vectors_from_lists_and_from_text(tfidf):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=300)
    points = (np.eye(3, 6)[labels] + random.normal(0, 0.15, (300, 6))).round(4)
    frame = pd.DataFrame({"embedding": points.tolist(), "label": labels})
    frame.to_parquet("rows.parquet")
    frame.to_csv("rows.csv", index=False)
    frame.to_json("rows.jsonl", orient="records", lines=True)
    for name in ("rows.parquet", "rows.csv", "rows.jsonl"):
        report = tfidf("train", name, "--block", "kind: vector, column: embedding", "-o", "m.npz", "--json").json
        assert report["held_out"]["accuracy"] > 0.97
        rows = tfidf_cli.load("m.npz").vectorizer.transform(frame).toarray()
        np.testing.assert_allclose(rows, points / np.linalg.norm(points, axis=1, keepdims=True), atol=1e-6)


def test_vectors_of_another_length_are_refused():
    with pytest.raises(tfidf_cli.TfidfError, match="one embedding model"):
        one_block([[1, 2], [1, 2, 3]], kind="vector")
    with pytest.raises(tfidf_cli.TfidfError, match="has 3 numbers, but others have 2"):
        terms_of(one_block([[1, 2]], kind="vector"), [[1, 2, 3]])
