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


def test_an_ambiguous_amount_is_never_read_by_its_neighbours():
    vectorizer = one_block(["10,50", "1500"], kind="number")
    assert terms_of(vectorizer, ["1.600"]) == [["value: 1500 or more"]]
    with pytest.raises(tfidf_cli.TfidfError, match="decimals or thousands"):
        terms_of(vectorizer, ["1.600", "5.5"])


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.xlsx"])
def test_a_typed_number_is_never_read_with_a_decimal_comma(tfidf, name):
    vectorizer, frame = one_block(["10,50", "1000"], kind="number"), pd.DataFrame({"value": [1.125], "n": [1]})
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.to_parquet("a.parquet")
    frame.to_excel("a.xlsx", index=False)
    features = tfidf_cli.transform(name, vectorizer=vectorizer)
    assert (
        [list(vectorizer.terms()[features.matrix.indices])] == terms_of(vectorizer, [1.125]) == [["value: under 1000"]]
    )


def test_a_code_is_the_same_category_when_saved_as_a_float():
    assert terms_of(one_block(["5411.0", "5812.0"], kind="category"), ["5411"]) == [["value: 5411"]]


def recurring_memos(rows, seed):
    """Each of 30 shops has one memo and one label."""
    frame = transactions(rows, seed)
    shops = np.random.default_rng(seed).integers(30, size=rows)
    return frame.assign(memo=[f"card payment to shop{n} in town{n}" for n in shops], label=[f"c{n % 6}" for n in shops])


def test_rows_with_one_memo_and_different_amounts_are_no_copies(tfidf):
    recurring_memos(600, seed=0).to_csv("train.csv", index=False)
    recurring_memos(300, seed=1).to_csv("new.csv", index=False)
    assert tfidf("train", "train.csv", *BLOCKS, "-o", "m.npz", "--json").json["held_out"]["accuracy"] > 0.97
    tfidf("transform", "train.csv", "--vectorizer", "m.npz", "-o", "f.npz")
    assert tfidf("train", "f.npz", "-o", "n.npz", "--json").json["held_out"]["accuracy"] > 0.97
    assert tfidf("tune", "train.csv", *BLOCKS, "-o", "n.npz", "--json").json["accuracy"] > 0.97
    validated = tfidf("train", "train.csv", *BLOCKS, "--validation", "new.csv", "-o", "n.npz", "--json").json
    assert validated["held_out"]["rows"] > 295  # an amount can recur by chance
    assert "training rows" not in tfidf("evaluate", "new.csv", "-m", "m.npz").err
    assert "training rows" in tfidf("evaluate", "train.csv", "-m", "m.npz").err
    audit = tfidf("audit", "train.csv", *BLOCKS, "--test", "new.csv", "--json").json
    assert audit["duplicate_rows"] + audit["near_duplicate_rows"] + audit["test_duplicates"] < 10
    assert audit["suspect_rows"] == 0
    recurring_memos(300, seed=1).drop(columns="label").to_csv("pool.csv", index=False)
    picked = tfidf("select", "pool.csv", "-m", "m.npz", "--labelled", "train.csv", "--top", 50, "-o", "s.csv", "--json")
    assert picked.json["selected"] == 50
    assert picked.json["already_labelled"] < 5


def test_rows_that_repeat_in_every_column_still_stay_together(tfidf):
    frame = transactions(200).assign(
        memo=[f"ref{n} shop{n}" for n in range(200)], label=["a", "b"] * 100, channel="card"
    )
    frame.to_csv("once.csv", index=False)
    frame.to_csv("again.csv", index=False, sep=";", decimal=",")
    pd.concat([frame] * 2).to_csv("twice.csv", index=False)
    assert tfidf("train", "twice.csv", *BLOCKS, "-o", "m.npz", "--json").json["held_out"]["accuracy"] < 0.65
    assert tfidf("audit", "once.csv", "again.csv", *BLOCKS, "--json").json["duplicate_rows"] == 200


def test_a_correction_needs_the_amount_to_find_its_row(tfidf, bank):
    sheet = transactions(400)[:1].assign(label="gift")
    sheet.to_excel("fix.xlsx", index=False)
    report = tfidf("train", "train.csv", *BLOCKS, "--corrections", "fix.xlsx", "-o", "m.npz", "--json").json
    assert report["corrections"]["changed"] == 1
    sheet.drop(columns="amount").to_csv("fix.csv", index=False)
    assert (
        "different rows"
        in tfidf("train", "train.csv", *BLOCKS, "--corrections", "fix.csv", "-o", "m.npz", status=2).err
    )
    tfidf("audit", "train.csv", *BLOCKS, "--top", 3, "-o", "review.csv")
    assert list(pd.read_csv("review.csv"))[-4:] == ["text", "amount", "channel", "old_label"]


def test_a_category_is_a_whole_cell_whatever_its_case_and_spacing():
    vectorizer = one_block(["Direct debit", "card", ""], kind="category")
    assert terms_of(vectorizer, [" direct  DEBIT", "debit", None]) == [["value: direct debit"], [], []]


def test_new_categories_and_missing_columns_are_named(tfidf, bank):
    tfidf("train", "train.csv", *BLOCKS, "-o", "m.npz")
    transactions(5).assign(channel="cheque").to_csv("new.csv", index=False)
    assert "5 rows with a value of 'channel' that training never saw" in tfidf("predict", "new.csv", "-m", "m.npz").err
    transactions(5).drop(columns="amount").to_csv("new.csv", index=False)
    assert "'amount'" in tfidf("predict", "new.csv", "-m", "m.npz", status=2).err
    assert "--text leaves empty" in tfidf("predict", "--text", "market", "-m", "m.npz").err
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
