"""Who may call, and how the server bears load, reloads and signals."""

import json
import os
import shutil
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from helpers import TRAIN, news, posix_only
from serving import KEY, serving, wait_until

import tfidf_cli
from tfidf_cli.server.running import serve
from tfidf_cli.server.settings import ServerSettings

OIL = {"text": "oil prices"}


def test_it_listens_on_loopback_and_checks_the_host(model):
    with serving(model, "--allow-host", "Classifier.test:8080") as server:
        listening = [own for own in psutil.Process(server.process.pid).net_connections() if own.status == "LISTEN"]
        assert [own.laddr.ip for own in listening] == ["127.0.0.1"]
        for host in ("localhost:80", "[::1]:80", "classifier.test"):
            assert server.post(OIL, Host=host)[0] == 200
        for host in ("other.test", "localhost.other.test", ""):
            assert [server.post(OIL, Host=host)[0], server.get("/model", Host=host)[0]] == [400, 400]


def test_a_key_guards_all_that_tells_of_the_model(model):
    with serving(model, key=KEY) as server:
        for header in ("", KEY, f"Bearer {KEY}x", "Bearer é"):
            assert server.post(OIL, Authorization=header)[0] == 401
        assert server.post(OIL, Authorization=f"Bearer {KEY}")[0] == 200
        paths = ("/", "/health", "/model", "/metrics", "/openapi.json")
        assert [server.get(path)[0] for path in paths] == [200, 200, 401, 401, 401]


def test_it_refuses_to_start_unsafely_or_in_vain(tfidf, model, monkeypatch):
    monkeypatch.delenv("TFIDF_API_KEY", raising=False)
    for host in ("0.0.0.0", "::", ""):
        assert "needs a key" in tfidf("serve", "-m", model, "--host", host, status=2).err
    assert "not a tfidf artifact" in tfidf("serve", "-m", TRAIN, "--port", 0, "--workers", 2, status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in tfidf("serve", "-m", model, "--port", taken.getsockname()[1], status=2).err
    monkeypatch.setenv("TFIDF_API_KEY", "short")
    assert "too short" in tfidf("serve", "-m", model, status=2).err


def test_without_the_extra_it_says_what_to_install(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(tfidf_cli.TfidfError, match="extra `serve`"):
        serve(ServerSettings(str(model)))


def test_texts_are_never_logged(model):
    with serving(model) as server:
        for query in ({"text": "secret oil", "explain": 2}, {"secret": 1}, b"secret", {"texts": [["secret"]]}):
            server.post(query)
        server.get("/secret?text=secret")
        assert "secret" not in server.log + server.get("/metrics")[1]


@contextmanager
def under_load(server):
    """Gives the list of (status, label) that clients get meanwhile. A dropped request raises an error."""
    answers, is_over = [], threading.Event()

    def keep_asking():
        with server.connect() as connection:
            while not is_over.wait(0.001):
                connection.request("POST", "/predict", json.dumps(OIL))
                response = connection.getresponse()
                answers.append((response.status, json.load(response).get("predicted")))

    with ThreadPoolExecutor(6) as pool:
        clients = [pool.submit(keep_asking) for _ in range(6)]
        try:
            wait_until(lambda: answers)
            yield answers
        finally:
            is_over.set()
    for client in clients:
        client.result()


@pytest.mark.parametrize("workers", [1, 2])
def test_reloads_under_load_drop_nothing_and_survive_a_damaged_file(model, tmp_path, workers):
    path, (texts, labels) = shutil.copy(model, tmp_path / "model.npz"), news()
    shouting = tfidf_cli.train(texts=texts, labels=[label.upper() for label in labels])
    with serving(path, "--workers", workers) as server:
        failed, loaded = (f'tfidf_reloads_total{{result="{result}"}}' for result in ("failed", "loaded"))
        if workers > 1:
            wait_until(lambda: server.log.count("is ready") == workers)
        with under_load(server) as answers:
            first_checksum = server.get("/model")[1]["checksum"]
            path.write_bytes(model.read_bytes()[:5000])
            wait_until(lambda: server.metrics().get(failed, 0) >= workers)
            assert {label for _, label in answers} == {"Business"}
            os.remove(path)
            shouting.save(path)
            wait_until(lambda: server.metrics().get(loaded) == workers)
            assert server.get("/model")[1]["checksum"] != first_checksum
            wait_until(lambda: answers[-1][1] == "BUSINESS")
        assert set(answers) == {(200, "Business"), (200, "BUSINESS")}
        wait_until(lambda: server.metrics()["tfidf_texts_total"] == len(answers), seconds=5)
        assert "Still serving" in server.log


@posix_only
@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_what_is_in_flight(model, workers):
    body = json.dumps(OIL).encode()
    with serving(model, "--workers", workers) as server, socket.create_connection(("127.0.0.1", server.port)) as client:
        head = (
            f"POST /predict HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        client.sendall(head.encode())
        assert b"100 Continue" in client.recv(1000)
        server.process.terminate()
        with pytest.raises(Exception, match="timed out"):
            server.process.wait(1.5)
        client.sendall(body)
        assert b'"predicted": "Business"' in client.makefile("rb").read()
        assert server.process.wait(20) == 0


def test_a_long_text_holds_up_nothing_and_a_full_queue_is_refused(tmp_path):
    tfidf_cli.train(TRAIN, analyzer="char", ngram_range=(1, 5), C=1).save(tmp_path / "m.npz")
    long = json.dumps({"text": "oil prices climb " * 600_000, "explain": 5}).encode()
    with serving(tmp_path / "m.npz", "--max-body", "20MB", "--max-queue", 1) as server, ThreadPoolExecutor(1) as pool:

        def post_long_text():
            return wait_until(lambda: (answer := server.post(long))[0] == 200 and answer[1])

        long_answer = pool.submit(post_long_text)
        wait_until(lambda: server.post({"texts": ["oil"] * 500})[0] == 503)
        assert [server.get("/health")[0], server.post(OIL)[0]] == [200, 200]
        assert not long_answer.done()
        assert long_answer.result()["predicted"] == "Business"
        assert server.post({"texts": ["oil"] * 500})[0] == 200
