import random

import numpy as np
import pytest
from helpers import TRAIN, topics
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import tfidf_cli


def test_filters_that_leave_nothing_or_surprise_are_explained(tfidf):
    assert "min_df 500 left 0 terms" in tfidf("fit-vectorizer", TRAIN, "--min-df", 500, "-o", "v", status=2).err
    assert "at most 1 document" in tfidf("fit-vectorizer", TRAIN, "--max-df", 1, "-o", "v").err
    assert "all 240 documents" in tfidf("fit-vectorizer", TRAIN, "--min-df", "1.0", "-o", "v", status=2).err
    assert "no effect" in tfidf("fit-vectorizer", TRAIN, "--analyzer", "char", "--stem", "english", "-o", "v").err


WORDS = [
    "the",
    "The",
    "cat",
    "CAT",
    "dog",
    "a",
    "I",
    "x1",
    "42",
    "_id",
    "it's",
    "co-op",
    "é",
    "café",
    "Ünïcode",
    "ΟΔΟΣ",
    "Σ",
    "straße",
    "привет",
    "한국어",
    "™",
    "ﬁn",
    "unbelievably",
]


GAPS = [" ", " ", " ", "  ", ", ", ".", "\n", "\t", "\xa0", "—", "\x1c", "\u2028", "😀"]


def random_texts(choose, words, count=40):
    return [
        "".join(choose.choice(words) + choose.choice(GAPS) for _ in range(choose.choice([0, 1, 5, 12, 30])))
        for _ in range(count)
    ]


def assert_same(ours, theirs, texts):
    assert ours.terms().tolist() == theirs.get_feature_names_out().tolist()
    np.testing.assert_allclose(ours.transform(texts).toarray(), theirs.transform(texts).toarray(), 1e-5, 1e-6)


PLAIN = r"(?u)\b\w\w+\b"


HARD_WORDS = ["किताब", "这家餐厅", "อร่อย", "cafe\u0301", "İstanbul", "❤️thanks"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(150))
def test_random_settings_match_scikit_learn(seed):
    choose = random.Random(seed)
    shortest = choose.randint(1, 4)
    shared = {
        "analyzer": choose.choice(["word", "word", "char", "char_wb"]),
        "ngram_range": (shortest, shortest + choose.randint(0, 2)),
        "min_df": choose.choice([1, 2, 0.05]),
        "max_df": choose.choice([1.0, 0.6, 20]),
        "lowercase": choose.random() < 0.7,
        "strip_accents": choose.choice([None, None, "unicode", "ascii"]),
        "norm": choose.choice(["l2", "l1", None]),
    }
    words = WORDS
    if shared["analyzer"] == "word":
        shared["stop_words"] = choose.choice([None, "english", ["cat", "42"]])
        if pattern := choose.choice([None, None, PLAIN, r"\S+", r"(\w)\w+"]):
            shared["token_pattern"], words = pattern, WORDS + HARD_WORDS
    tf, idf = choose.choice(["count", "log", "binary"]), choose.choice(["smooth", "unsmoothed", "none"])
    theirs = TfidfVectorizer(
        binary=tf == "binary", sublinear_tf=tf == "log", use_idf=idf != "none", smooth_idf=idf == "smooth", **shared
    )
    texts = random_texts(choose, words)
    try:
        theirs.fit(texts)
    except ValueError:
        with pytest.raises(tfidf_cli.TfidfError, match="No terms are left"):
            tfidf_cli.fit_vectorizer(texts=texts, tf=tf, idf=idf, **shared)
    else:
        ours = tfidf_cli.fit_vectorizer(texts=texts, tf=tf, idf=idf, **shared)
        assert_same(ours, theirs, texts + random_texts(choose, words))


def test_many_batches_match_scikit_learn(small_batches):
    texts, _ = topics(2000)
    settings = {"ngram_range": (1, 3), "min_df": 3, "max_df": 0.5}
    assert_same(tfidf_cli.fit_vectorizer(texts=texts, **settings), TfidfVectorizer(**settings).fit(texts), texts[:99])


def test_tokens_that_hold_spaces_are_in_scikit_learns_order():
    texts, settings = ["a b,z,a", "a,c,a b"], {"token_pattern": "[^,]+", "ngram_range": (1, 2)}
    assert_same(tfidf_cli.fit_vectorizer(texts=texts, **settings), TfidfVectorizer(**settings).fit(texts), texts)


@pytest.mark.parametrize("tf", ["count", "binary"])
@pytest.mark.parametrize("ngram_range", [(1, 3), (2, 3)])
@pytest.mark.parametrize("most", [1, 50, 700])
def test_max_features_keeps_the_most_frequent_with_ties_by_term(small_batches, tf, ngram_range, most):
    texts, _ = topics(600)
    counter = CountVectorizer(ngram_range=ngram_range, max_df=0.4, binary=tf == "binary")
    totals = counter.fit_transform(texts).sum(axis=0).A1
    expected = sorted(counter.get_feature_names_out()[np.argsort(-totals, kind="stable")[:most]])
    ours = tfidf_cli.fit_vectorizer(texts=texts, ngram_range=ngram_range, max_df=0.4, tf=tf, max_features=most)
    assert ours.terms().tolist() == expected


def test_row_order_does_not_change_a_vectorizer(small_batches):
    texts, _ = topics(900)
    first, second = (tfidf_cli.fit_vectorizer(texts=each, ngram_range=(1, 2)) for each in (texts, texts[::-1]))
    assert first.fingerprint == second.fingerprint


def test_worked_example_of_relative_tf_and_plain_idf():
    texts = ["the cat sat", "the dog ran fast", "the cat ran fast fast"]
    vectorizer = tfidf_cli.fit_vectorizer(texts=texts, stop_words=["the"], tf="relative", idf="plain", norm="none")
    row = dict(zip(vectorizer.terms().tolist(), vectorizer.transform(texts).toarray()[2], strict=True))
    assert row == pytest.approx({"cat": 0.101, "dog": 0, "fast": 0.203, "ran": 0.101, "sat": 0}, abs=5e-4)


def test_worked_example_of_the_defaults():
    texts = [
        "Bali is an island and not a country",
        "Peru is a country in South America",
        "A country is a country",
        "Japan is an island country",
    ]
    vectorizer = tfidf_cli.fit_vectorizer(texts=texts, stop_words="english")
    terms = vectorizer.terms().tolist()
    idf = dict.fromkeys(["america", "bali", "japan", "peru", "south"], 1.9163) | {"country": 1, "island": 1.5108}
    assert dict(zip(terms, vectorizer.idf, strict=True)) == pytest.approx(idf, abs=5e-5)
    row = {term: value for term, value in zip(terms, vectorizer.transform(texts).toarray()[0], strict=True) if value}
    assert row == pytest.approx({"bali": 0.7266, "country": 0.3792, "island": 0.5729}, abs=5e-5)


def test_relative_tf_counts_unknown_tokens_too():
    vectorizer = tfidf_cli.fit_vectorizer(texts=["cat"], tf="relative", idf="none", norm="none")
    assert vectorizer.transform(["cat and two dogs"]).toarray().tolist() == [[0.25]]
