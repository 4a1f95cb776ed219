import json
import logging
import os
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import distributed
import numpy as np
import pytest
from helpers import TRAIN, catalogue, needs_encoder, topics, write_csv
from scipy.special import log_softmax
from tiny_encoder import rare_words, write_encoder

import tfidf_cli
from tfidf_cli import notes
from tfidf_cli.runtime.workers import start_workers

DASK = [sys.executable, "-m", "dask"]


@contextmanager
def running_cluster(folder):
    file, quiet = folder / "scheduler.json", {"stderr": subprocess.DEVNULL, "cwd": folder}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    processes = [subprocess.Popen([*DASK, "scheduler", "--port", "0", *local], **quiet)]
    processes += [
        subprocess.Popen([*DASK, "worker", "--nthreads", "1", "--no-nanny", *local], **quiet) for _ in range(2)
    ]
    try:
        with distributed.Client(scheduler_file=file, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as (address, _):
        yield address


@pytest.fixture
def files(tfidf):
    texts, labels = topics(6000)
    labels, texts = zip(*sorted(zip(labels, texts, strict=True)), strict=True)
    return [write_csv(f"{at}.csv", texts[at : at + 2000], labels[at : at + 2000]) for at in (0, 2000, 4000)]


def objective(model, files):
    features = tfidf_cli.transform(files, vectorizer=model.vectorizer)
    weights = model.scorer.weights.astype(np.float64)
    logs = log_softmax(features.matrix @ weights + model.scorer.intercepts, axis=1)
    return (weights**2).sum() / 2 - logs[range(len(logs)), np.searchsorted(model.classes, features.labels)].sum()


SETTINGS = ["--ngram-range", 1, 2, "--min-df", 2]


def test_every_stage_gives_the_local_answer(tfidf, address, files):
    outputs = {}
    for place, how in (("local", []), ("cluster", ["--scheduler", address])):
        tfidf("fit-vectorizer", *files, *SETTINGS, "-o", f"{place}/v.npz", *how)
        tfidf("transform", *files, "--vectorizer", f"{place}/v.npz", "-o", f"{place}/f.npz", *how)
        tfidf("train", f"{place}/f.npz", "-o", f"{place}/m.npz", *how)
        outputs[place] = [Path(place, name).read_bytes() for name in ("v.npz", "f.npz")] + [
            tfidf(command, *files, "--model", "local/m.npz", "--json", *how).out for command in ("evaluate", "predict")
        ]
    assert outputs["cluster"] == outputs["local"]
    local, cluster = (objective(tfidf_cli.load(f"{place}/m.npz"), files) for place in outputs)
    assert cluster == pytest.approx(local, rel=1e-3)


def test_more_shards_on_each_worker_add_no_traffic(tfidf, address, files, monkeypatch):
    tfidf("train", *files, *SETTINGS, "-C", 1, "-o", "local.npz")
    tfidf("transform", *files, "--vectorizer", "local.npz", "-o", "f.npz")
    few = tfidf("train", "f.npz", "-C", 1, "-o", "m.npz", "--scheduler", address, "--json").json
    monkeypatch.setattr("tfidf_cli.models.sharding.ENTRIES_PER_SHARD", 15_000)
    many = tfidf("train", "f.npz", "-C", 1, "-o", "m.npz", "--scheduler", address, "--json").json
    few_bytes, many_bytes = (each["cluster"]["bytes_exchanged"] / each["passes"] for each in (few, many))
    assert many_bytes < 1.5 * few_bytes
    local, cluster = (objective(tfidf_cli.load(name), files) for name in ("local.npz", "m.npz"))
    assert cluster == pytest.approx(local, rel=1e-3)


def test_trials_score_the_same(tfidf, address):
    local, cluster = (
        tfidf("tune", TRAIN, "-o", "m.npz", "--json", *how).json for how in ([], ["--scheduler", address])
    )
    assert cluster["leaderboard"] == local["leaderboard"]


@needs_encoder
def test_an_encoder_and_corrections_and_select_give_the_local_answer(tfidf, address, save):
    texts, labels = rare_words(90)
    write_csv("train.csv", texts, labels)
    save("text\n" + "\n".join(rare_words(500, seed=1)[0]), "pool.csv")
    flags = ["--encoder", write_encoder("encoder"), "--corrections", write_csv("fix.csv", texts[:1], labels[1:2])]
    outputs = []
    for how in ([], ["--scheduler", address]):
        leaderboard = tfidf("tune", "train.csv", *flags, "-o", f"{len(how)}.npz", "--json", *how).json["leaderboard"]
        tfidf("select", "pool.csv", "-m", "0.npz", "--labelled", "train.csv", "-o", "next.csv", *how)
        outputs.append((leaderboard, Path("next.csv").read_bytes()))
    assert outputs[0] == outputs[1]


def test_workers_read_urls_and_their_errors_reach_the_user(tfidf, address, files):
    url = Path(files[0]).absolute().as_uri()
    assert tfidf("fit-vectorizer", url, "-o", "v.npz", "--scheduler", address, "--json").json["documents"] == 2000
    Path("bad.csv").write_text("text,label\nfine,a\ntoo,many,cells\n")
    assert "bad.csv, line 3" in tfidf("train", "bad.csv", "-o", "m.npz", "--scheduler", address, status=2).err


def test_a_worker_killed_during_training_changes_nothing(tmp_path, files, caplog):
    with running_cluster(tmp_path) as (address, workers):

        def kill_in_second_pass(record):
            if record.getMessage() == "Training: pass 2":
                workers[0].kill()
            return True

        notes.logger.addFilter(kill_in_second_pass)
        try:
            with caplog.at_level(logging.DEBUG, "tfidf_cli"):
                survivor = tfidf_cli.train(files, scheduler=address)
        finally:
            notes.logger.removeFilter(kill_in_second_pass)
        assert workers[0].poll() is not None
    local = tfidf_cli.train(files)
    assert survivor.vectorizer.fingerprint == local.vectorizer.fingerprint
    assert objective(survivor, files) == pytest.approx(objective(local, files), rel=1e-3)


def test_an_unreachable_scheduler_is_named(tfidf, monkeypatch):
    monkeypatch.setattr("tfidf_cli.runtime.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert (
            f"No Dask scheduler answers at {address}"
            in tfidf("train", TRAIN, "-o", "m", "--scheduler", address, status=2).err
        )


def test_workers_on_another_version_are_refused(tfidf, address, monkeypatch):
    monkeypatch.setattr(tfidf_cli, "__version__", "99.0")
    assert "this machine has version 99.0" in tfidf("train", TRAIN, "-o", "m", "--scheduler", address, status=2).err


@pytest.mark.parametrize("flags", [[], ["--time-column", "day"], ["--validation", "later.csv"]])
@pytest.mark.parametrize("max_rows_in_folds", [1000, 100_000])
def test_held_out_scores_are_those_of_one_machine(tfidf, address, monkeypatch, flags, max_rows_in_folds):
    monkeypatch.setattr("tfidf_cli.selection.splitter.ENOUGH_ROWS", 1500)
    for module in ("splitter", "training"):
        monkeypatch.setattr(f"tfidf_cli.selection.{module}.MAX_ROWS_IN_FOLDS", max_rows_in_folds)
    write_csv("rows.csv", *topics(5000, signal=0.1), day=range(5000))
    write_csv("later.csv", *topics(1500, seed=1, signal=0.1))
    local, cluster = (
        tfidf("train", "rows.csv", *flags, *place, "-o", "m.npz", "--json").json["held_out"]["accuracy"]
        for place in ([], ["--scheduler", address])
    )
    assert cluster == pytest.approx(local, abs=0.02)


@contextmanager
def slow_relay(address, bytes_per_second):
    """A loopback address that passes everything on to this one, and is slow to pass back the answers."""

    def copy(source, target, is_slow):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
                time.sleep(len(data) / bytes_per_second * is_slow)
            target.shutdown(socket.SHUT_RDWR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as scheduler:
                threading.Thread(target=copy, args=(self.request, scheduler, False), daemon=True).start()
                copy(scheduler, self.request, True)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server:
        yield f"tcp://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def test_a_result_that_downloads_slowly_arrives(address, monkeypatch):
    monkeypatch.setattr("tfidf_cli.runtime.cluster.POLL_SECONDS", 0.1)
    with slow_relay(address, 2_000_000) as slow_address, start_workers(scheduler=slow_address) as workers:
        assert list(map(len, workers.map(os.urandom, [3_000_000]))) == [3_000_000]


def test_a_task_that_raises_a_timeout_is_not_waited_for_again(address):
    with start_workers(scheduler=address) as workers, pytest.raises(TimeoutError, match="from the task"):
        list(workers.map(exec, ["raise TimeoutError('from the task')"]))


def test_sparse_weights_are_as_good_on_a_cluster(tfidf, address):
    texts, labels = catalogue(9000, classes=1500)
    write_csv("train.csv", texts[:6000], labels[:6000])
    write_csv("test.csv", texts[6000:], labels[6000:])
    accuracies = []
    for how in ([], ["--scheduler", address]):
        assert "weights are sparse" in tfidf("train", "train.csv", "-o", "m.npz", *how).err
        accuracies.append(tfidf("evaluate", "test.csv", "-m", "m.npz", "--json", *how).json["accuracy"])
    assert accuracies[1] == pytest.approx(accuracies[0], abs=0.01)
