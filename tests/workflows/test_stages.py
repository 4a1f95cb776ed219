from pathlib import Path

import numpy as np
import scipy.sparse
from helpers import TEST, TRAIN, news, topics, write_csv
from sklearn.feature_extraction.text import TfidfVectorizer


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


def test_features_from_another_vectorizer_of_equal_width_are_refused(tfidf):
    tfidf("fit-vectorizer", TEST, "--max-features", 50, "-o", "other.npz")
    tfidf("transform", TEST, "--vectorizer", "other.npz", "-o", "features.npz")
    tfidf("train", TRAIN, "--max-features", 50, "-o", "model.npz")
    error = tfidf("evaluate", "features.npz", "--model", "model.npz", status=2).err
    assert "features.npz and model.npz come from different vectorizers" in error
    assert "already fitted" in tfidf("train", "features.npz", "--min-df", 3, "-o", "x.npz", status=2).err
