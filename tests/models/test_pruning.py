from pathlib import Path

import numpy as np
from helpers import TEST, TRAIN, news

import tfidf_cli


def test_max_size_holds_and_reports_its_cost(tfidf):
    blocks = ["--block", "ngram_range: [1, 2]", "--block", "analyzer: char_wb, ngram_range: [2, 4]"]
    assert "Held-out accuracy" in tfidf("train", TRAIN, *blocks, "-C", 10, "--max-size", "30KB", "-o", "m.npz").err
    assert 28_000 < Path("m.npz").stat().st_size <= 30_000
    assert tfidf_cli.evaluate(TEST, model="m.npz")["accuracy"] > 0.7
    assert "too small" in tfidf("train", TRAIN, "--max-size", "1KB", "-o", "m.npz", status=2).err


def test_dropping_columns_equals_vectorising_with_fewer_terms():
    texts = news()[0]
    vectorizer = tfidf_cli.fit_vectorizer(
        TRAIN, blocks=[{"ngram_range": (1, 3)}, {"analyzer": "char_wb", "norm": "l1"}]
    )
    kept = np.random.default_rng(0).random(vectorizer.width) < 0.3
    (rows,) = vectorizer.map_rows(lambda rows: vectorizer.subset_rows(rows, kept), texts)
    assert abs(rows.to_scipy(kept.sum()) - vectorizer.subset(kept).transform(texts)).max() < 1e-6
