import bz2
import csv
import gzip
import json
import lzma
import os
import random
from pathlib import Path

import datasets
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import ROOT, TEST, TRAIN, as_csv, news, posix_only, process, read, write_csv

from tfidf_cli.data.request import ReadRequest
from tfidf_cli.errors import DataError
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.inputs import read_all

TEXTS = ["a good film, truly", "a bad café", 'he said "no" twice', "one more good one"]


LABELS = ["pos", "neg", "neg", "pos"]


ROWS = list(zip(TEXTS, LABELS, strict=True))


def table(rows=ROWS, header=("text", "label"), **dialect):
    return as_csv([header, *rows] if header else rows, **dialect)


RECORDS = [{"text": text, "label": label} for text, label in ROWS]


SAME_ROWS = {
    "clean.csv": table(),
    "bom.csv": "\ufeff" + table(),
    "crlf.csv": table(lineterminator="\r\n"),
    "cr.csv": table(lineterminator="\r"),
    "semicolons.csv": table(delimiter=";"),
    "bars.txt": table(delimiter="|"),
    "all_quoted.csv": table(quoting=csv.QUOTE_ALL),
    "no_last_newline.csv": table().rstrip(),
    "title.csv": "Export of reviews\n\n" + table(),
    "padded_title.csv": "Reviews,\n,\n" + table(),
    "title_with_commas.csv": "Reviews, March, all shops\n" + table(),
    "excel_hint.csv": "sep=;\n" + table(delimiter=";"),
    "empty_rows.csv": table().replace("neg\n", "neg\n\n,\n  \n") + "\n\n",
    "header_case.csv": table(header=("Text", " label ")),
    "other_names.csv": table(header=("Review Text", "Sentiment")),
    "unknown_names.csv": table(header=("v1", "v2")),
    "headerless.csv": table(header=None),
    "label_first": table([row[::-1] for row in ROWS], header=None, delimiter="\t"),
    "bare_quotes.tsv": "".join(f"{text}\t{label}\n" for text, label in ROWS),
    "pandas_index.csv": table([(at, *row) for at, row in enumerate(ROWS)], ("", "text", "label")),
    "trailing_commas.csv": table().replace("\n", ",,\n"),
    "joined_files.csv": table(ROWS[:2]) + table(ROWS[2:]),
    "spaced_labels.csv": table([(text, f" {label} ") for text, label in ROWS]),
    "space_after_comma.csv": "text, label\n"
    + "".join(f'"{a.replace(chr(34), chr(34) * 2)}", "{b}"\n' for a, b in ROWS),
    "question_as_header.csv": table(header=("What did the customer say?", "Type")),
    "columns.json": json.dumps({"text": TEXTS, "label": LABELS}),
    "pandas.json": json.dumps({"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}, indent=1),
    "nested.jsonl": "\n".join(json.dumps({"data": {"body": text}, "label": label}) for text, label in ROWS),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS, indent=2),
    "lines_misnamed.json": "\r\n".join(map(json.dumps, RECORDS)),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
    "fasttext_last": "".join(f"{text}\t__label__{label}\r\n" for text, label in ROWS),
    "data.csv.gz": gzip.compress(table(ROWS[:2]).encode()) + gzip.compress(table(ROWS[2:], None).encode()),
    "data.csv.bz2": bz2.compress(table().encode()),
    "data.csv.xz": lzma.compress(table().encode()),
    "data.csv.zst": pa.compress(table().encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_a_file_as_saved_gives_the_clean_rows(save, name):
    assert read(save(SAME_ROWS[name], name)) == ROWS


@pytest.mark.parametrize("seed", range(120))
def test_random_tables_read_back_cell_for_cell(save, small_batches, seed):
    choose = random.Random(seed)
    delimiter, newline, quoted = choose.choice(",;\t|"), choose.choice(["\n", "\r\n"]), seed % 4 > 0
    pieces = ["word", "é", "字", " ", " ", '"', "'", "\\", "\u2028", "\x85", ",", ";", "|"]
    pieces += ["\n", "\r\n", "\t"] if quoted else []
    rows = [
        ("".join(choose.choices(pieces, k=choose.randint(0, 40))), choose.choice(["NA", "None", "01", "1"]))
        for _ in range(choose.choice([5, 800]))
    ]
    if quoted:
        quoting = choose.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        content = table(rows, delimiter=delimiter, lineterminator=newline, quoting=quoting)
    else:
        rows[-1] = ('"bare" quote', "1")
        content = "".join(f"{text}\t{label}{newline}" for text, label in [("text", "label"), *rows])
    assert read(save(content, "data")) == rows


def test_typed_formats(tmp_path):
    columns = pa.table({"text": TEXTS, "label": pa.array(LABELS).dictionary_encode(), "extra": [{"a": 1}] * 4})
    pyarrow.parquet.write_table(columns, tmp_path / "data.parquet")
    with pa.ipc.new_file(tmp_path / "data.arrow", columns.schema) as file:
        file.write(columns)
    workbook = openpyxl.Workbook()
    for row in [("Reviews",), (), ("Text", "Label"), *ROWS]:
        workbook.active.append(row)
    workbook.save(tmp_path / "data.xlsx")
    assert [read(tmp_path / f"data.{kind}") for kind in ("parquet", "arrow", "xlsx")] == [ROWS] * 3


def test_a_parquet_file_with_broken_text_is_refused(tfidf):
    texts = pa.array([b"fine words"] * 5000 + [b"cut off \xf7"]).view(pa.string())
    pa.parquet.write_table(pa.table({"text": texts, "label": ["a", "b", "c"] * 1667}), "t.parquet")
    assert "Invalid UTF8" in tfidf("train", "t.parquet", "-o", "m.npz", status=2).err


def test_a_hub_data_set_with_broken_text_is_refused(tfidf, monkeypatch):
    texts = pa.array([b"fine words"] * 5000 + [b"cut off \xf7"]).view(pa.string())
    broken = datasets.Dataset(pa.table({"text": texts, "label": ["a", "b", "c"] * 1667}))
    monkeypatch.setattr(datasets, "load_dataset", lambda *names, split, revision: broken)
    assert "Invalid UTF8" in tfidf("train", "hf:owner/name:train", "-o", "m.npz", status=2).err


def test_lists_of_labels(save, tmp_path):
    expected = [("first text", "a+b"), ("second text", "b")]
    pyarrow.parquet.write_table(
        pa.table({"text": ["first text", "second text"], "tags": [["a", "b"], ["b"]]}), tmp_path / "a"
    )
    assert read(tmp_path / "a") == expected
    assert (
        read(save('{"text": "first text", "labels": ["a", "b"]}\n{"text": "second text", "labels": "b"}', "b"))
        == expected
    )
    assert read(save("__label__a __label__b first text\n__label__b second text", "c")) == expected
    assert read(save("text,label\nfirst text,a; b;a\nsecond text,b"), label_separator=";") == expected


def test_an_accent_is_one_label_however_it_is_encoded(tfidf, save):
    data = save(table([("strong coffee", "caf\u00e9"), ("more coffee", "cafe\u0301"), ("green tea", "tea")]))
    assert tfidf("train", data, "-o", "m.npz", "--json").json["labels"] == ["caf\u00e9", "tea"]


def test_numbers_as_labels_keep_their_spelling(save):
    rows = read(
        save('{"text": "x y", "label": 78.1}\n{"text": "x y", "label": 78.10}\n{"text": "z", "label": true}', "a.jsonl")
    )
    assert [label for _, label in rows] == ["78.1", "78.10", "true"]


def labelled_dataset(texts, labels, names):
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=names))
    return datasets.Dataset.from_dict({"text": texts, "label": labels}, features)


def test_hugging_face_class_names_and_unlabelled_rows(tmp_path):
    dataset = labelled_dataset([*TEXTS, "unlabelled"], [1, 0, 0, 1, -1], ["neg", "pos"])
    dataset.save_to_disk(tmp_path / "saved")
    dataset.to_parquet(tmp_path / "data.parquet")
    assert read(tmp_path / "saved") == read(tmp_path / "data.parquet") == ROWS


def test_the_shipped_configs_read_a_repository_laid_out_like_the_hubs(tmp_path):
    names = ["World", "Sports", "Business", "Sci/Tech"]
    for split, path in (("train", TRAIN), ("test", TEST)):
        texts, labels = news(path)
        file = tmp_path / "fancyzhx" / "ag_news" / "data" / f"{split}-00000-of-00001.parquet"
        labelled_dataset(texts, list(map(names.index, labels)), names).to_parquet(file)
    environment = os.environ | {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    done = process("run", *sorted(ROOT.glob("configs/*.yaml")), "--json", cwd=tmp_path, env=environment)
    assert done.returncode == 1, done.stderr
    assert b"the rows differ" in done.stderr
    for report in json.loads(done.stdout):
        assert (report["train_rows"], report["test_rows"], set(report["classes"])) == (240, 60, set(names))


def test_a_folder_for_each_class(save, tmp_path):
    for at, (text, label) in enumerate(ROWS):
        save(text, f"mail/{label}/{at}.txt")
    save("not a document", "mail/pos/.DS_Store")
    save("not a document", "mail/README")
    assert sorted(read(tmp_path / "mail")) == sorted(ROWS)


def test_a_folder_that_holds_both_splits_is_refused(save, tmp_path):
    for name in ("files/train.csv", "files/test.csv", "tree/train/pos/1.txt", "tree/test/pos/1.txt"):
        save(table(), name)
    for folder in ("files", "tree"):
        with pytest.raises(DataError, match="several splits"):
            read(tmp_path / folder)


def test_several_files_equal_their_concatenation(tfidf, save):
    texts, labels = news()
    write_csv("a.csv", texts[:100], labels[:100])
    save(
        "\n".join(json.dumps({"label": b, "text": a}) for a, b in zip(texts[100:], labels[100:], strict=True)),
        "b.jsonl",
    )
    tfidf("train", "a.csv", "b.jsonl", "-o", "parts.npz")
    tfidf("train", TRAIN, "-o", "whole.npz")
    assert process("train", "-", "-o", "piped.npz", input=gzip.compress(TRAIN.read_bytes())).returncode == 0
    assert Path("parts.npz").read_bytes() == Path("whole.npz").read_bytes() == Path("piped.npz").read_bytes()


def test_class_title_and_description_without_a_header(save):
    content = '"3","Oil is up","Prices rose again today"\n"4","New chip","It runs much faster"\n"3","A fall","Bad"\n'
    assert read(save(content))[:2] == [
        ("Oil is up Prices rose again today", "3"),
        ("New chip It runs much faster", "4"),
    ]


def test_stray_quotes_late_in_a_tsv_merge_no_rows(save, small_batches):
    rows = [(f"plain text number {at}", "ab"[at % 2]) for at in range(3000)]
    for late in ([('"unclosed', "a"), ("next", "b")], [('"opens', "a"), ("between", "b"), ('closes"', "a")]):
        assert read(save("".join(f"{text}\t{label}\n" for text, label in rows + late), "data.tsv")) == rows + late


def test_stray_quotes_late_in_a_pipe_are_refused():
    rows = "plain text\ta\nmore text\tb\n" * 20_000 + '"opens\ta\nbetween\tb\ncloses"\ta\n'
    done = process("train", "-", "-o", os.devnull, input=rows.encode())
    assert (done.returncode, b"line 40,001" in done.stderr, b"--quoting" in done.stderr) == (2, True, True)


def test_a_huge_cell_is_read_whole(save):
    rows = [("word, " * 500_000, "pos"), *ROWS]
    assert read(save(table(rows))) == rows


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_unless_named(save, encoding):
    path = save(table().encode(encoding))
    with pytest.raises(DataError, match=r"data.csv, line \d: .*--encoding"):
        read(path)
    assert read(path, encoding=encoding) == ROWS


MANY = "text,label\n" + "some plain words,a\nother plain words,b\n" * 10_000


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (table() + '"unclosed,pos\nmore text,neg\n', "a.csv", "a.csv, line 6: a quote is not closed"),
        (MANY + '"unclosed,a\nnext,b\n"closed",a\n', "a.csv", "line 20,002: a quote is not closed"),
        (table() + "too,many,cells\n", "a.csv", "a.csv, line 6: the row has 3 cells"),
        (MANY + "too,many,cells\n", "a.csv", "line 20,002: the row has 3 cells"),
        (table() + "too few\n", "a.csv", "line 6: the row has 1 cell "),
        (MANY.encode() + b"caf\xe9,a\n", "a.csv", "line 20,002: byte 0xe9 is not UTF-8"),
        ('{"text": "a", "label": "b"}\n{"text": \n', "a.jsonl", "line 2: this is not valid JSON"),
        ('text,label\n"a b","x"\n"c d","y"\n"a "bad" one","y"\n"e f","x"\n', "a.csv", "line 4: text follows the quote"),
        ("good film, really;pos\nbad film, really;neg\n", "a.csv", "--delimiter"),
        ("Feedback,label,comment\n" + "".join(f"words {n},{n % 2},\n" for n in range(9)), "a.csv", "--text-column"),
        ("Feedback\n" + "a rather long sentence that somebody wrote\n" * 3, "a.csv", "--header or --no-header"),
        ("[" * 100_000, "a.json", "nested too deeply"),
        (gzip.compress(MANY.encode())[:-30], "a.csv.gz", "cut short"),
        ("not parquet", "a.parquet", "cannot be read as Parquet"),
        ("not a workbook", "a.xlsx", "cannot be read as a workbook"),
        ("", "a.csv", "no rows"),
        ("text,label\n", "a.csv", "no rows"),
        ("text,label\nsome words,a\nmore words,a\n", "a.csv", "only one class"),
        ("just lines\nof text\n", "a.txt", "there are no labels"),
        ("q1,q2,label\none two,three four,a\nfive six,so on,b\n", "a.csv", "--text-column"),
        ("text,x,y\n" + "one two,a,c\nthree four,b,d\n" * 2, "a.csv", "Its columns are 1 'text'"),
        (
            "text;label\n" + "".join(f"some words;{x}\n" for x in (*"abc", "a,b", "a,c", "b,c")),
            "a.csv",
            "--label-separator",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_with_its_cause_and_leaves_nothing(tfidf, save, content, name, message):
    assert message in tfidf("train", save(content, name), "-o", "model.npz", status=2).err
    assert os.listdir() == [name]


@posix_only
def test_an_endless_line_is_refused_under_a_memory_cap(tmp_path):
    resource = pytest.importorskip("resource")
    path = tmp_path / "bomb.csv.gz"
    path.write_bytes(gzip.compress(b'text,label\n"') + gzip.compress(b"a" * 10_000_000) * 500)
    done = process(
        "train", path, "-o", tmp_path / "m", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (10**9,) * 2)
    )
    assert (done.returncode, b"limit of 64 MB" in done.stderr) == (2, True)


def test_notes_say_what_was_chosen_and_left_out(tfidf, save):
    rows = [("", "spam", ""), ("no label here", "", ""), ("some text", "Spam", "spilt"), *((*row, "") for row in ROWS)]
    result = tfidf("train", save(table(rows, ("message", "category", ""))), "-o", "m.npz", "--json")
    assert (result.json["rows"], result.json["labels"]) == (6, ["Spam", "neg", "pos"])
    for note in ("text from 'message'", "1 row with empty text", "1 row with an empty label", "1 row spill", "merged"):
        assert note in result.err


def test_rows_of_empty_cells_are_skipped_and_counted(tfidf, save):
    result = tfidf("train", save(table([*ROWS, ("", ""), ("", "")])), "-o", "m.npz", "--json")
    assert result.json["rows"] == len(ROWS)
    assert "skipped 2 rows" in result.err


def test_flags_override_every_guess(save):
    path = save('text:label\n"a":b\n', "odd.jsonl")
    settings = {"input_format": "csv", "delimiter": ":", "quoting": "none", "header": False}
    assert read(path, **settings, text_column=2, label_column=1) == [("label", "text"), ("b", '"a"')]


PUBLISHED = Path(os.environ.get("CORPORA", ROOT.parent / "shared" / "data"), "as-published")


@pytest.mark.skipif(not PUBLISHED.exists(), reason="the real corpora are not part of the project")
@pytest.mark.parametrize(
    ("name", "settings", "rows", "labels"),
    [
        ("ag_news_test.csv", {}, 7600, 4),
        ("banking77_train.csv", {}, 10_003, 77),
        ("SMSSpamCollection", {}, 5574, 2),
        ("spam.csv", {"encoding": "cp1252"}, 5572, 2),
        ("ili_dev.txt", {}, 10_329, 5),
        ("goemotions_test.tsv", {"text_column": 1, "label_column": 2, "label_separator": ","}, 5427, 28),
        ("cooking.stackexchange.txt", {}, 15_404, 736),
        ("wisesight_test.jsonl", {}, 2671, 4),
    ],
)
def test_real_files_as_published(name, settings, rows, labels):
    batch = read_all(Workers(), [str(PUBLISHED / name)], ReadRequest(Config.of(**settings).data))
    assert (len(batch.content), len(batch.labels.counts())) == (rows, labels)
