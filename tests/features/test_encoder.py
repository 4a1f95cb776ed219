import shutil
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import TRAIN, needs_encoder, news, topics, write_config_file, write_csv
from onnx import TensorProto, helper
from tiny_encoder import network, rare_words, token_vectors, write_encoder

import tfidf_cli
from tfidf_cli.features.blocks.encoder.encoder import Encoder
from tfidf_cli.settings.blocks import ENGLISH_ENCODER

pytestmark = needs_encoder

TEXT = "1x0 2x1 3x2 4x0 5x0 6x1"


@pytest.fixture
def encoder(tfidf):
    write_csv("train.csv", *rare_words(90))
    write_csv("test.csv", *rare_words(300, seed=1))
    return write_encoder("encoder")


def vectors(texts, encoder, **settings):
    vectorizer = tfidf_cli.fit_vectorizer(texts=texts, blocks=[{"kind": "encoder", "encoder": encoder, **settings}])
    return vectorizer.transform(texts).toarray()


def unit(vector):
    return vector / np.linalg.norm(vector)


def accuracy(tfidf, model, data="test.csv"):
    return tfidf("evaluate", data, "-m", model, "--json").json["accuracy"]


@pytest.mark.parametrize(
    ("files", "settings", "expected"),
    [
        ({}, {}, token_vectors(TEXT).mean(axis=0)),
        ({}, {"pooling": "max"}, token_vectors(TEXT).max(axis=0)),
        ({"1_Pooling/config.json": {"pooling_mode_cls_token": True}}, {}, token_vectors("1x0")[0]),
        ({"1_Pooling/config.json": {"pooling_mode": "lasttoken"}}, {}, token_vectors("6x1")[0]),
        ({"sentence_bert_config.json": {"max_seq_length": 4}}, {}, token_vectors(TEXT)[:4].mean(axis=0)),
        (
            {"config_sentence_transformers.json": {"prompts": {"query": "9x2 "}, "default_prompt_name": "query"}},
            {},
            token_vectors(f"9x2 {TEXT}").mean(axis=0),
        ),
        ({}, {"prefix": "9x2 ", "max_tokens": 4}, token_vectors(f"9x2 {TEXT}")[:4].mean(axis=0)),
    ],
)
def test_pooling_prefix_and_length_come_from_the_model_or_the_settings(tmp_path, files, settings, expected):
    found = vectors([TEXT, " "], write_encoder(tmp_path, files=files), weight=2, **settings)
    np.testing.assert_allclose(found, [2 * unit(expected), np.zeros(len(expected))], atol=1e-6)


@pytest.mark.parametrize("command", [["train"], ["train", "--scorer", "sparse"], ["tune"]])
def test_it_knows_words_that_training_lacks_and_the_model_stands_alone(tfidf, encoder, command):
    tfidf("train", "train.csv", "-o", "plain.npz")
    tfidf(*command, "train.csv", "--encoder", encoder, "-o", "m.npz")
    shutil.rmtree(encoder)
    assert accuracy(tfidf, "plain.npz") < 0.6
    assert accuracy(tfidf, "m.npz") > 0.95


def test_the_stages_and_a_config_give_the_same_model(tfidf, encoder):
    tfidf("train", "train.csv", "--encoder", encoder, "-o", "direct.npz")
    tfidf("fit-vectorizer", "train.csv", "--encoder", encoder, "-o", "v.npz")
    tfidf("transform", "train.csv", "--vectorizer", "v.npz", "-o", "f.npz")
    tfidf("train", "f.npz", "-o", "staged.npz")
    config = "data: {train: ../train.csv, test: ../test.csv}\nvectorizer: {encoder: ../encoder}"
    tfidf("run", write_config_file(config, "configs/mine.yaml"), "--output-dir", "runs")
    texts = news("test.csv")[0]
    direct, *others = (
        tfidf_cli.load(path).predict_proba(texts) for path in ("direct.npz", "staged.npz", "runs/mine/model.npz")
    )
    for other in others:
        np.testing.assert_allclose(other, direct, atol=1e-5)


def test_the_same_bytes_at_any_number_of_jobs(tfidf, encoder):
    for jobs in (1, 3):
        tfidf("tune", "train.csv", "--encoder", encoder, "--jobs", jobs, "-o", f"{jobs}.npz")
    assert Path("1.npz").read_bytes() == Path("3.npz").read_bytes()


def test_a_search_encodes_each_text_once(tfidf, encoder, monkeypatch):
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, text: encoded.append(text) or encode(self, text))
    report = tfidf("tune", "train.csv", "--encoder", encoder, "-o", "m.npz", "--html", "r.html", "--json").json
    counts = Counter(encoded)
    assert {counts[text] for text in news("train.csv")[0]} == {1}
    assert len({entry["features"] for entry in report["leaderboard"] if "encoder" in entry["features"]}) > 1


def test_tune_drops_an_encoder_that_does_not_know_the_language(tfidf, encoder):
    write_csv("other.csv", *topics(200, signal=0.6))
    assert "--encoder" in tfidf("tune", "other.csv", "--metric", "log_loss", "-o", "plain.npz").err
    assert "leaves it out" in tfidf("tune", "other.csv", "--encoder", encoder, "-o", "m.npz").err
    assert Path("m.npz").read_bytes() == Path("plain.npz").read_bytes()


def test_cut_texts_are_counted(tfidf, encoder):
    tfidf("train", "train.csv", "--block", "kind: encoder, max_tokens: 4", "--encoder", encoder, "-o", "m.npz")
    write_csv("new.csv", [TEXT, "1x0 2x0 3x0 4x0", TEXT + " 7x1"], ["food"] * 3)
    assert "first 4 tokens of 2 rows" in tfidf("predict", "new.csv", "-m", "m.npz").err


def test_explain_gives_the_encoder_one_line(tfidf, encoder):
    tfidf("train", "train.csv", "--encoder", encoder, "-o", "m.npz")
    assert tfidf("explain", "-m", "m.npz", "--text", "998x1 999x1").out.count("(encoder)") == 1


def test_max_size_counts_the_encoder(tfidf, encoder):
    write_csv("many.csv", *rare_words(3000))
    tfidf("train", "many.csv", "--encoder", encoder, "-C", 1, "-o", "whole.npz")
    limit = Path("whole.npz").stat().st_size - 40_000
    tfidf("train", "many.csv", "--encoder", encoder, "-C", 1, "--max-size", limit, "-o", "m.npz")
    assert Path("m.npz").stat().st_size <= limit
    assert accuracy(tfidf, "m.npz") > 0.95
    refused = tfidf("train", "many.csv", "--encoder", encoder, "--max-size", "50KB", "-o", "m.npz", status=2)
    assert "too small for the encoder" in refused.err


@pytest.mark.parametrize("command", ["train", "tune"])
def test_it_reads_the_column_that_the_other_blocks_read(tfidf, encoder, command):
    texts, labels = rare_words(90)
    write_csv("columns.csv", ["x"] * 90, labels, memo=texts)
    tfidf(command, "columns.csv", "--block", "column: memo", "--encoder", encoder, "-o", "m.npz")
    assert {block.column for block in tfidf_cli.load("m.npz").vectorizer.settings} == {"memo"}


def with_external_data(model):
    table = model.graph.initializer[0]
    table.ClearField("raw_data")
    table.data_location = TensorProto.EXTERNAL
    table.external_data.add(key="location", value="train.csv")


def with_custom_operator(model):
    model.graph.node[0].domain = "ai.onnx.contrib"


def with_loop_in_a_branch(model):
    branch = helper.make_graph([helper.make_node("Loop", [], ["out"])], "branch", [], [])
    model.graph.node.append(helper.make_node("If", ["input_ids"], ["out"], then_branch=branch, else_branch=branch))


@pytest.mark.parametrize(
    ("change", "reason"),
    [(with_external_data, "other files"), (with_custom_operator, "not allowed"), (with_loop_in_a_branch, "'Loop'")],
)
def test_unsafe_networks_are_refused_from_a_folder_and_from_a_model(tfidf, encoder, change, reason):
    change(unsafe := network())
    assert reason in tfidf("train", "train.csv", "--encoder", write_encoder("bad", unsafe), "-o", "m.npz", status=2).err
    model = tfidf_cli.train("train.csv", encoder=encoder)
    words, block = model.vectorizer.blocks
    block = replace(block, encoder=replace(block.encoder, onnx_file=unsafe.SerializeToString()))
    replace(model, vectorizer=replace(model.vectorizer, blocks=(words, block))).save("m.npz")
    assert reason in tfidf("predict", "-m", "m.npz", "--text", TEXT, status=2).err


def test_a_model_does_not_record_where_the_folder_was(tfidf, encoder):
    tfidf("train", "train.csv", "--encoder", encoder, "-o", "m.npz")
    tfidf("train", "train.csv", "--encoder", shutil.copytree(encoder, Path("other", encoder).absolute()), "-o", "n.npz")
    assert Path("m.npz").read_bytes() == Path("n.npz").read_bytes()


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--encoder", "no such folder"], "neither a folder nor a name"),
        (["--encoder", "."], "has an ONNX file"),
        (["--encoder", "encoder", "--classifier", "nb"], "Bayes"),
        (["--block", "kind: encoder"], "needs a model"),
    ],
)
def test_mistakes_name_the_remedy(tfidf, encoder, flags, remedy):
    assert remedy in tfidf("train", "train.csv", *flags, "-o", "m.npz", status=2).err


def test_without_the_extra_it_says_what_to_install(tfidf, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert "extra `encoder`" in tfidf("train", TRAIN, "--encoder", ENGLISH_ENCODER, "-o", "m.npz", status=2).err
