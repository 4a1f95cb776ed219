import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from helpers import COMMAND, TRAIN, news, posix_only, process, write_csv


@posix_only
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, model):
    resource = pytest.importorskip("resource")
    (tmp_path / "out.npz").write_text("old")
    done = process(
        "train",
        TRAIN,
        "-o",
        "out.npz",
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000,) * 2),
    )
    assert (done.returncode, b"disk is full" in done.stderr, b"Traceback" in done.stderr) == (2, True, False)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.npz", "old")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@posix_only
def test_an_interrupt_leaves_the_old_file_whole(tmp_path, model, number):
    (tmp_path / "out.csv").write_text("old")
    command = [*COMMAND, "predict", "-", "--model", model, "-o", "out.csv"]
    heed_interrupts = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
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
    assert process("train", TRAIN, "-o", "/dev/stdout").stdout.startswith((tmp_path / "m.npz").read_bytes())
