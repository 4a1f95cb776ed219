import io
import json
import zipfile
from pathlib import Path

import numpy as np
from helpers import FIXTURES, TEST, TRAIN, news

import tfidf_cli


def rewritten(model, header=None, **arrays):
    members = dict(np.load(model)) | arrays
    members["header"] = np.array(json.dumps(json.loads(members["header"].item()) | (header or {})).encode())
    np.savez("changed.npz", **members)
    return "changed.npz"


def test_unusable_artifacts_get_their_own_messages(tfidf, model):
    def error(path):
        return tfidf("predict", "--model", path, "--text", "oil", status=2).err

    Path("cut.npz").write_bytes(model.read_bytes()[:5000])
    np.savez("foreign.npz", weights=np.ones(3))
    np.savez("pickled.npz", header=np.array([{"kind": "model"}], object))
    assert "damaged or incomplete" in error("cut.npz")
    assert "not a tfidf artifact" in error("foreign.npz")
    assert "not a tfidf artifact" in error(TRAIN)
    assert "damaged" in error("pickled.npz")
    assert "newer tfidf" in error(rewritten(model, {"format_version": 99}))
    assert "altered" in error(rewritten(model, {"classes": ["a", "b", "c", "d"]}))
    assert "altered" in error(rewritten(model, intercepts=np.ones(4, np.float32)))
    assert "is a vectorizer file, but a model file is needed" in error(FIXTURES / "format2" / "vectorizer.npz")
    assert "No such file" in error("missing.npz")


def test_no_flipped_byte_changes_an_answer_or_crashes(tmp_path):
    original, path = (FIXTURES / "format2" / "model.npz").read_bytes(), tmp_path / "model.npz"
    texts = news(TEST)[0]
    expected, refused = tfidf_cli.load(FIXTURES / "format2" / "model.npz").predict_proba(texts), 0
    for at in range(0, len(original), 23):
        path.write_bytes(original[:at] + bytes([original[at] ^ 0x55]) + original[at + 1 :])
        try:
            assert (tfidf_cli.load(path).predict_proba(texts) == expected).all()
        except tfidf_cli.TfidfError:
            refused += 1
    assert refused > 0.7 * len(original) / 23


def test_a_declared_size_is_not_believed(tfidf):
    lie = io.BytesIO()
    np.lib.format.write_array_header_1_0(lie, {"descr": "|S1", "fortran_order": False, "shape": (10**13,)})
    with zipfile.ZipFile("huge.npz", "w") as archive:
        archive.writestr("header.npy", lie.getvalue())
    assert "declared size" in tfidf("inspect", "huge.npz", status=2).err
