"""Artifacts whose checksums hold but whose contents are wrong. No kernel may ever see them."""

import json
import zipfile

import numpy as np
import pytest
from helpers import FIXTURES

import tfidf_cli
from tfidf_cli.artifacts.writer import Contents, save_artifact

SAVED = FIXTURES / "format2"


def forged(name, header=lambda header: None, **changes):
    """A copy with valid checksums, after a function has edited its header and others have replaced its arrays."""
    arrays = dict(np.load(SAVED / f"{name}.npz"))
    fields = json.loads(arrays.pop("header").item())
    header(fields)
    arrays |= {member: np.asarray(change(arrays[member])) for member, change in changes.items()}
    save_artifact("forged.npz", fields["kind"], Contents(fields, arrays))
    return "forged.npz"


OF_ANY_LENGTH = {"header", "shape", "format", "row_sample"}


def with_first(value):
    def change(array):
        changed = array.astype(np.result_type(array, np.min_scalar_type(value)))
        changed.flat[0] = value
        return changed

    return change


def without_last(array):
    return array[:-1]


def members(name):
    with zipfile.ZipFile(SAVED / f"{name}.npz") as archive:
        return sorted({member.removesuffix(".npy") for member in archive.namelist()} - OF_ANY_LENGTH)


def test_an_unchanged_copy_loads(tfidf):
    assert tfidf_cli.load(forged("model")).classes == tfidf_cli.load(SAVED / "model.npz").classes


@pytest.mark.parametrize(
    ("name", "member"),
    [
        (name, member)
        for name in ("model-abstaining", "model-sparse", "features-multi-label")
        for member in members(name)
    ],
)
@pytest.mark.parametrize(
    "change", [without_last, lambda array: array[:1], lambda array: np.concatenate([array, array[-1:]])]
)
def test_every_length_is_checked(tfidf, name, member, change):
    with pytest.raises(tfidf_cli.TfidfError, match="damaged"):
        tfidf_cli.load(forged(name, **{member: change}))


@pytest.mark.parametrize(
    ("name", "member", "value"),
    [
        *[("model-abstaining", member, np.nan) for member in ("weights", "intercepts", "term_weights")],
        ("model", "weights", np.inf),
        *[("model-sparse", member, 60_000) for member in ("weight_classes", "weights_per_term", "default_classes")],
        *[
            ("model", f"block0_{member}", 60_000)
            for member in ("prefixes_2", "lasts_2", "columns", "df", "token_offsets")
        ],
        *[("model", f"block0_{member}", -1) for member in ("prefixes_2", "lasts_2", "columns")],
        ("model", "block0_df", 0),
        ("model", "block0_token_bytes", 0xF0),
        *[("features-multi-label", member, 60_000) for member in ("indices", "indptr", "label_ids", "id_offsets")],
        *[("features-multi-label", member, np.nan) for member in ("data", "weights")],
        ("features-multi-label", "weights", -1),
        ("features-multi-label", "id_bytes", 0xF0),
    ],
)
def test_every_index_and_number_is_checked(tfidf, name, member, value):
    with pytest.raises(tfidf_cli.TfidfError, match="is not valid"):
        tfidf_cli.load(forged(name, **{member: with_first(value)}))


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("model", lambda header: header["decision"].update(threshold_class=4)),
        ("model", lambda header: header["decision"].update(scale="1")),
        ("model", lambda header: header["decision"].update(scale=1e300)),
        ("model", lambda header: header.update(classes=["a", "a", "b", "c"])),
        ("model", lambda header: header["vectorizer"]["blocks"][0].update(documents=0)),
        ("model", lambda header: header["vectorizer"]["blocks"][0]["settings"].update(stop_words="words.txt")),
        ("model-multi-label", lambda header: header["decision"]["thresholds"].pop()),
        ("features", lambda header: header.update(rows=59)),
    ],
)
def test_the_header_is_checked(tfidf, name, edit):
    with pytest.raises(tfidf_cli.TfidfError, match="is not valid"):
        tfidf_cli.load(forged(name, edit))


@pytest.mark.parametrize(
    "edit",
    [
        lambda header: header.update(format_version=99, vectorizer=None),
        lambda header: header.update(kind="index"),
        lambda header: header["vectorizer"]["blocks"][0].update(kind="images"),
        lambda header: header["vectorizer"]["blocks"][0]["settings"].update(skip_grams=2),
        lambda header: header["vectorizer"]["blocks"][0]["settings"].update(tf="bm25"),
        lambda header: header["vectorizer"]["data"].update(language_column="lang"),
        lambda header: header["scorer"].update(kind="forest"),
        lambda header: header["classifier"].update(penalty="l1"),
        lambda header: header["decision"].update(costs=[1, 2]),
    ],
)
def test_what_a_later_release_could_add_is_called_newer(tfidf, edit):
    error = tfidf("predict", "-m", forged("model", edit), "--text", "oil", status=2).err
    assert "from a newer tfidf" in error
    assert "damaged" not in error
