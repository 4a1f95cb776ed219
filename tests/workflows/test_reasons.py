import string
from collections import Counter

import pytest
from helpers import TEST, TRAIN, news, read_csv, transactions, write_csv

TEXTS = [*news(TEST)[0][:15], "", '  "Oil," said\tOIL:\n oil! ', "zzzz", "Cafe\u0301 ÖL \u00a0prices… 🙂"]
MODELS = [
    [],
    ["--stop-words", "english", "--stem", "english", "--strip-accents"],
    ["--analyzer", "char_wb", "--ngram-range", 2, 4],
    ["--analyzer", "char", "--ngram-range", 2, 4],
    ["--block", "tokens: words", "--block", "analyzer: char_wb, ngram_range: [2, 4]", "--term-weights", "nb"],
    ["--scorer", "sparse"],
]


def reasons_of(tfidf, texts, count=1000):
    write_csv("new.csv", texts, [""] * len(texts), id=range(len(texts)))
    records = tfidf("predict", "new.csv", "-m", "m.npz", "--explain", count, "--json").records
    return [list(zip(record["reasons"], record["contributions"], strict=True)) for record in records]


@pytest.mark.parametrize("flags", MODELS)
def test_reasons_are_whole_words_with_their_part_of_the_score(tfidf, flags):
    tfidf("train", TRAIN, *flags, "-o", "m.npz")
    texts = TEXTS[:-1]
    explanations = tfidf("explain", "-m", "m.npz", "--json", *(f"--text={text}" for text in texts)).json
    for reasons, explanation in zip(reasons_of(tfidf, texts), explanations, strict=True):
        by_word = Counter()
        for piece in explanation["highlights"]:
            by_word[piece["text"].strip(string.punctuation).lower() or piece["text"]] += piece["contribution"]
        assert by_word.total() + explanation["intercept"] == pytest.approx(explanation["score"])
        assert {word.lower(): value for word, value in reasons} == pytest.approx(dict(+by_word), abs=1e-4)
        assert [value for _, value in reasons] == sorted((value for _, value in reasons), reverse=True)


@pytest.mark.parametrize("flags", [*MODELS, ["--ngram-range", 1, 3, "--tokens", "all"]])
def test_a_text_gets_the_same_reasons_alone_as_among_others(tfidf, flags):
    tfidf("train", TRAIN, *flags, "-o", "m.npz")
    together = reasons_of(tfidf, TEXTS)
    assert [reasons_of(tfidf, [text], 3)[0] for text in TEXTS] == [reasons[:3] for reasons in together]


def test_each_word_and_phrase_gets_the_contribution_of_its_own_term(tfidf):
    write_csv("t.csv", ["dog bites man", "dog man bites", "man dog"], ["a", "b", "b"])
    tfidf("train", "t.csv", "--ngram-range", 1, 3, "-C", 100, "-o", "m.npz")
    text = "dog bites man dog bites man dog man bites"
    terms = tfidf("explain", "-m", "m.npz", "--text", text, "--json").json["terms"]
    expected = {term["term"]: term["contribution"] for term in terms if term["contribution"] > 0}
    assert dict(reasons_of(tfidf, [text])[0]) == pytest.approx(expected, abs=1e-4)


def test_a_phrase_is_given_as_it_was_written_and_for_the_right_one_of_two_classes(tfidf):
    write_csv("t.csv", ["not good", "not bad", "good", "bad"] * 5, ["neg", "pos", "pos", "neg"] * 5)
    tfidf("train", "t.csv", "--ngram-range", 1, 2, "-C", 100, "-o", "m.npz")
    found = reasons_of(tfidf, ["It was Not  good.", "(not bad)", "Good!"], 1)
    assert [reason for ((reason, _),) in found] == ["Not  good", "not bad", "Good"]


@pytest.mark.parametrize(
    ("texts", "flags", "text", "expected"),
    [
        (["价格上涨", "比赛结束"], [], "今天石油价格很高", {"价", "格", "价格"}),
        (["new york", "old town"], ["--token-pattern", r"\w+ \w+"], "New York again", {"new york"}),
    ],
)
def test_where_words_cannot_be_told_the_terms_are_given(tfidf, texts, flags, text, expected):
    tfidf("train", write_csv("t.csv", texts, ["a", "b"]), *flags, "-C", 1, "-o", "m.npz")
    assert {reason for reason, _ in reasons_of(tfidf, [text, "x"])[0]} == expected


def test_other_columns_are_reasons_too_and_a_table_joins_them(tfidf):
    transactions(300).to_csv("t.csv", index=False)
    blocks = ["--block", "column: memo", "--block", "kind: category, column: channel"]
    tfidf("train", "t.csv", *blocks, "-o", "m.npz")
    tfidf("predict", "t.csv", "-m", "m.npz", "--explain", 2, "-o", "out.csv")
    firsts = {row["reasons"].split(" | ")[0] for row in read_csv("out.csv") if row["predicted"] == "cash"}
    assert firsts == {"(channel: atm)"}


def test_explain_takes_files_but_not_features(tfidf, model):
    records = tfidf("explain", TEST, "-m", model, "--top", 2, "--json").records
    assert records == tfidf("predict", TEST, "-m", model, "--explain", 2, "--json").records
    first, lines = records[0], tfidf("explain", TEST, "-m", model, "--top", 1).out.splitlines()
    assert (len(lines), lines[0]) == (
        60,
        f"{first['predicted']}\t{first['reasons'][0]} {first['contributions'][0]:+.2f}",
    )
    write_csv("one.csv", ["oil prices and the cup"], [""])
    assert tfidf("explain", "one.csv", "-m", model, "--label", "Sports", "--json").records[0]["reasons"][0] == "cup"
    assert "\tfor Sports: cup +" in tfidf("explain", "one.csv", "-m", model, "--label", "Sports").out
    tfidf("transform", TEST, "--vectorizer", model, "-o", "f.npz")
    assert "Give the text" in tfidf("explain", "f.npz", "-m", model, status=2).err
