"""Artifacts of every format keep giving the answers that the release that wrote them gave."""

import dataclasses
import itertools
import json

import numpy as np
import pytest
from helpers import FIXTURES, TEST, TRAIN, needs_encoder, news

import tfidf_cli
from tfidf_cli.artifacts.format import FORMAT_VERSION
from tfidf_cli.features.fingerprint import compute_fingerprint
from tfidf_cli.settings.blocks import NgramSettings
from tfidf_cli.settings.declaration import as_dict, switch

MODELS = ("model.npz", "model-abstaining.npz", "model-threshold.npz", "model-multi-label.npz")
FIXTURE_BLOCKS = [
    {"ngram_range": (1, 2), "max_features": 80, "tf": "log"},
    {"analyzer": "char_wb", "ngram_range": (2, 3), "max_features": 50, "tf": "log"},
]


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def version(request):
    return request.param


@pytest.fixture
def saved(version):
    return FIXTURES / f"format{version}"


@pytest.mark.parametrize(("version", "name"), [*itertools.product((1, 2), MODELS), (2, "model-sparse.npz")])
def test_models_give_the_same_answers_also_when_saved_again(saved, name, tmp_path):
    expected = json.loads((saved / "answers.json").read_text())[name]
    texts = news(TEST)[0][: len(expected["answers"])]
    original = tfidf_cli.load(saved / name)
    original.save(tmp_path / "again.npz")
    for model in (original, tfidf_cli.load(tmp_path / "again.npz")):
        assert model.predict(texts) == expected["answers"]
        np.testing.assert_allclose(model.predict_proba(texts), expected["probabilities"], atol=1e-5)


@needs_encoder
def test_a_model_with_every_kind_of_block_gives_the_same_answers():
    expected = json.loads((FIXTURES / "format2" / "answers.json").read_text())["model-blocks.npz"]
    model = tfidf_cli.load(FIXTURES / "format2" / "model-blocks.npz")
    assert [block.kind for block in model.vectorizer.settings] == ["ngrams", "encoder", "vector", "number", "category"]
    np.testing.assert_allclose(model.predict_proba(expected["columns"]), expected["probabilities"], atol=1e-5)


def test_each_kind_is_described(tfidf, saved, version):
    for kind in ("vectorizer", "features", "model"):
        report = tfidf("inspect", saved / f"{kind}.npz", "--json").json
        assert (report["kind"], report["format_version"], report["vocabulary"]) == (kind, version, 130)
    assert tfidf("inspect", saved / "model-threshold.npz", "--json").json["thresholds"] == {"sport": 0.3}


def test_features_hold_their_rows(tfidf, saved):
    (texts, labels), features = news(TEST), tfidf_cli.load(saved / "features.npz")
    assert features.labels == labels
    assert abs(tfidf_cli.load(saved / "vectorizer.npz").transform(texts) - features.matrix).max() < 1e-6
    (batch,) = tfidf_cli.load(saved / "features-multi-label.npz").batches
    assert (batch.ids.tolist()[:2], batch.weights[:2].tolist(), batch.labels.is_multi_label) == (
        ["r0", "r1"],
        [1, 2],
        True,
    )


def test_old_features_work_with_old_and_new_models(tfidf, saved):
    features = saved / "features.npz"
    tfidf("train", features, "-o", "from-features.npz")
    tfidf(
        "train", TRAIN, "--vectorizer", saved / "vectorizer.npz", "--label-column", "label", "-o", "from-vectorizer.npz"
    )
    tfidf_cli.train(TRAIN, blocks=FIXTURE_BLOCKS).save("fitted-afresh.npz")
    for model in (saved / "model.npz", "from-features.npz", "from-vectorizer.npz", "fitted-afresh.npz"):
        on_features, on_text = (tfidf("evaluate", data, "-m", model, "--json").json for data in (features, TEST))
        assert on_features["confusion"] == on_text["confusion"]


def test_a_setting_that_is_added_later_changes_no_fingerprint_while_at_its_default():
    later = dataclasses.make_dataclass(
        "Later", [("added", bool, switch(False, ""))], bases=(NgramSettings,), frozen=True
    )
    vectorizer = tfidf_cli.load(FIXTURES / "format1" / "vectorizer.npz")

    def fingerprint(**added):
        settings = [later(**as_dict(block), **added) for block in vectorizer.settings]
        return compute_fingerprint(settings, [block.saved() for block in vectorizer.blocks])

    assert fingerprint() == vectorizer.fingerprint != fingerprint(added=True)


def test_changed_stems_do_not_go_unnoticed(tfidf, monkeypatch):
    def warnings(model):
        return tfidf("predict", "-m", model, "--text", "oil prices", "--quiet").err

    recorded = tfidf("train", TRAIN, "--stem", "english", "-o", "m.npz", "--json").json["stemmer_version"]
    assert (recorded[0], warnings("m.npz")) == ("3", "")
    assert "does not record the version of PyStemmer" in warnings(FIXTURES / "format1" / "model-abstaining.npz")
    monkeypatch.setattr("tfidf_cli.features.blocks.ngrams.stemming.installed_version", lambda: "4.0")
    assert f"stems from PyStemmer {recorded}, but 4.0 is installed" in warnings("m.npz")
    assert warnings(FIXTURES / "format1" / "model.npz") == ""
