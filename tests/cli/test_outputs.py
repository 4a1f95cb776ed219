import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, TRAIN, news, posix_only, process, write_csv

import tfidf_cli


@posix_only
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, model):
    resource = pytest.importorskip("resource")
    (tmp_path / "out.npz").write_bytes(model.read_bytes())
    done = process(
        "train",
        TRAIN,
        "-o",
        "out.npz",
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000,) * 2),
    )
    assert (done.returncode, b"disk is full" in done.stderr, b"Traceback" in done.stderr) == (2, True, False)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out.npz", model.read_bytes())]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@posix_only
def test_an_interrupt_leaves_the_old_file_whole(tmp_path, model, name):
    number = getattr(signal, name)
    (tmp_path / "out.csv").write_text("old")
    command = [*COMMAND, "predict", "-", "--model", model, "-o", "out.csv"]
    heed_interrupts = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, cwd=tmp_path, preexec_fn=heed_interrupts
    ) as child:
        child.stdin.write(b"oil prices\n")
        child.stdin.flush()
        while not any(path.stat().st_size for path in tmp_path.glob(".*")) and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(number)
        assert (child.wait(30), child.stderr.read().strip()) == (130, b"")
    assert (os.listdir(tmp_path), (tmp_path / "out.csv").read_text()) == (["out.csv"], "old")


def test_an_output_never_replaces_an_input(tfidf):
    write_csv("data.csv", *news())
    assert "would overwrite" in tfidf("train", "data.csv", "-o", "./data.csv", status=2).err
    assert news("data.csv") == news()


def test_an_output_never_replaces_a_file_that_a_config_names(tfidf):
    write_csv("data.csv", *news())
    Path("stop.txt").write_text("the\n")
    Path("c.yaml").write_text("data: {train: data.csv, cv: 2}\nvectorizer: {blocks: [{stop_words: stop.txt}]}\n")
    for name in ("data.csv", "stop.txt"):
        assert "would overwrite" in tfidf("run", "c.yaml", "--html", name, status=2).err
        assert "would overwrite" in tfidf("train", "--config", "c.yaml", "-o", name, status=2).err
    assert (news("data.csv"), Path("stop.txt").read_text()) == (news(), "the\n")


def test_a_long_flag_with_one_dash_is_not_taken_for_a_file_name(tfidf):
    assert "two dashes: --output" in tfidf("train", TRAIN, "-output=m.npz", status=2).err


@posix_only
def test_an_artifact_can_be_written_to_a_pipe_but_not_to_a_dash(tfidf, tmp_path):
    assert "needs a file name" in tfidf("train", TRAIN, "-o", "-", status=2).err
    tfidf("train", TRAIN, "-o", "m.npz")
    assert process("train", TRAIN, "-o", "/dev/stdout").stdout == (tmp_path / "m.npz").read_bytes()


def shell(command, model):
    command = command.replace("tfidf", shlex.join(COMMAND)).replace("MODEL", str(model))
    return subprocess.run(command, shell=True, capture_output=True, text=True, timeout=120)


@posix_only
@pytest.mark.parametrize(
    "command",
    [
        "tfidf train - -o data/a.csv < data/a.csv",
        "tfidf predict - -m MODEL -o data/a.csv < data/a.csv",
        "tfidf predict file://$PWD/data/a.csv -m MODEL -o data/a.csv",
        "tfidf predict data/a.csv -m MODEL -o file://$PWD/data/a.csv",
        "tfidf predict data/a.csv -m MODEL >> data/a.csv",
        "tfidf predict data -m MODEL -o data/a.csv",
        "tfidf predict 'data/*.csv' -m MODEL -o data/new.csv",
        "tfidf predict links -m MODEL -o data/a.csv",
        "tfidf predict links/a.csv -m MODEL -o data/../data/a.csv",
        "tfidf audit data -o data/suspects.csv",
        "tfidf train -o data/*.csv",
        "tfidf evaluate data/b.csv -m MODEL --html data/a.csv",
        "tfidf export MODEL --to sklearn -o data/a.csv",
        "tfidf run c.yaml --output-dir data",
    ],
)
def test_no_command_destroys_or_adds_to_its_data(tfidf, save, model, command):
    for name in ("data/a.csv", "data/b.csv"):
        save(TRAIN.read_bytes(), name)
    save("data: {train: data, cv: 2}", "c.yaml")
    os.mkdir("links")
    os.symlink("../data/a.csv", "links/a.csv")
    done = shell(command, model)
    assert (done.returncode, done.stderr[:6]) == (2, "error:")
    assert {path.name: path.read_bytes() for path in Path("data").iterdir()} == dict.fromkeys(
        ["a.csv", "b.csv"], TRAIN.read_bytes()
    )


def test_an_artifact_replaces_only_an_artifact_or_an_empty_file(tfidf, save, model):
    np.savez("mine.npz", values=[1])
    with pytest.raises(tfidf_cli.TfidfError, match="not a tfidf artifact"):
        tfidf_cli.load(model).save("mine.npz")
    save(TRAIN.read_bytes(), "data/a.csv")
    for content in (b"", model.read_bytes(), model.read_bytes()[:500]):
        tfidf("train", "data", "-C", 1, "-o", save(content, "data/m.npz"))


def test_an_output_that_cannot_be_written_is_found_before_the_data_is_read(tfidf, save):
    save("a file", "taken")
    for path in ("taken/m.npz", "x" * 300, "folder/"):
        error = tfidf("tune", "absent.csv", "-o", path, status=2).err
        assert (path in error, "absent.csv" in error) == (True, False)


@posix_only
@pytest.mark.parametrize("closing", [">&-", "2>&-", ">&- 2>&- <&-", "2>/dev/full"])
def test_closed_streams_do_not_fail_a_command(tfidf, model, closing):
    write_csv("data.csv", ["", *news()[0]], ["World", *news()[1]])  # the empty text gives a note
    assert shell(f"tfidf train data.csv -C 1 -o m.npz {closing}", model).returncode == 0
    assert shell(f"tfidf predict data.csv -m m.npz {closing}", model).returncode == 0
    assert shell(f"tfidf train absent.csv -o m.npz {closing}", model).returncode == 2


@posix_only
def test_help_into_a_closed_pipe_is_no_failed_gate():
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*COMMAND, "--help"], stdout=writer).returncode == 141
    os.close(writer)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", TRAIN, "-o", "a.npz", "-o", "b.npz"], "--output was given 2 times"),
        (["train", TRAIN, "-o", "a.npz", "--header", "--no-header"], "--header was given 2 times"),
        (["evaluate", TRAIN, "-m", "MODEL", "--weight-column", "w"], "No such option: --weight-column"),
        (["predict", TRAIN, "-m", "MODEL", "--json", "-o", "a.csv"], "--json asks for JSON Lines"),
    ],
)
def test_a_flag_that_would_be_ignored_is_refused(tfidf, model, arguments, message):
    assert message in tfidf(*(model if argument == "MODEL" else argument for argument in arguments), status=2).err
