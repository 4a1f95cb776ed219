"""With a real model from the Hugging Face Hub. Offline these are skipped, unless REQUIRE_HUB is set, as it is in CI."""

import json
import os
import re

import numpy as np
import pytest
from helpers import FIXTURES, TEST, TRAIN, needs_encoder, news, process

import tfidf_cli
from tfidf_cli.errors import FileError
from tfidf_cli.settings.blocks import ENGLISH_ENCODER

pytestmark = needs_encoder


def vectorizer_with(**settings):
    try:
        return tfidf_cli.fit_vectorizer(
            texts=["a"], blocks=[{"kind": "encoder", "encoder": ENGLISH_ENCODER, **settings}]
        )
    except FileError:
        if os.environ.get("REQUIRE_HUB"):
            raise
        pytest.skip("the Hugging Face Hub cannot be reached")


@pytest.fixture(scope="module")
def vectorizer():
    return vectorizer_with()


def test_vectors_agree_with_sentence_transformers(vectorizer):
    """The fixture is from sentence-transformers 6.3.0 and sentence-transformers/all-MiniLM-L6-v2, at 128 tokens."""
    theirs = json.loads((FIXTURES / "sentence_transformers.json").read_text("utf-8"))
    texts, expected = list(theirs), np.array(list(theirs.values()))
    assert (vectorizer.transform(texts).toarray() * expected).sum(axis=1).min() > 0.97  # it is quantised
    np.testing.assert_allclose(
        vectorizer_with(onnx_file="onnx/model.onnx").transform(texts).toarray(), expected, atol=2e-4
    )


def test_a_text_gets_the_same_vector_alone_as_among_others(vectorizer):
    texts = news(TEST)[0][:20]
    alone = [vectorizer.transform([text]).toarray()[0] for text in texts]
    np.testing.assert_array_equal(vectorizer.transform(texts).toarray(), alone)


def test_tune_gains_from_it_and_pins_it_and_the_model_works_offline(tfidf, vectorizer, tmp_path):
    report = tfidf("tune", TRAIN, "--encoder", ENGLISH_ENCODER, "-o", "m.npz", "--json").json
    assert re.fullmatch(f"{ENGLISH_ENCODER}@[0-9a-f]{{40}}", report["settings"]["vectorizer"]["encoder"])
    assert tfidf("inspect", "m.npz", "--json").json["encoder"] == report["settings"]["vectorizer"]["encoder"]
    offline = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "empty"),
        "HF_HUB_CACHE": str(tmp_path / "empty"),
    }
    accuracy = json.loads(process("evaluate", TEST, "-m", "m.npz", "--json", env=offline).stdout)["accuracy"]
    assert accuracy > tfidf_cli.evaluate(TEST, model=tfidf_cli.tune(TRAIN))["accuracy"]


def test_a_first_download_survives_a_huge_timeout(vectorizer, tmp_path):
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_ETAG_TIMEOUT": "1500000000"}
    done = process("fit-vectorizer", TEST, "--encoder", ENGLISH_ENCODER, "-o", tmp_path / "v.npz", env=environment)
    assert done.returncode == 0, done.stderr
