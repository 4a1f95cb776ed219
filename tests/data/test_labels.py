import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import TICKETS, TOPICS, as_csv, as_json_lines, read, topics, write_csv

import tfidf_cli
from tfidf_cli.errors import DataError

LISTS = [*((text, [label]) for text, label in TICKETS), ("charged for a lost box", ["billing", "shipping"])]
LISTS += [("locked out and billed", ["billing", "login"]), ("hello there", [])]
JOINED = [(text, "+".join(labels)) for text, labels in LISTS]
BY_POSITION = [(text, "+".join(str(TOPICS.index(label)) for label in labels)) for text, labels in LISTS]


def marks(labels, yes=1, no=0):
    return [yes if topic in labels else no for topic in TOPICS]


@pytest.mark.parametrize(
    "write",
    [
        str,
        json.dumps,
        lambda labels: str(np.array(labels)),
        lambda labels: str(list(np.array(labels))),
        lambda labels: f"[{', '.join(labels)}]",
        lambda labels: f"{{{','.join(labels)}}}",
        lambda labels: str(tuple(labels)) if labels else "[]",
        lambda labels: f"c({json.dumps(labels)[1:-1]})" if labels else "[]",
        lambda labels: labels[0] if len(labels) == 1 else json.dumps({"choices": labels}),
        lambda labels: str(dict(zip(TOPICS, marks(labels, 1.0, 0.0), strict=True))),
    ],
)
def test_a_list_written_in_a_cell_gives_its_labels(save, write):
    rows = [("text", "label"), *((text, write(labels)) for text, labels in LISTS), ("not labelled yet", "")]
    assert read(save(as_csv(rows))) == JOINED


@pytest.mark.parametrize(("yes", "no"), [(1, 0), (1.0, 0.0), (True, False)])
def test_indicator_lists_name_labels_by_position(save, tmp_path, yes, no):
    texts, vectors = [text for text, _ in LISTS], [marks(labels, yes, no) for _, labels in LISTS]
    records = [{"text": text, "labels": vector} for text, vector in zip(texts, vectors, strict=True)]
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    assert read(save(as_json_lines(records), "a.jsonl")) == read(tmp_path / "a.parquet") == BY_POSITION
    for cells in (vectors, map(np.array, vectors)):
        assert read(save(as_csv([("text", "labels"), *zip(texts, cells, strict=True)]))) == BY_POSITION


def test_indicators_split_by_a_separator_are_not_the_labels_0_and_1(save):
    rows = [(text, " ".join(map(str, marks(labels)))) for text, labels in LISTS]
    assert read(save(as_csv([("text", "label"), *rows])), label_separator=" ") == BY_POSITION


def test_lists_of_label_ids_are_not_indicators(save):
    records = [{"text": "some words", "labels": ids} for ids in ([0, 1], [1], [0, 2])]
    assert [labels for _, labels in read(save(as_json_lines(records), "a.jsonl"))] == ["0+1", "1", "0+2"]


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("TRUE", "FALSE"), ("yes", "no")])
def test_a_column_for_each_label(save, yes, no):
    path = save(as_csv([("id", "text", *TOPICS), *((at, a, *marks(b, yes, no)) for at, (a, b) in enumerate(LISTS))]))
    assert read(path) == read(path, label_column=TOPICS) == JOINED


def test_the_label_flag_repeats_and_is_remembered(tfidf, save):
    save(as_csv([("text", *TOPICS, "urgent"), *((a, *marks(b), len(a) % 2) for a, b in LISTS)]))
    flags = ["--label-column", "billing", "--label-column", "login"]
    assert tfidf("train", "data.csv", *flags, "-o", "m.npz", "--json").json["labels"] == ["billing", "login"]
    assert not tfidf("evaluate", "data.csv", "-m", "m.npz", "--json").json["unseen_labels"]


def test_several_columns_of_names_are_joined(save):
    path = save(as_csv([("text", "first", "second"), *((a, *[*b, ""][:2]) for a, b in LISTS[:-1])]))
    assert read(path, label_column=["first", "second"]) == JOINED[:-1]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[0, 5, "PERSON"]], "cannot be a label"),
        ([{"name": "billing"}], "cannot be a label"),
        ([0.7, 0.2, 0.1], "a probability for each class"),
    ],
)
def test_an_object_or_a_list_never_serves_as_a_label(save, labels, message):
    for content, name in (
        (as_json_lines([{"text": "some words", "label": labels}] * 3), "a.jsonl"),
        (as_csv([("text", "label"), *[("some words", labels)] * 3]), "a.csv"),
    ):
        with pytest.raises(DataError, match=message):
            read(save(content, name))


def test_an_indicator_list_of_another_length_is_refused(save):
    records = [{"text": "some words", "labels": [1, 0, 0]}] * 1500 + [{"text": "more words", "labels": [1, 0]}]
    with pytest.raises(DataError, match="another length"):
        read(save(as_json_lines(records), "a.jsonl"))


@pytest.mark.parametrize("odd", ["[0, 1]", "[0, -1, 1]", "NA"])
@pytest.mark.parametrize("usual", ["[1, 0, 0]", "(1, 0, 0)"])
def test_one_odd_row_does_not_make_0_and_1_the_classes(save, usual, odd):
    with pytest.raises(DataError, match="labels"):
        read(save(as_csv([("text", "labels"), *[("some words", usual)] * 9, ("more words", odd)])))


def test_one_odd_cell_among_indicator_columns_is_refused(save):
    with pytest.raises(DataError, match=r"there is also '\?'"):
        read(save(as_csv([("text", "a", "b"), *[("some words", 1, 0)] * 9, ("more", "?", 1)])), label_column=["a", "b"])


def test_null_among_lists_is_unlabelled_in_every_format_and_stage(tfidf, save):
    records = [{"text": text, "labels": labels} for text, labels in [("not labelled", None), *LISTS]]
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), "a.parquet")
    assert read("a.parquet") == read(save(as_json_lines(records), "a.jsonl")) == JOINED
    tfidf("fit-vectorizer", "a.jsonl", "-o", "v.npz")
    tfidf("transform", "a.jsonl", "--vectorizer", "v.npz", "-o", "f.npz")
    assert tfidf("train", "f.npz", "-o", "m.npz", "--json").json["rows"] == len(LISTS)
    assert tfidf("audit", "a.jsonl", "--json").json["unlabelled_rows"] == 1


@pytest.mark.parametrize("separator", ["#", "|", "+", "::", "/", " ", "~"])
def test_unsplit_lists_are_refused_with_advice_that_works(tfidf, save, separator):
    lists = [*LISTS[:-1], ("no code for the parcel", ["login", "shipping"])]
    save(as_csv([("text", "label"), *((text, separator.join(labels)) for text, labels in lists)]))
    assert f"--label-separator '{separator}'" in tfidf("train", "data.csv", "-o", "m.npz", status=2).err
    assert tfidf("train", "data.csv", "--label-separator", separator, "-o", "m.npz", "--json").json["labels"] == TOPICS


def classes_of(labels, **settings):
    return tfidf_cli.train(texts=["some words"] * len(labels), labels=labels, C=1, **settings).classes


@pytest.mark.parametrize(
    "labels",
    [["C", "C#", "C++"], ["78.1", "78.10"], ["01", "1", "NA"], ["1", "1.1", "1.2", "2", "2.1"], ["[gone]", "kept"]],
)
def test_labels_that_differ_stay_apart(labels):
    assert classes_of(labels * 3) == sorted(labels)


def test_spellings_merge_into_the_commonest():
    labels = ["Sports", "Sports", "sports", "Sports.", "Ｓｐｏｒｔｓ", "news", "news", "news"]
    assert classes_of(labels) == ["Sports", "news"]
    assert classes_of(labels, exact_labels=True) == sorted(set(labels))


def test_spellings_match_across_batches_stages_and_commands(tfidf, small_batches):
    texts, labels = topics(1200, signal=0.5)
    write_csv("train.csv", texts[:900], labels[:600] + [label.upper() for label in labels[600:900]])
    write_csv("test.csv", texts[900:], [f"{label}." for label in labels[900:]])
    tfidf("fit-vectorizer", "train.csv", "-o", "v.npz")
    tfidf("transform", "train.csv", "--vectorizer", "v.npz", "-o", "f.npz")
    for arguments in (["train", "f.npz"], ["tune", "train.csv"]):
        result = tfidf(*arguments, "--validation", "test.csv", "-o", "m.npz")
        assert "--exact-labels" in result.err
        assert "not seen" not in result.err
        assert tfidf_cli.load("m.npz").classes == ["c0", "c1", "c2"]
    assert tfidf("evaluate", "test.csv", "-m", "m.npz", "--json").json["accuracy"] > 0.9
    assert tfidf("evaluate", "test.csv", "-m", "m.npz", "--exact-labels", "--json").json["accuracy"] == 0
    assert len(tfidf("audit", "train.csv", "--json").json["classes"]) == 3
    assert len(tfidf("train", "f.npz", "--exact-labels", "-o", "m.npz", "--json").json["labels"]) == 6


@pytest.mark.parametrize("values", [[0.0, 1.0, 2.0], [True, False, True], [0.1, 4.0, 4.5]])
def test_every_format_gives_labels_that_match(tfidf, values):
    frame = pd.DataFrame([(text, values[TOPICS.index(label)]) for text, label in TICKETS], columns=["text", "label"])
    frame.to_csv("a.csv", index=False)
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.to_excel("a.xlsx", index=False)
    frame.astype({"label": "float32" if values[0] is not True else bool}).to_parquet("a.parquet")
    files = ["a.csv", "a.jsonl", "a.xlsx", "a.parquet"]
    for trained_on in files:
        model = tfidf_cli.train(trained_on, C=100)
        assert [tfidf_cli.evaluate(file, model=model)["accuracy"] for file in files] == [1] * 4


@pytest.mark.parametrize("label_of", [lambda at: f"T-{at}", lambda at: at // 2 / 7 + 0.01])
def test_ids_and_scores_are_refused_unless_named(tfidf, save, label_of):
    save(as_csv([("text", "target"), *((text, label_of(at)) for at, (text, _) in enumerate(TICKETS))]))
    tfidf("fit-vectorizer", "data.csv", "-o", "v.npz")
    tfidf("transform", "data.csv", "--vectorizer", "v.npz", "-o", "f.npz")
    for arguments in (["train", "data.csv"], ["tune", "data.csv"], ["train", "f.npz"]):
        assert "--label-column" in tfidf(*arguments, "-o", "m.npz", status=2).err
    assert "Each becomes a class" in tfidf("train", "data.csv", "--label-column", "target", "-o", "m.npz").err


def test_a_rare_class_that_is_missed_is_named_with_a_flag_that_helps(tfidf):
    texts, labels = topics(3000, classes=2, signal=0.06)
    rows = [row for at, row in enumerate(zip(texts, labels, strict=True)) if row[1] == "c0" or at % 20 == 0]
    write_csv("data.csv", *zip(*rows, strict=True))
    plain = tfidf("train", "data.csv", "-o", "m.npz", "--json")
    assert "rare classes 'c1'. --class-weight balanced" in plain.err
    balanced = tfidf("train", "data.csv", "--class-weight", "balanced", "-o", "m.npz", "--json")
    before, after = (result.json["held_out"]["classes"]["c1"]["recall"] for result in (plain, balanced))
    assert after > before + 0.2
