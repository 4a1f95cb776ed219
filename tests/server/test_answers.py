"""What POST /predict and the other routes give."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from helpers import FIXTURES, TEST, as_json_lines, needs_encoder, news, transactions
from serving import serving
from tiny_encoder import rare_words, write_encoder

import tfidf_cli
from tfidf_cli.server.answering import answer_each
from tfidf_cli.server.app import make_app
from tfidf_cli.server.metrics import Metrics
from tfidf_cli.server.query import parse_query
from tfidf_cli.server.scheduling import Scheduler
from tfidf_cli.server.served import Served
from tfidf_cli.server.settings import ServerSettings

TEXTS = [*news(TEST)[0][:30], "", 'CAFÉ "oil"\u2028prices\n🙂', "zzzz"]


@pytest.fixture(scope="module")
def server(model):
    with serving(model, "--max-batch", 50, "--max-body", "100KB") as server:
        yield server


@pytest.fixture(scope="module")
def bank_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("bank") / "model.npz"
    blocks = [{"column": "memo"}, {"kind": "number", "column": "amount"}, {"kind": "category", "column": "channel"}]
    tfidf_cli.train(transactions(300), blocks=blocks).save(path)
    return path


@pytest.mark.parametrize("name", ["model", "model-abstaining", "model-threshold", "model-multi-label", "model-sparse"])
def test_the_records_are_those_of_predict(tfidf, save, name):
    model, data = FIXTURES / "format2" / f"{name}.npz", save(as_json_lines({"text": text} for text in TEXTS), "a.jsonl")
    with serving(model) as server:
        for options, flags in (({}, []), ({"top_k": 2, "explain": 3}, ["--top-k", 2, "--explain", 3])):
            expected = tfidf("predict", data, "-m", model, "--format", "jsonl", *flags).records
            assert server.post({"texts": TEXTS, **options}) == (200, {"predictions": expected})
            assert server.post({"texts": TEXTS * 10, **options})[1]["predictions"] == expected * 10  # on a thread
            with ThreadPoolExecutor(16) as pool:
                alone = pool.map(server.post, [{"text": text, **options} for text in TEXTS])
            assert [record for _, record in alone] == expected
        assert server.post({"texts": [], "explain": 1}) == (200, {"predictions": []})


def test_records_for_a_model_that_reads_columns(tfidf, save, bank_model):
    records = transactions(20, seed=1).assign(id=range(20)).to_dict("records")
    records[0]["amount"], records[1]["amount"] = None, "-1.500,00 €"
    expected = tfidf("predict", save(as_json_lines(records), "a.jsonl"), "-m", bank_model, "--json", "--explain", 2)
    with serving(bank_model) as server:
        assert server.get("/model")[1]["fields"] == {"memo": "text", "amount": "number", "channel": "category"}
        assert server.post({"records": records, "explain": 2})[1]["predictions"] == expected.records
        wrong = {
            "text": {"text": "market"},
            "records[1].amount": {"records": [records[0], records[0] | {"amount": "lots"}]},
            "records[0].channel": {"records": [{"memo": "market", "amount": 1}]},
        }
        for field, query in wrong.items():
            status, answer = server.post(query)
            assert (status, answer["field"]) == (400, field)


def test_a_bad_query_does_not_harm_those_batched_with_it(bank_model):
    served, record = Served.load(ServerSettings(str(bank_model))), {"memo": "payment", "channel": "card"}
    bodies = [json.dumps({"records": [record | {"amount": amount}]}).encode() for amount in (2500, "lots", -1500)]
    first, bad, last = answer_each([parse_query(body, served, 10) for body in bodies], Metrics().count_answers)
    assert [json.loads(own)["predictions"][0]["predicted"] for own in (first, last)] == ["salary", "rent"]
    assert bad.status == 400


def test_numbers_keep_their_spelling_as_in_a_file(tmp_path):
    frame = pd.DataFrame({"code": ["78.1", "78.10"] * 2, "amount": ["1,50", "900"] * 2, "label": ["a", "b"] * 2})
    blocks = [{"kind": "category", "column": "code"}, {"kind": "number", "column": "amount"}]
    tfidf_cli.train(frame, blocks=blocks, C=1).save(tmp_path / "m.npz")
    body = b'{"records": [{"id": 1.10, "code": 78.10, "amount": 1.125}], "top_k": null, "explain": 0}'
    query = parse_query(body, Served.load(ServerSettings(str(tmp_path / "m.npz"))), 10)
    assert (query.ids, query.cells) == (["1.10"], {"code": ["78.10"], "amount": ["1.1250"]})


def test_queries_that_arrive_together_are_one_batch(model):
    settings, batches = ServerSettings(str(model)), []
    scheduler, served = Scheduler(settings, SimpleNamespace(count_answers=batches.append)), Served.load(settings)

    async def ask_together():
        await asyncio.gather(*(scheduler.answer(parse_query(b'{"text": "oil"}', served, 1), 15) for _ in range(3)))

    asyncio.run(ask_together())
    assert [len(batch.predictions) for batch in batches] == [3]


def test_a_fault_is_logged_without_its_message(model, monkeypatch, caplog):
    def fail(texts, blocks):
        raise ValueError(texts.joined().tolist())

    async def receive():
        return {"type": "http.request", "body": b'{"text": "secret"}'}

    async def send(message):
        sent.append(message)

    monkeypatch.setattr("tfidf_cli.server.answering.prepare", fail)
    scope = {
        "type": "http",
        "method": "POST",
        "path": "/predict",
        "query_string": b"",
        "headers": [(b"host", b"localhost")],
    }
    sent = []
    asyncio.run(make_app(ServerSettings(str(model)), None)(scope, receive, send))
    assert (sent[0]["status"], "ValueError" in caplog.text, "secret" in caplog.text) == (500, True, False)


@needs_encoder
def test_a_model_with_an_encoder(tmp_path):
    texts, labels = rare_words(90)
    tfidf_cli.train(texts=texts, labels=labels, encoder=write_encoder(tmp_path)).save(tmp_path / "m.npz")
    with serving(tmp_path / "m.npz") as server:
        _, record = server.post({"text": "998x1 999x1", "explain": 1})
    assert (record["predicted"], record["reasons"]) == ("sport", ["(encoder)"])


@pytest.mark.parametrize(
    ("query", "field"),
    [
        (b"", "body"),
        (b'{"text": "oil', "body"),
        (b'{"text": "\xff"}', "body"),
        (b"[" * 90_000, "body"),
        (["oil"], "body"),
        ({}, "text"),
        ({"txt": "oil"}, "txt"),
        ({"text": None}, "text"),
        ({"text": "a", "texts": ["b"]}, "texts"),
        ({"texts": "oil"}, "texts"),
        ({"texts": ["oil", 7]}, "texts[1]"),
        ({"records": [{"body": "oil"}]}, "records[0].text"),
        ({"records": ["oil"]}, "records[0]"),
        *(({"text": "oil", "top_k": value}, "top_k") for value in (-1, True, "2", 1.5, 1e400, 10**9)),
        ({"text": "oil", "explain": -1}, "explain"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_names_its_field(server, query, field):
    status, answer = server.post(query)
    assert (status, answer["field"]) == (400, field)
    assert field in answer["error"]


def test_limits_on_the_batch_and_the_body(server):
    assert [server.post({"texts": ["oil"] * count})[0] for count in (50, 51)] == [200, 413]
    assert server.request("POST", "/predict", iter([b" " * 60_000] * 2))[0] == 413  # in chunks, with no length
    with server.connect() as connection:  # it does not wait for a body that it will refuse
        connection.request("POST", "/predict", headers={"Content-Length": str(10**10)})
        assert connection.getresponse().status == 413


def test_wrong_paths_and_methods_say_what_there_is(server):
    assert [server.get(path)[0] for path in ("/predict", "/nothing")] == [405, 404]
    assert "POST to /predict" in server.get("/nothing")[1]["error"]
    assert server.request("POST", "/predict?top_k=2", '{"text": "oil"}')[0] == 400


def test_metrics_show_drift(model):
    with serving(model, "--min-confidence", 0.4) as server:
        server.post({"texts": ["oil prices", "cup final", "oil prices zzzz", "zzzz yyyy"]})
        server.post({})
        metrics = server.metrics()
    expected = {
        'tfidf_answers_total{label="Business"}': 2,
        'tfidf_answers_total{label="Sports"}': 1,
        "tfidf_abstentions_total": 1,
        "tfidf_texts_total": 4,
        "tfidf_words_total": 9,
        "tfidf_unknown_words_total": 3,
        'tfidf_request_seconds_count{status="200"}': 1,
        'tfidf_request_seconds_count{status="400"}': 1,
    }
    assert {name: metrics[name] for name in expected} == expected


@pytest.mark.parametrize("name", ["model-abstaining", "model-multi-label"])
def test_the_description_holds_under_schemathesis(tmp_path, name):
    with serving(FIXTURES / "format2" / f"{name}.npz") as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        flags = ["--checks", "all", "--max-examples", "50", "--seed", "0"]
        done = subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stdout
