import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from helpers import COMMAND, as_json_lines, news, posix_only, process, read_csv, transactions, write_csv

import tfidf_cli


def test_one_record_for_each_line(model):
    lines = "oil prices\n\nlate\x85goal\u2028in the\fcup final\r\ntext,label\nspace telescope"
    done = process("predict", "-", "--model", model, input=lines.encode())
    labels = done.stdout.decode().split("\n")
    assert (len(labels), labels[0], labels[2], labels[4]) == (6, "Business", "Sports", "Sci/Tech")
    assert b"2 rows with no known term" in done.stderr
    assert process("predict", "-", "--model", model, input=b"").stdout == b""


@posix_only
def test_a_pipe_is_answered_as_lines_arrive(model):
    with subprocess.Popen(
        [*COMMAND, "predict", "-", "--model", model], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        for line, label in ((b"oil prices\n", b"Business\n"), (b"cup final\n", b"Sports\n")):
            child.stdin.write(line)
            child.stdin.flush()
            assert child.stdout.readline() == label


@posix_only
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


def test_a_cell_too_long_for_a_sheet_is_not_cut(tfidf, model):
    tfidf("predict", "--text", "oil " * 9000, "--keep", "text", "--model", model, "-o", "out.xlsx", status=2)
    assert not os.listdir()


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


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text\n1,oil prices\n,\n3,cup final\n"),
        ("a.csv", "id,text\n1,oil prices\nid,text\n3,cup final\n"),
        ("a.txt", "__label__a oil prices\n\n__label__b cup final\n"),
        ("a.xlsx", None),
    ],
)
def test_an_empty_row_gets_an_answer(tfidf, model, name, content):
    if content:
        Path(name).write_text(content)
    else:
        pd.DataFrame({"id": [1, None, 3], "text": ["oil prices", None, "cup final"]}).to_excel(name, index=False)
    assert tfidf("predict", name, "-m", model).out.splitlines()[::2] == ["Business", "Sports"]


def test_a_short_first_row_is_not_taken_for_a_title(tfidf, model):
    Path("a.csv").write_text(
        "oil prices\nhi,there\n" + "".join(f"a longer text about the cup final,k{n % 2}\n" for n in range(9))
    )
    assert "row 1 is shorter" in tfidf("predict", "a.csv", "-m", model, status=2).err


GOOD_LINES = [b'{"id": 1, "text": "oil prices"}\n', b'{"id": 2, "text": "cup final"}\n']
BAD_LINES = [
    b'{"id": 3, "text": "cut sh\n',
    b"oil prices\n",
    b"42\n",
    b"{}\n",
    b'{"id": 5}\n',
    b"[INFO] starting\n",
    b'{"text": "oil", "tags": [\n',
    b'{"text": "\xff"}\n',
    b'{"id": 4, "body": "x"}\n',
]
PIPE = ["predict", "-", "--input-format", "jsonl"]


@posix_only
def test_a_malformed_line_gets_an_error_record_and_the_pipe_goes_on(model):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *PIPE, "--json", "-m", model], **pipes) as child:
        for number, line in enumerate([GOOD_LINES[0], *BAD_LINES, GOOD_LINES[1]], 1):
            child.stdin.write(line)
            child.stdin.flush()
            record = json.loads(child.stdout.readline())
            assert f"line {number}:" in record["error"] if line in BAD_LINES else "error" not in record
        assert (record["id"], record["predicted"]) == ("2", "Sports")
        assert b"9 lines could not be read" in child.communicate()[1]
    assert child.returncode == 2


@pytest.mark.parametrize("bad", BAD_LINES)
def test_rows_stay_aligned_in_every_format_even_if_the_first_is_malformed(model, tmp_path, bad):
    lines = b"".join([bad, GOOD_LINES[0], bad, GOOD_LINES[1]])
    assert process(*PIPE, "-m", model, input=lines).stdout.splitlines() == [b"", b"Business", b"", b"Sports"]
    assert process(*PIPE, "-m", model, "-o", tmp_path / "out.csv", input=lines).returncode == 2
    assert [row["predicted"] for row in read_csv(tmp_path / "out.csv")] == ["", "Business", "", "Sports"]
    alone = process(*PIPE, "-m", model, "--text-column", "text", "--json", input=BAD_LINES[0])
    assert list(json.loads(alone.stdout)) == ["error"]


def test_a_cell_that_a_block_refuses_is_an_error_of_its_line_alone(tmp_path):
    blocks = [{"column": "memo"}, {"kind": "number", "column": "amount"}]
    tfidf_cli.train(transactions(300), blocks=blocks).save(tmp_path / "m.npz")
    lines = as_json_lines({"memo": "payment", "amount": amount} for amount in (2500, "lots", -1500)).encode()
    done = process(*PIPE, "-m", tmp_path / "m.npz", input=lines)
    assert (done.stdout.splitlines(), done.returncode) == ([b"salary", b"", b"rent"], 2)
    assert b"error" in process(*PIPE, "-m", tmp_path / "m.npz", "--json", input=b"oops\n").stdout


def test_a_malformed_line_in_a_file_still_stops_the_command(tfidf, model, save):
    data = save(b"".join([*GOOD_LINES, BAD_LINES[0]]), "a.jsonl")
    assert "line 3" in tfidf("predict", data, "-m", model, "-o", "out.csv", status=2).err
    assert not Path("out.csv").exists()
