import functools
import http.server
import io
import os
import shutil
import tarfile
import threading
import zipfile
from pathlib import Path

import datasets
import fsspec
import pandas as pd
import pytest
from helpers import TICKETS, TOPICS, as_csv, as_json_lines, read

import tfidf_cli
from tfidf_cli.errors import DataError, FileError

FRAME = pd.DataFrame(TICKETS, columns=["text", "label"])
CSV = as_csv([("text", "label"), *TICKETS])
HALVES = [FRAME[:4], FRAME[4:]]
DOCUMENTS = {f"{label}/ticket {at}.txt": text for at, (text, label) in enumerate(TICKETS)}

LAYOUTS = {
    "documents": DOCUMENTS | {"billing/.DS_Store": "x", "README": "about"},
    "one file": {"_tickets.csv": CSV, "README.md": "about"},
    "spark": {f"part-0000{at}.json": as_json_lines(half.to_dict("records")) for at, half in enumerate(HALVES)}
    | {"_SUCCESS": "", ".part-00000.json.crc": "x", "_temporary/part-9.json": '{"text": "x", "label": "y"}'},
    "hive": {f"year=2026/label={a}/part-0.parquet": rows[["text"]].to_parquet() for a, rows in FRAME.groupby("label")},
    "hive, with the column in the files too": {
        f"label={a}/0.parquet": b.to_parquet() for a, b in FRAME.groupby("label")
    },
    "hub": {f"data/train-0000{at}.parquet": half.to_parquet() for at, half in enumerate(HALVES)} | {"README.md": "x"},
}


@pytest.fixture
def folder(save, tmp_path):
    def write(files):
        for name, content in files.items():
            save(content, f"tickets/{name}")
        return tmp_path / "tickets"

    return write


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def web(tmp_path):
    """The address of a server for the test's folder. It cannot send ranges."""
    handler = functools.partial(QuietHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_folder_reads_the_same_wherever_it_is(folder, web, tmp_path, layout):
    path = folder(LAYOUTS[layout])
    rows = read(path)
    assert sorted(rows) == sorted(TICKETS)
    in_memory = f"memory://{tmp_path.name}"
    fsspec.filesystem("memory").put(str(path), in_memory, recursive=True)
    zipped = shutil.make_archive(tmp_path / "flat", "zip", path)
    wrapped = shutil.make_archive(tmp_path / "wrapped", "gztar", tmp_path, "tickets")
    urls = [path.as_uri(), in_memory, f"{web}/tickets/", f"{web}/flat.zip", f"zip://{zipped}", f"zip://::{zipped}"]
    for place in (zipped, wrapped, *urls):
        assert read(place) == rows, place


def test_files_patterns_and_artifacts_on_the_web(tfidf, folder, web):
    path = folder(LAYOUTS["hub"] | {"a.csv": CSV})
    FRAME.to_excel(path / "a.xlsx", index=False)
    for name in ("a.csv?version=2", "a.xlsx", "data/train-*.parquet"):
        assert read(f"{web}/tickets/{name}") == TICKETS
    assert read(path / "data" / "*.parquet") == TICKETS
    tfidf("train", path / "a.csv", "-o", "m.npz")
    assert tfidf("predict", "-m", f"{web}/m.npz", "--text", "my parcel").out == "shipping\n"
    assert "End that of a folder with /" in tfidf("train", f"{web}/tickets", "-o", "m.npz", status=2).err
    with pytest.raises(FileError, match="cannot be reached"):
        read(f"{web}/absent.csv")


def test_outputs_go_through_fsspec(tfidf, save, tmp_path):
    save(CSV)
    url = f"memory://{tmp_path.name}"
    tfidf("train", "data.csv", "-o", f"{url}/m.npz")
    tfidf("predict", "data.csv", "-m", f"{url}/m.npz", "-o", f"{url}/out.csv")
    with fsspec.open(f"{url}/out.csv") as written:
        assert len(pd.read_csv(written)) == len(TICKETS)
    assert "not a tfidf artifact" in tfidf("train", "data.csv", "-o", f"{url}/out.csv", status=2).err
    assert "nosuch" in tfidf("train", "data.csv", "-o", "nosuch://bucket/m.npz", status=2).err
    tfidf("train", "data.csv", "-o", (tmp_path / "a model.npz").as_uri())
    assert sorted(os.listdir()) == ["a model.npz", "data.csv"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"part-0.csv": CSV, "_delta_log/0.json": "{}"}, "Delta Lake"),
        ({"a.csv": CSV, ".hoodie/hoodie.properties": ""}, "Hudi"),
        ({"a.csv": CSV, "more/b.csv": CSV}, "holds both a.csv and more/b.csv"),
        ({"a.csv": CSV} | DOCUMENTS, "holds both a.csv and billing/"),
        ({"billing/a.csv": CSV} | DOCUMENTS, "holds both"),
    ],
)
def test_a_folder_whose_rows_would_be_wrong_is_refused(folder, files, message):
    with pytest.raises(DataError, match=message):
        read(folder(files))


@pytest.mark.parametrize("other", ["validation", "dev", "test"])
@pytest.mark.parametrize("name", ["{}-00000.csv", "train_test_split_{}.csv", "{}/part-0.csv", "split={}/part-0.csv"])
def test_splits_are_never_read_together(folder, name, other):
    path = folder({name.format("train"): CSV, name.format(other): "text,label\nother words,login\n"})
    for source in (path, path / name.format("*")):
        with pytest.raises(DataError, match=r"several splits.*--split train"):
            read(source)
        assert read(source, split="train") == read(f"{source}:train") == TICKETS
    assert len(read(path, split=other)) == 1


def test_splits_of_documents_and_of_a_saved_data_set(folder, tmp_path):
    path = folder({f"train/{name}": text for name, text in DOCUMENTS.items()} | {"test/login/1.txt": "other words"})
    datasets.DatasetDict(
        train=datasets.Dataset.from_pandas(FRAME), test=datasets.Dataset.from_pandas(FRAME[:1])
    ).save_to_disk(tmp_path / "saved")
    for source in (path, tmp_path / "saved"):
        with pytest.raises(DataError, match="several splits"):
            read(source)
        assert sorted(read(source, split="train")) == sorted(TICKETS)


def test_classes_may_be_named_like_splits(folder):
    path = folder({"training/1.txt": "some words", "dev-tools/1.txt": "more words", "billing/1.txt": "other words"})
    assert len(read(path)) == 3
    with pytest.raises(DataError, match="leave out --label-from-name"):
        read(path, label_from_name=True, exclude="training")
    shutil.rmtree(path)
    folder({"test.txt": "some words", "dev.txt": "more words", "README.md": "about"})
    assert [label for _, label in read(path, label_from_name=True)] == ["dev", "test"]


def test_a_split_that_is_not_there_is_refused(save):
    with pytest.raises(DataError, match="has no split 'train'"):
        read(save(CSV), split="train")


def test_the_note_names_the_classes_and_one_can_be_left_out(tfidf, folder):
    path = folder(DOCUMENTS | {"unsup/1.txt": "no label", "unsup/2.txt": "none here"})
    assert "'shipping', 'unsup'. --exclude" in tfidf("train", path, "-o", "m.npz").err
    for pattern in ("unsup", "unsup/*", "uns*/", "[12].txt"):
        assert sorted(read(path, exclude=pattern)) == sorted(TICKETS)
    assert "matches nothing" in tfidf("train", path, "--exclude", "sup", "-o", "m.npz").err


@pytest.mark.parametrize("name", ["{}.txt", "tickets.{}"])
def test_labels_from_file_names(tfidf, folder, name):
    lines = {topic: "".join(f"{text}, sadly\n\n" for text, label in TICKETS if label == topic) for topic in TOPICS}
    path = folder({name.format(topic): content for topic, content in lines.items()})
    assert "--label-from-name" in tfidf("train", path, "-o", "m.npz", status=2).err
    expected = sorted((f"{text}, sadly", label) for text, label in TICKETS)
    assert sorted(read(path, label_from_name=True)) == sorted(read(*path.iterdir(), label_from_name=True)) == expected


def test_a_document_that_is_not_utf8_is_named(folder):
    with pytest.raises(DataError, match=r"cut.txt, line 1: byte 0xc3"):
        read(folder(DOCUMENTS | {"login/cut.txt": b"caf\xc3", "login/cut2.txt": b"\xa9 the rest"}))


def test_an_archive_that_unpacks_too_far_is_refused_without_unpacking(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in ("a/1.txt", "b/1.txt"):
            archive.writestr(name, b"a" * 60_000_000)
    header = tarfile.TarInfo("a.csv")
    header.size = 10**12
    (tmp_path / "a.tar").write_bytes(header.tobuf())
    for name in ("a.zip", "a.tar"):
        with pytest.raises(DataError, match="more than the limit of 100 MB"):
            read(tmp_path / name)


def test_an_archive_writes_nothing_and_follows_no_link(tfidf):
    with tarfile.open("a.tar", "w") as archive:
        member, link = tarfile.TarInfo("../../tickets.csv"), tarfile.TarInfo("link.csv")
        member.size, link.type, link.linkname = len(CSV), tarfile.SYMTYPE, "elsewhere.csv"
        archive.addfile(member, io.BytesIO(CSV.encode()))
        archive.addfile(link)
    assert (read("a.tar"), os.listdir()) == (TICKETS, ["a.tar"])
    Path("b.zip").write_text("not an archive")
    assert "cannot be read as an archive" in tfidf("train", "b.zip", "-o", "m.npz", status=2).err


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hf:owner/name:train", (None, None)),
        ("hf:owner/name@v1.2:train", (None, "v1.2")),
        ("hf:owner/name@v1.2/english:train", ("english", "v1.2")),
        ("hf:owner/name/english@refs/pr/1:train", ("english", "refs/pr/1")),
    ],
)
def test_a_hub_name_gives_its_config_and_revision(monkeypatch, name, expected):
    def load_dataset(repository, config, split, revision):
        assert (repository, split, (config, revision)) == ("owner/name", "train", expected)
        return datasets.concatenate_datasets(list(map(datasets.Dataset.from_pandas, HALVES)))

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    assert read(name) == TICKETS
    assert tfidf_cli.train(name.removesuffix(":train"), split="train").classes == TOPICS
