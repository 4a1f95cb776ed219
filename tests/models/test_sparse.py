from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from helpers import TEST, TRAIN, catalogue, news, read_csv, write_csv
from scipy.special import softmax
from sklearn.preprocessing import normalize

import tfidf_cli
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers.sparse import SparseScorer, centroids
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import InMemory
from tfidf_cli.runtime.kernels.sparse import RowProduct, descend
from tfidf_cli.runtime.workers import Workers

CLASSES = 60
LABELS = LabelSpace(list(map(str, range(CLASSES))), multi_label=False)


def random_matrix(shape, density, seed):
    return scipy.sparse.random_array(shape, density=density, format="csr", dtype=np.float32, random_state=seed)


@pytest.mark.parametrize("density", [0.02, 0.5])  # few classes are touched, and all are
def test_a_shortlist_holds_the_best_of_the_dense_scores(density):
    rows, weights = random_matrix((50, 40), 0.2, 0), random_matrix((40, CLASSES), density, 1)
    scorer = SparseScorer(SparseMatrix.from_scipy(weights), -1.0, np.arange(8, dtype=np.int32), LABELS)
    table, dense = scorer.scores(SparseMatrix.from_scipy(rows)), (rows @ weights).toarray() - 1
    ranked = -np.sort(-dense, axis=1)
    np.testing.assert_allclose(table.values, np.c_[ranked[:, :8], ranked[:, 8:].mean(axis=1)], atol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(dense, table.shortlists, axis=1), ranked[:, :8], atol=1e-5)
    assert all(len(set(row)) == 8 for row in table.shortlists.tolist())


@pytest.mark.parametrize("density", [0.02, 0.5])
@pytest.mark.parametrize("multi_label", [False, True])
def test_descent_takes_the_dense_gradient_on_the_stored_weights(density, multi_label):
    rows, start = random_matrix((20, 40), 0.2, 0), random_matrix((40, CLASSES), density, 1)
    labels, weights, expected = np.arange(20) * 3, SparseMatrix.from_scipy(start), start.toarray()
    for row, label in zip(rows.toarray(), labels, strict=True):
        probabilities = 1 / (1 + np.exp(2 - row @ expected)) if multi_label else softmax(row @ expected)
        expected += 0.5 * np.outer(row, np.eye(CLASSES)[label] - probabilities) * (start.toarray() != 0)
    steps, product = np.full(20, 0.5, np.float32), RowProduct.empty(CLASSES)
    descend(
        SparseMatrix.from_scipy(rows),
        IntLists.singletons(labels),
        np.arange(20),
        steps,
        multi_label,
        -2.0,
        product,
        weights,
    )
    np.testing.assert_allclose(weights.to_scipy(CLASSES).toarray(), expected, atol=1e-4)


def test_each_term_keeps_its_strongest_centroids_across_shards_and_groups(monkeypatch):
    monkeypatch.setattr(centroids, "CLASSES_PER_TERM", 5)
    monkeypatch.setattr(centroids, "ENTRIES_AT_A_TIME", 500)
    rows, labels, weights = (
        random_matrix((300, 40), 0.2, 0),
        np.arange(300) % CLASSES,
        np.arange(300) % 7 / np.float32(2),
    )
    shard = Shard(SparseMatrix.from_scipy(rows), IntLists.singletons(labels), weights.astype(np.float32))
    shards = [InMemory(shard[part]) for part in np.array_split(np.arange(300), 3)]
    found = centroids.strongest_centroid_entries(TrainingSet(Workers(), shards, LABELS, 300, 40, rows.nnz), 1)
    dense = normalize((np.eye(CLASSES)[labels].T * weights) @ rows.toarray()).T
    np.testing.assert_allclose(found.values.reshape(40, 5), -np.sort(-dense, axis=1)[:, :5], atol=1e-3)
    np.testing.assert_allclose(found.values, dense[found.pattern.row_of_each_item(), found.columns], atol=1e-3)


@pytest.fixture
def many(tfidf):
    """train.csv and test.csv, with about a thousand classes. Some test rows are of classes that training lacks."""
    texts, labels = catalogue(16_000, classes=1500)
    write_csv("train.csv", texts[:6000], labels[:6000])
    write_csv("test.csv", texts[6000:], labels[6000:])
    return texts, labels


def test_train_chooses_it_says_so_and_reports_what_new_rows_get(tfidf, many):
    trained = tfidf("train", "train.csv", "-o", "m.npz", "--json")
    assert "the weights are sparse" in trained.err
    report = tfidf("evaluate", "test.csv", "-m", "m.npz", "--html", "report.html", "--json").json
    assert report["accuracy"] == pytest.approx(trained.json["held_out"]["accuracy"], abs=0.04)
    assert 0.6 < report["accuracy"] < report["top_3_accuracy"] < report["top_5_accuracy"]
    assert report["calibration_error"] < 0.05
    assert all(rows for answers in report["confusion"].values() for rows in answers.values())
    assert sum(sum(answers.values()) for answers in report["confusion"].values()) == 10_000
    assert "Commonest confusions" in Path("report.html").read_text()
    assert Path("report.html").stat().st_size < 200_000
    assert len(tfidf("evaluate", "test.csv", "-m", "m.npz").out.splitlines()) < 30


def test_it_is_as_accurate_as_dense_weights_at_a_fraction_of_the_size(tfidf, many):
    accuracies = []
    for name, flags in (("sparse", []), ("dense", ["-C", 10])):
        assert tfidf("train", "train.csv", *flags, "-o", name, "--json").json["settings"]["classifier"]["scorer"] == (
            None if flags else name
        )
        accuracies.append(tfidf("evaluate", "test.csv", "-m", name, "--json").json["accuracy"])
    assert accuracies[0] > accuracies[1] - 0.01
    assert Path("sparse").stat().st_size < Path("dense").stat().st_size / 20


def test_the_bytes_depend_on_neither_jobs_nor_memory(tfidf, many, small_batches):
    tfidf("train", "train.csv", "-j", 1, "--memory-limit", "1MB", "-o", "a.npz")
    tfidf("train", "train.csv", "-j", 3, "-o", "b.npz")
    assert Path("a.npz").read_bytes() == Path("b.npz").read_bytes()


def test_a_cut_off_and_a_size_limit_hold_together(tfidf, many):
    tfidf("train", "train.csv", "--target-accuracy", 0.9, "--max-size", "100KB", "-o", "m.npz")
    report = tfidf("evaluate", "test.csv", "-m", "m.npz", "--json").json
    assert (report["answered_accuracy"] >= 0.9, report["coverage"] > 0.2) == (True, True)
    assert Path("m.npz").stat().st_size <= 100_000


def test_answers_probabilities_and_explanations_agree(tfidf, many):
    text, model = many[0][-1], tfidf_cli.train("train.csv")
    model.save("m.npz")
    probabilities = model.predict_proba([text, ""])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert (
        model.predict([""])
        == [model.classes[probabilities[1].argmax()]]
        == [max(model.classes, key=many[1][:6000].count)]
    )
    (record,) = tfidf("predict", "-m", "m.npz", "--text", text, "--top-k", 3, "--json").records
    assert [own["probability"] for own in record["top"]] == pytest.approx(np.sort(probabilities[0])[:-4:-1])
    explanation = tfidf("explain", "-m", "m.npz", "--text", text, "--json").json
    assert explanation["label"] == record["predicted"]
    assert explanation["score"] == pytest.approx(
        model.scorer.scores(model.vectorizer.transform_texts(model.vectorizer.read_texts([text]))).values[0, 0]
    )
    assert len(tfidf("explain", "-m", "m.npz", "--json").json["classes"]) == len(model.classes)
    assert "Lower --top-k" in tfidf("predict", "-m", "m.npz", "--text", text, "--top-k", 33, status=2).err


def test_multi_label_data(tfidf, many):
    texts, labels = many
    rows = [
        (f"{a} {b}", f"{x}|{y}") for a, b, x, y in zip(texts[::2], texts[1::2], labels[::2], labels[1::2], strict=True)
    ]
    write_csv("train.csv", *zip(*rows[:6000], strict=True))
    write_csv("test.csv", *zip(*rows[6000:], strict=True))
    trained = tfidf("train", "train.csv", "--label-separator", "|", "-o", "m.npz", "--json").json
    report = tfidf("evaluate", "test.csv", "-m", "m.npz", "--json").json
    assert report["micro_f1"] == pytest.approx(trained["held_out"]["micro_f1"], abs=0.04)
    assert (report["precision_at_1"] > 0.7, report["micro_f1"] > 0.55, report["calibration_error"] < 0.1) == (True,) * 3


def test_tune_run_and_audit_use_it(tfidf, many):
    assert (
        tfidf("tune", "train.csv", "-o", "m.npz", "--config-out", "c.yaml", "--json").json["settings"]["classifier"][
            "scorer"
        ]
        == "sparse"
    )
    tfidf("train", "--config", "c.yaml", "-o", "again.npz")
    assert Path("m.npz").read_bytes() == Path("again.npz").read_bytes()
    assert tfidf("run", "c.yaml", "--cv", 2, "--json").json[0]["accuracy"] > 0.4
    assert "weights are sparse" in tfidf("audit", "train.csv", "-o", "review.csv").err
    assert min(many[1][:6000].count(row["label"]) for row in read_csv("review.csv")) > 1


@pytest.mark.parametrize("relabel", [str, lambda label: label == "Sports"])
def test_it_can_be_forced_on_few_classes(tfidf, relabel):
    for name, (texts, labels) in (("train.csv", news(TRAIN)), ("test.csv", news(TEST))):
        write_csv(name, texts, map(relabel, labels))
    tfidf("train", "train.csv", "--scorer", "sparse", "--class-weight", "balanced", "-o", "m.npz")
    assert tfidf("evaluate", "test.csv", "-m", "m.npz", "--json").json["accuracy"] > 0.75
    explanation = tfidf("explain", "-m", "m.npz", "--text", "a late goal wins the cup final", "--json").json
    assert (explanation["label"], explanation["score"] > 0) == (str(relabel("Sports")), True)


def test_what_cannot_work_is_refused(tfidf, many, monkeypatch):
    train = ["train", "train.csv", "-o", "m.npz"]
    assert "is a logistic regression" in tfidf(*train, "--scorer", "sparse", "--classifier", "svm", status=2).err
    dense = ["--scorer", "dense", "--ngram-range", 1, 3, "--memory-limit", "300MB"]
    assert "Pass --scorer sparse" in tfidf(*train, *dense, status=2).err
    monkeypatch.setattr("tfidf_cli.data.labels.checks.MAX_CLASSES", 500)
    assert "the limit is 500 classes" in tfidf(*train, status=2).err


def test_a_recall_that_the_shortlists_cannot_give_is_refused(tfidf):
    texts, labels = catalogue(6000, classes=300)
    joined = [f"{label}|{'unrelated' if row % 100 == 0 else f'c{row % 2}'}" for row, label in enumerate(labels)]
    write_csv("data.csv", texts, joined)
    flags = ["--label-separator", "|", "--scorer", "sparse", "--target-recall", "unrelated=0.9"]
    assert "missing from a row's shortlist" in tfidf("train", "data.csv", *flags, "-o", "m.npz", status=1).err
