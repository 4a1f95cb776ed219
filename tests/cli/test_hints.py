"""A newcomer's slips get the right hint."""

import shutil
from pathlib import Path

import pytest
from helpers import DATA_SECTION, TRAIN, write_config_file


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["fit", "train.csv"], "Use `tfidf train`"),
        (["help"], "Use `tfidf --help`"),
        (["help", "tune"], "Use `tfidf tune --help`"),
        (["eval"], "Use `tfidf evaluate`"),
        (["trian"], "Did you mean 'train'?"),
        (["train.csv"], "`tfidf train train.csv`"),
        (["predict", "Oil prices climb", "-m", "model.npz"], "--text 'Oil prices climb'"),
        (["predict", "Is my card lost? Yes/no.", "-m", "model.npz"], "--text"),
        (["predict", "my new file.csv", "-m", "model.npz"], "my new file.csv: No such file"),
        (["explain", "Oil prices climb", "-m", "model.npz"], "--text"),
        (["predict", "train.csv"], "Missing option '-m' / '--model'"),
        (["run", "train.csv"], "not a YAML config. If it is data, use `tfidf train train.csv"),
        (["run", "model.npz"], "not a YAML config"),
        (["train", "--config", "train.csv", "-o", "x.npz"], "not a YAML config"),
        (["train", "config.yaml", "-o", "x.npz"], "--config config.yaml"),
        (["train", "train.csv", "--ngram-range", 2, "-o", "x.npz"], "takes two numbers"),
        (["train", "train.csv", "--min-dff", 2, "-o", "x.npz"], "--min-df"),
        (["train", "train.csv", "-o", "."], "is a folder"),
        (["evaluate", "train.csv", "-m", "model.npz", "--fail-under", "0.9"], "NAME=VALUE"),
    ],
)
def test_a_slip_gets_its_hint(tfidf, model, arguments, hint):
    shutil.copy(TRAIN, "train.csv")
    shutil.copy(model, "model.npz")
    write_config_file(DATA_SECTION)
    assert hint in tfidf(*arguments, status=2).err


@pytest.mark.parametrize(
    "content", [b"text,label\ncaf\xe9,a\n", b"text,label\n" + b"some words,a\n" * 100_000], ids=["cp1252", "large"]
)
def test_data_is_not_taken_for_a_config_whatever_its_name_or_size(tfidf, content):
    Path("tickets").write_bytes(content)
    assert "not a YAML config" in tfidf("run", "tickets", status=2).err
