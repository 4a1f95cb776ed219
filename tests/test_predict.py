import os
import pty
import subprocess
from pathlib import Path

import openpyxl
import pytest
from conftest import COMMAND, TRAIN, news, process, read_csv, write_csv

import tfidf_cli


def test_one_record_for_each_line(model):
    lines = "oil prices\n\nlate\x85goal\u2028in the\fcup final\r\ntext,label\nspace telescope"
    done = process("predict", "-", "--model", model, input=lines.encode())
    labels = done.stdout.decode().split("\n")
    assert (len(labels), labels[0], labels[2], labels[4]) == (6, "Business", "Sports", "Sci/Tech")
    assert b"2 rows with no known term" in done.stderr
    assert process("predict", "-", "--model", model, input=b"").stdout == b""


def test_a_pipe_is_answered_as_lines_arrive(model):
    with subprocess.Popen(
        [*COMMAND, "predict", "-", "--model", model], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        for line, label in ((b"oil prices\n", b"Business\n"), (b"cup final\n", b"Sports\n")):
            child.stdin.write(line)
            child.stdin.flush()
            assert child.stdout.readline() == label


def test_a_closed_pipe_ends_quietly(model, tmp_path):
    (tmp_path / "lines.txt").write_text("oil prices\n" * 500_000)
    for command in (["predict", tmp_path / "lines.txt", "--model", model], ["inspect", model, "--terms"]):
        with subprocess.Popen([*COMMAND, *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            child.stdout.close()
            assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_formats_agree_and_keep_columns(tfidf, model):
    texts = ["oil prices", "", 'the "cup"\rfinal,\nagain']
    write_csv("new.csv", texts, [""] * 3, id=["001", "002", "003"], probability=["x", "y", "z"])
    common = ["predict", "new.csv", "--model", model, "--keep", "text", "--keep", "probability", "--top-k", 2]
    records = tfidf(*common, "--format", "jsonl").records
    assert [(each["id"], each["text"], each["input_probability"]) for each in records] == list(
        zip(["001", "002", "003"], texts, "xyz", strict=True)
    )
    assert [each["no_known_terms"] for each in records] == [False, True, False]
    assert records[0]["top"][0] == {"label": "Business", "probability": records[0]["probability"]}
    for name, delimiter in (("out.csv", ","), ("out.tsv", "\t")):
        tfidf(*common, "-o", name)
        rows = [
            (row["text"], row["predicted"], float(row["probability"])) for row in read_csv(name, delimiter=delimiter)
        ]
        assert rows == [(each["text"], each["predicted"], each["probability"]) for each in records]


def test_a_table_without_rows_gives_a_header(tfidf, model):
    assert tfidf("predict", write_csv("none.csv", [], []), "--model", model, "--format", "csv").out.startswith(
        "predicted,"
    )


@pytest.mark.parametrize(
    ("name", "lines", "texts"),
    [
        ("a.txt", ["great movie", "Question, is it good", "Yes, great"], None),
        ("a.txt", [f"Hello {n}, the movie was great" for n in range(30)], None),
        ("a.tsv", ["ID-17\tgreat movie", "ID-18\tawful film"], ["great movie", "awful film"]),
        ("a.csv", ["hated it,neg"], ["hated it"]),
        ("a.csv", ["text", "one, with a comma", "", '"two"'], ["one, with a comma", "", "two"]),
    ],
)
def test_no_row_is_lost_or_cut(tfidf, model, name, lines, texts):
    Path(name).write_text("\n".join(lines) + "\n")
    expected = tfidf("predict", *(f"--text={text}" for text in texts or lines), "--model", model, "--json").records
    assert tfidf("predict", name, "--model", model, "--json").records == expected


def test_columns_given_by_position_or_guessed_are_found_again(tfidf):
    texts, labels = news()
    Path("four.tsv").write_text("".join(f"{n}\t{texts[-n]}\t{texts[n]}\t{labels[n]}\n" for n in range(240)))
    tfidf("train", "four.tsv", "--text-column", 3, "--label-column", 4, "-C", 10, "-o", "m.npz")
    assert tfidf("evaluate", "four.tsv", "--model", "m.npz", "--json").json["accuracy"] == 1
    Path("t.csv").write_text(TRAIN.read_text().replace("text,label", "Feedback,Desk", 1))
    tfidf("train", "t.csv", "-o", "m.npz")
    Path("new.csv").write_text("Feedback\nOil prices climb as the producers cut supply\n")
    assert tfidf("predict", "new.csv", "--model", "m.npz").out == "Business\n"


def test_columns_named_in_training_are_found_again(tfidf):
    texts, labels = news()
    write_csv("train.csv", ["filler words"] * 240, ["x"] * 240, story=texts, desk=labels)
    tfidf("train", "train.csv", "--text-column", "story", "--label-column", "desk", "-o", "m.npz")
    assert tfidf("evaluate", "train.csv", "--model", "m.npz", "--json").json["accuracy"] > 0.95


def test_a_guessed_label_column_does_not_outrank_a_usual_one_later(tfidf):
    texts, labels = news()
    Path("train.csv").write_text(TRAIN.read_text().replace("text,label", "text,desk", 1))
    tfidf("train", "train.csv", "-o", "m.npz")
    write_csv("test.csv", texts, labels, desk=["night"] * 240)
    assert tfidf("evaluate", "test.csv", "--model", "m.npz", "--json").json["accuracy"] > 0.95


def test_users_text_stays_text_in_a_spreadsheet(tfidf, model):
    texts = ["=1+1", "@SUM(A1)", "-1", "café", "http://example.com", "{=1+1}"]
    write_csv("new.csv", texts, [""] * 6, id=["000149"] * 6)
    common = ["predict", "new.csv", "--model", model, "--keep", "text", "--probability-of", "World"]
    for output in (["out.xlsx"], ["out.csv"], ["raw.csv", "--verbatim"]):
        tfidf(*common, "-o", *output)
    header, *rows = openpyxl.load_workbook("out.xlsx").active.rows
    assert [(row[0].value, row[1].value, row[1].data_type) for row in rows] == [("000149", text, "s") for text in texts]
    assert (header[4].value, rows[0][4].data_type) == ("probability_of_World", "n")
    assert [row["text"] for row in read_csv("out.csv")] == ["'=1+1", "'@SUM(A1)", *texts[2:]]
    assert [row["text"] for row in read_csv("raw.csv")] == texts


def test_a_cell_too_long_for_a_sheet_is_not_cut(tfidf, model):
    tfidf("predict", "--text", "oil " * 9000, "--keep", "text", "--model", model, "-o", "out.xlsx", status=2)
    assert not os.listdir()


def test_users_text_stays_text_in_a_terminal(tfidf):
    labels = ["[bold]a\nb", "\x1b[31mred"]
    tfidf("train", write_csv("t.csv", ["one thing", "two more"], labels), "-o", "m.npz")
    table = tfidf("evaluate", "t.csv", "--model", "m.npz").out
    assert ("[bold]a" in table, r"\x1b[31mred" in table, "\x1b" in table) == (True, True, False)
    terminal, child_end = pty.openpty()
    subprocess.run([*COMMAND, "predict", "t.csv", "--model", "m.npz"], stdout=child_end, check=True)
    assert os.read(terminal, 1000).split() == [rb"[bold]a\nb", rb"\x1b[31mred"]


def test_an_unseen_label_is_an_error_and_is_listed(tfidf, model):
    result = tfidf("evaluate", write_csv("t.csv", ["oil prices"] * 2, ["Business", "Oil"]), "--model", model, "--json")
    assert (result.json["accuracy"], result.json["unseen_labels"], "'Oil'" in result.err) == (0.5, {"Oil": 1}, True)
    assert result.json["confusion"]["Oil"]["Business"] == 1


def test_multi_label_answers_are_lists(tfidf):
    texts, labels = news()
    write_csv("t.csv", texts, [f"{label}|news" for label in labels])
    tfidf("train", "t.csv", "--label-separator", "|", "-o", "m.npz")
    common = ["predict", "--model", "m.npz", "--text", "late goal wins the cup final"]
    assert (tfidf(*common, "--json").records[0]["predicted"], tfidf(*common).out) == (
        ["Sports", "news"],
        "Sports|news\n",
    )
    assert "precision_at_1" in tfidf("evaluate", "t.csv", "--model", "m.npz").out


def test_row_weights_equal_repeated_rows(tfidf):
    texts, labels = news()
    tfidf("fit-vectorizer", TRAIN, "-o", "v.npz")
    write_csv("w.csv", texts, labels, w=[2] * 100 + [1] * 100 + [0] * 40)
    weighted = tfidf_cli.train("w.csv", weight_column="w", vectorizer="v.npz")
    repeated = tfidf_cli.train(texts=texts[:200] + texts[:100], labels=labels[:200] + labels[:100], vectorizer="v.npz")
    assert weighted.predict_proba(texts) == pytest.approx(repeated.predict_proba(texts), abs=1e-3)
