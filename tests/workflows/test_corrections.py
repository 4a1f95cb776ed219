from pathlib import Path

import pandas as pd
import pytest
from helpers import as_csv, topics, write_config_file, write_csv

import tfidf_cli

TEXTS, LABELS = topics(300, signal=0.6)
IDS = [f"{number:04}" for number in range(300)]
WRONG_ROWS = (3, 50, 120)
NOISY = [f"c{(int(label[1]) + 1) % 3}" if row in WRONG_ROWS else label for row, label in enumerate(LABELS)]


def assert_as_if_right(tfidf, *arguments, command="train", **columns):
    """The corrected data must give the very model that the right labels give."""
    tfidf(command, write_csv("right.csv", TEXTS, LABELS, **columns), "-o", "right.npz")
    result = tfidf(command, write_csv("noisy.csv", TEXTS, NOISY, **columns), *arguments, "-o", "m.npz", "--json")
    assert Path("m.npz").read_bytes() == Path("right.npz").read_bytes()
    return result


@pytest.mark.parametrize("command", ["train", "tune"])
def test_by_id(tfidf, save, command):
    rows = [("id", "label"), *((IDS[row], LABELS[row]) for row in (*WRONG_ROWS, 7)), ("9999", "c0"), (IDS[8], "")]
    result = assert_as_if_right(tfidf, "--corrections", save(as_csv(rows)), command=command, id=IDS)
    assert result.json["corrections"] == {"rows": 5, "changed": 3, "unmatched": ["9999"]}
    assert "1 correction matched no row: '9999'" in result.err


def test_by_text_whatever_its_case_and_spacing(tfidf):
    sheet = write_csv("fix.csv", [f" {TEXTS[row].upper()}" for row in WRONG_ROWS], [LABELS[row] for row in WRONG_ROWS])
    assert assert_as_if_right(tfidf, "--corrections", sheet).json["corrections"]["changed"] == 3


@pytest.mark.parametrize("columns", [{}, {"id": IDS}])
def test_the_sheet_from_audit(tfidf, columns):
    tfidf("audit", write_csv("noisy.csv", TEXTS, NOISY, **columns), "--top", 10, "-o", "review.xlsx")
    unedited = tfidf("train", "noisy.csv", "--corrections", "review.xlsx", "-o", "m.npz", "--json")
    assert unedited.json["corrections"]["changed"] == 0
    sheet = pd.read_excel("review.xlsx", dtype=str, engine="openpyxl")
    sheet.assign(label=[LABELS[TEXTS.index(text)] for text in sheet["text"]]).to_excel("review.xlsx", index=False)
    assert_as_if_right(tfidf, "--corrections", "review.xlsx", **columns)


def test_audit_replaces_its_sheet_only_until_that_is_edited(tfidf):
    write_csv("noisy.csv", TEXTS, NOISY)
    for _ in range(2):
        tfidf("audit", "noisy.csv", "--top", 5, "-o", "review.csv")
    sheet = pd.read_csv("review.csv")
    sheet.assign(label=sheet["suggested"]).to_csv("review.csv", index=False)
    assert "would be lost" in tfidf("audit", "noisy.csv", "-o", "review.csv", status=2).err
    assert list(pd.read_csv("review.csv")["label"]) == list(sheet["suggested"])


def changed_rows(tfidf, *data):
    return tfidf("train", *data, "--corrections", "fix.csv", "-o", "m.npz", "--json").json["corrections"]["changed"]


def test_a_text_corrects_its_copies_but_a_sheet_from_audit_names_one(tfidf):
    write_csv("data.csv", [*TEXTS, TEXTS[0]], [*LABELS, LABELS[0]])
    write_csv("fix.csv", TEXTS[:1], ["other"])
    assert changed_rows(tfidf, "data.csv") == 2
    write_csv("fix.csv", TEXTS[:1], ["other"], row=[301], suggested=["other"])
    assert changed_rows(tfidf, "data.csv") == 1


def test_files_that_both_count_their_ids_from_the_start(tfidf, save):
    write_csv("january.csv", TEXTS[:150], LABELS[:150], id=IDS[:150])
    write_csv("february.csv", TEXTS[150:], LABELS[150:], id=IDS[:150])
    tfidf("audit", "february.csv", "--top", 20, "-o", "fix.csv")
    assert changed_rows(tfidf, "january.csv", "february.csv") == 0
    assert "other data" in tfidf("train", "january.csv", "--corrections", "fix.csv", "-o", "m.npz", status=2).err
    by_id = ["--corrections", save("id,label\n0003,c0\n"), "-o", "m.npz"]
    assert "different rows" in tfidf("train", "january.csv", "february.csv", *by_id, status=2).err


def test_the_sheet_from_predict(tfidf):
    tfidf("train", write_csv("noisy.csv", TEXTS, NOISY, id=IDS), "-o", "first.npz")
    tfidf("predict", "noisy.csv", "-m", "first.npz", "-o", "answers.csv")
    sheet = pd.read_csv("answers.csv", dtype=str)
    sheet.assign(predicted=LABELS).to_csv("answers.csv", index=False)
    assert_as_if_right(tfidf, "--corrections", "answers.csv", id=IDS)


def test_the_later_sheet_holds_but_one_sheet_may_not_disagree_with_itself(tfidf, save):
    first = save(as_csv([("id", "label"), *((IDS[row], "other") for row in WRONG_ROWS)]), "first.csv")
    second = save(as_csv([("id", "label"), *((IDS[row], LABELS[row]) for row in WRONG_ROWS)]), "second.csv")
    assert_as_if_right(tfidf, "--corrections", first, "--corrections", second, id=IDS)
    both = save("id,label\n0003,c0\n0003,c1\n")
    assert "two labels" in tfidf("train", "noisy.csv", "--corrections", both, "-o", "m.npz", status=2).err


@pytest.mark.parametrize("command", [["train", "-o", "m.npz"], ["tune", "-o", "m.npz"], ["audit"]])
def test_an_id_with_two_labels_is_pointed_out(tfidf, command):
    write_csv("noisy.csv", TEXTS, NOISY, id=IDS)
    write_csv("fix.csv", TEXTS[2:4], LABELS[2:4], id=IDS[2:4])
    assert "different labels to 1 id: '0003'" in tfidf(*command, "noisy.csv", "fix.csv").err


def test_label_sets_and_labels_from_python(tfidf, save):
    frame = pd.DataFrame({"id": IDS, "text": TEXTS, "label": [[label] for label in LABELS]})
    model = tfidf_cli.train(frame, corrections=save('id,label\n0003,"c0,extra"\n0004,extra\n'))
    right = tfidf_cli.train(frame.assign(label=[*frame["label"][:3], ["c0", "extra"], ["extra"], *frame["label"][5:]]))
    assert model.predict_proba(TEXTS).tolist() == right.predict_proba(TEXTS).tolist()
    frame["label"] = [int(label[1]) for label in LABELS]
    assert tfidf_cli.train(frame, corrections=save("id,label\n0003,7\n")).classes == [0, 1, 2, 7]


def test_run_corrects_the_training_rows(tfidf, save):
    write_csv("noisy.csv", TEXTS, NOISY, id=IDS)
    save(as_csv([("id", "label"), *((IDS[row], LABELS[row]) for row in WRONG_ROWS)]), "fix.csv")
    write_csv("right.csv", TEXTS, LABELS, id=IDS)
    fixed = write_config_file("data: {train: noisy.csv, corrections: fix.csv, cv: 3}", "fixed.yaml")
    right = write_config_file("data: {train: right.csv, cv: 3}", "right.yaml")
    scores = [tfidf("run", config, "--json").json[0]["log_loss"] for config in (fixed, right)]
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    ("sheet", "remedy"), [("id,note\n1,x\n", "Call that column 'label'"), ("label,n\nc0,1\n", "Add 'id'")]
)
def test_a_sheet_that_cannot_be_used_is_refused(tfidf, save, sheet, remedy):
    write_csv("noisy.csv", TEXTS, NOISY, id=IDS)
    assert remedy in tfidf("train", "noisy.csv", "--corrections", save(sheet), "-o", "m.npz", status=2).err
