from pathlib import Path

import pytest
from helpers import TICKETS, TRAIN, as_csv, news, write_csv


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


@pytest.mark.parametrize(
    ("trained_on", "tested_on", "status"),
    [
        (["title", "description"], ["title"], 2),
        (["title", "description"], ["body"], 2),
        (["description"], ["title"], 2),
        (["story"], ["remark"], 2),
        (["title", "description"], ["text"], 0),
        (["description"], ["body"], 0),
    ],
)
def test_a_test_file_that_lacks_a_text_column_is_refused(tfidf, save, trained_on, tested_on, status):
    for name, columns in (("train.csv", trained_on), ("test.csv", tested_on)):
        save(as_csv([(*columns, "label"), *((*[text] * len(columns), label) for text, label in TICKETS)]), name)
    tfidf("train", "train.csv", "-o", "m.npz")
    assert ("training read" in tfidf("evaluate", "test.csv", "-m", "m.npz", status=status).err) == bool(status)


def test_without_a_header_the_number_of_text_columns_must_match(tfidf, save):
    tfidf("train", save(as_csv((label, text, text) for text, label in TICKETS)), "-o", "m.npz")
    assert "training read" in tfidf("evaluate", save(as_csv(row[::-1] for row in TICKETS)), "-m", "m.npz", status=2).err
    unlabelled = save(as_csv((text, text) for text, _ in TICKETS))
    assert tfidf("predict", unlabelled, "-m", "m.npz").out.split() == [label for _, label in TICKETS]
