import pytest
from helpers import TEST, TRAIN, news, read_csv, topics, write_csv


def test_a_model_that_abstains_is_described_by_its_answers(tfidf, hard_topics):
    tfidf("train", "train.csv", "-C", 3, "-o", "plain.npz")
    tfidf("train", "train.csv", "-C", 3, "--target-accuracy", 0.95, "-o", "router.npz")
    first_words = [line.split()[0] for line in tfidf("evaluate", "test.csv", "-m", "router.npz").out.splitlines()[:2]]
    assert first_words == ["coverage", "answered_accuracy"]
    router = tfidf("compare", "test.csv", "-m", "plain.npz", "-m", "router.npz", "--json").json["models"][1]
    assert router["coverage"] < 0.9
    assert (router["verdict"], router["changed_classes"]) == ("within sampling error", [])


@pytest.mark.parametrize("flags", [[], ["--max-size", "15KB"]])
def test_scoring_the_training_rows_is_pointed_out(tfidf, flags):
    tfidf("train", TRAIN, *flags, "-o", "m.npz")
    write_csv("part.csv", *(column[:40] for column in news()))
    assert "100% of these rows are training rows" in tfidf("evaluate", "part.csv", "-m", "m.npz").err
    assert "training rows" not in tfidf("evaluate", TEST, "-m", "m.npz").err


def test_many_classes_fit_on_a_screen_with_the_weakest_first(tfidf):
    texts, labels = topics(3000, 77)
    tfidf("train", write_csv("a.csv", texts[:1500], labels[:1500]), "-C", 10, "-o", "m.npz")
    command = "evaluate", write_csv("b.csv", texts[1500:], labels[1500:]), "-m", "m.npz"
    lines, classes = tfidf(*command).out.splitlines(), tfidf(*command, "--json").json["classes"]
    shown = [classes[words[0]]["f1"] for words in map(str.split, lines) if words and words[0] in classes]
    assert len(lines) < 24
    assert shown == sorted(figures["f1"] for figures in classes.values())[:5]


def test_a_weak_model_does_not_make_clean_rows_suspect(tfidf):
    write_csv("clean.csv", *topics(600, 12, signal=0.12))
    assert tfidf("train", "clean.csv", "-o", "m.npz", "--json").json["held_out"]["accuracy"] < 0.7
    assert tfidf("audit", "clean.csv", "--json").json["suspect_share"] < 0.25


def test_audit_lists_near_copies_in_the_training_data(tfidf):
    texts, labels = news()
    write_csv("t.csv", [*texts, f"Re: {texts[4]} Sent from my phone"], [*labels, labels[4]])
    tfidf("audit", "t.csv", "--findings", "f.csv")
    found = [row for row in read_csv("f.csv") if row["finding"] == "near_duplicate_rows"]
    assert [(row["row"], row["same_as_training_row"]) for row in found] == [(str(len(texts) + 1), "5")]


def test_explain_gives_the_answer_of_predict(tfidf, model):
    flags = "-m", model, "--text", "the", "--min-confidence", 0.9
    assert tfidf("predict", *flags).out == "ABSTAIN\n"
    assert tfidf("explain", *flags).out.startswith("The answer is ABSTAIN.")


def test_a_word_that_any_block_used_is_not_unknown(tfidf):
    tfidf("train", TRAIN, "--block", "min_df: 20", "--block", "min_df: 1", "-C", 1, "-o", "m.npz")
    report = tfidf("explain", "-m", "m.npz", "--text", "oil zzzz", "--json").json
    assert ([term["term"] for term in report["terms"]], report["unknown"]) == (["oil"], ["zzzz"])
