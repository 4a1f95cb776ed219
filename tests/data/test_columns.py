from pathlib import Path

from helpers import TRAIN, news, write_csv


def test_columns_given_by_position_or_guessed_are_found_again(tfidf):
    texts, labels = news()
    Path("four.tsv").write_text("".join(f"{n}\t{texts[-n]}\t{texts[n]}\t{labels[n]}\n" for n in range(240)))
    tfidf("train", "four.tsv", "--text-column", 3, "--label-column", 4, "-C", 10, "-o", "m.npz")
    assert tfidf("evaluate", "four.tsv", "--model", "m.npz", "--json").json["accuracy"] == 1
    Path("t.csv").write_text(TRAIN.read_text().replace("text,label", "Feedback,Desk", 1))
    tfidf("train", "t.csv", "-o", "m.npz")
    Path("new.csv").write_text("Feedback\nOil prices climb as the producers cut supply\n")
    assert tfidf("predict", "new.csv", "--model", "m.npz").out == "Business\n"


def test_columns_named_in_training_are_found_again(tfidf):
    texts, labels = news()
    write_csv("train.csv", ["filler words"] * 240, ["x"] * 240, story=texts, desk=labels)
    tfidf("train", "train.csv", "--text-column", "story", "--label-column", "desk", "-o", "m.npz")
    assert tfidf("evaluate", "train.csv", "--model", "m.npz", "--json").json["accuracy"] > 0.95


def test_a_guessed_label_column_does_not_outrank_a_usual_one_later(tfidf):
    texts, labels = news()
    Path("train.csv").write_text(TRAIN.read_text().replace("text,label", "text,desk", 1))
    tfidf("train", "train.csv", "-o", "m.npz")
    write_csv("test.csv", texts, labels, desk=["night"] * 240)
    assert tfidf("evaluate", "test.csv", "--model", "m.npz", "--json").json["accuracy"] > 0.95
