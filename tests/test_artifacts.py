import io
import json
import os
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from conftest import COMMAND, TEST, TRAIN, news, process, topics, write_csv
from sklearn.feature_extraction.text import TfidfVectorizer

import tfidf_cli
from tfidf_cli import artifacts

FIXTURES = Path(__file__).parent / "fixtures"


def test_stages_give_the_same_model_as_one_command(tfidf):
    tfidf("fit-vectorizer", TRAIN, "--ngram-range", 1, 2, "-o", "vectorizer.npz")
    tfidf("transform", TRAIN, "--vectorizer", "vectorizer.npz", "-o", "train.npz")
    tfidf("train", "train.npz", "-o", "staged.npz")
    tfidf("train", TRAIN, "--vectorizer", "vectorizer.npz", "-o", "given.npz")
    tfidf("train", TRAIN, "--ngram-range", 1, 2, "-o", "direct.npz")
    assert Path("staged.npz").read_bytes() == Path("given.npz").read_bytes() == Path("direct.npz").read_bytes()
    assert (
        tfidf("predict", "train.npz", "--model", "direct.npz").out
        == tfidf("predict", TRAIN, "--model", "direct.npz").out
    )
    theirs = TfidfVectorizer(ngram_range=(1, 2)).fit(news()[0])
    assert abs(scipy.sparse.load_npz("train.npz") - theirs.transform(news()[0])).max() < 1e-6
    terms, idf = zip(
        *(line.split("\t") for line in tfidf("inspect", "train.npz", "--terms").out.splitlines()), strict=True
    )
    assert list(terms) == theirs.get_feature_names_out().tolist()
    np.testing.assert_allclose(list(map(float, idf)), theirs.idf_)


def test_bytes_depend_on_neither_jobs_nor_memory(tfidf, small_batches):
    write_csv("data.csv", *topics(3000), id=range(3000))
    made = []
    for how in (["--jobs", 1], ["--jobs", 5], ["--memory-limit", "50KB"]):
        tfidf("fit-vectorizer", "data.csv", "--ngram-range", 1, 3, "--min-df", 2, "-o", "v.npz", *how)
        tfidf("transform", "data.csv", "--vectorizer", "v.npz", "-o", "f.npz", *how)
        tfidf("train", "f.npz", "--classifier", "svm", "--term-weights", "nb", "-o", "m.npz", *how)
        made.append([Path(name).read_bytes() for name in ("v.npz", "f.npz", "m.npz")])
    assert made[0] == made[1] == made[2]
    assert tfidf("predict", "f.npz", "--model", "m.npz", "--json").records[2999]["id"] == "2999"


def test_version_1_artifacts_still_open(tfidf):
    for kind in ("vectorizer", "features", "model"):
        report = tfidf("inspect", FIXTURES / f"{kind}-v1.npz", "--json").json
        assert (report["kind"], report["format_version"], report["vocabulary"]) == (kind, 1, 130)
    features, model = (tfidf_cli.load(FIXTURES / f"{kind}-v1.npz") for kind in ("features", "model"))
    texts, labels = news(TEST)
    assert features.labels == labels
    assert abs(tfidf_cli.load(FIXTURES / "vectorizer-v1.npz").transform(texts) - features.matrix).max() < 1e-6
    expected = json.loads((FIXTURES / "probabilities-v1.json").read_text())
    np.testing.assert_allclose(model.predict_proba(texts[: len(expected)]), expected, atol=1e-5)
    assert (
        tfidf("evaluate", FIXTURES / "features-v1.npz", "--model", FIXTURES / "model-v1.npz", "--json").json["rows"]
        == 60
    )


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
    assert "newer tfidf" in error(rewritten(model, {"format_version": 2}))
    assert "altered" in error(rewritten(model, {"classes": ["a", "b", "c", "d"]}))
    assert "altered" in error(rewritten(model, intercepts=np.ones(4, np.float32)))
    assert "is a vectorizer file, but a model file is needed" in error(FIXTURES / "vectorizer-v1.npz")
    assert "No such file" in error("missing.npz")


def test_no_flipped_byte_changes_an_answer_or_crashes(tmp_path):
    original, path = (FIXTURES / "model-v1.npz").read_bytes(), tmp_path / "model.npz"
    texts = news(TEST)[0]
    expected, refused = tfidf_cli.load(FIXTURES / "model-v1.npz").predict_proba(texts), 0
    for at in range(0, len(original), 23):
        path.write_bytes(original[:at] + bytes([original[at] ^ 0x55]) + original[at + 1 :])
        try:
            assert (tfidf_cli.load(path).predict_proba(texts) == expected).all()
        except tfidf_cli.TfidfError:
            refused += 1
    assert refused > 0.7 * len(original) / 23


def test_well_formed_nonsense_is_refused_before_a_kernel_sees_it(tfidf, model):
    header, arrays = tfidf_cli.load(model).saved()
    for name, array in {"block0_columns": arrays["block0_columns"] + 9, "weights": arrays["weights"][:5]}.items():
        artifacts.save("bad.npz", "model", header, arrays | {name: array})
        assert "is not valid" in tfidf("predict", "--model", "bad.npz", "--text", "oil", status=2).err


def test_a_declared_size_is_not_believed(tfidf):
    lie = io.BytesIO()
    np.lib.format.write_array_header_1_0(lie, {"descr": "|S1", "fortran_order": False, "shape": (10**13,)})
    with zipfile.ZipFile("huge.npz", "w") as archive:
        archive.writestr("header.npy", lie.getvalue())
    assert "declared size" in tfidf("inspect", "huge.npz", status=2).err


def test_features_from_another_vectorizer_of_equal_width_are_refused(tfidf):
    tfidf("fit-vectorizer", TEST, "--max-features", 50, "-o", "other.npz")
    tfidf("transform", TEST, "--vectorizer", "other.npz", "-o", "features.npz")
    tfidf("train", TRAIN, "--max-features", 50, "-o", "model.npz")
    error = tfidf("evaluate", "features.npz", "--model", "model.npz", status=2).err
    assert "features.npz and model.npz come from different vectorizers" in error
    assert "already fitted" in tfidf("train", "features.npz", "--min-df", 3, "-o", "x.npz", status=2).err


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


def test_an_artifact_can_be_written_to_a_pipe_but_not_to_a_dash(tfidf, tmp_path):
    assert "needs a file name" in tfidf("train", TRAIN, "-o", "-", status=2).err
    tfidf("train", TRAIN, "-o", "m.npz")
    assert process("train", TRAIN, "-o", "/dev/stdout").stdout.startswith((tmp_path / "m.npz").read_bytes())
