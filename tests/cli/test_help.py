import os
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import DATA_SECTION, TEST, TRAIN, as_csv, news, process, write_config_file

import tfidf_cli
from tfidf_cli.cli.commands import COMMAND_NAMES
from tfidf_cli.cli.setting_flags import CLASSIFIER, VECTORIZER
from tfidf_cli.settings.config import READING, TRAINING_COLUMNS, flag_of


def examples_in(help):
    return [line.strip() for line in help.splitlines() if line.startswith("  tfidf ")]


def test_every_command_has_examples_and_they_run(tfidf, monkeypatch):
    monkeypatch.setattr("tfidf_cli.server.running.serve", (started_servers := []).append)
    shutil.copy(TRAIN, ".")
    shutil.copy(TEST, ".")
    Path("pool.csv").write_text(as_csv([["text"], *([text] for text in news(TEST)[0])]), "utf-8")
    write_config_file(DATA_SECTION, "news.yaml")
    for name in COMMAND_NAMES:
        examples = examples_in(tfidf(name, "--help").out)
        assert examples, name
        for example in examples:
            assert example.startswith(f"tfidf {name} ")
            tfidf(*shlex.split(example)[1:])
    assert [settings.port for settings in started_servers] == [8000]
    for example in examples_in(tfidf("--help").out):
        tfidf(*shlex.split(example)[1:])


def test_flags_are_listed_under_their_headings(tfidf):
    sections = dict(section.split(":\n", 1) for section in tfidf("train", "-h").out.split("\n\n") if ":\n" in section)
    reading = (*READING, *TRAINING_COLUMNS, "validation", "corrections")
    for heading, names in (("Reading data", reading), ("Vectorizer", VECTORIZER), ("Classifier", CLASSIFIER)):
        assert [line.split()[0] for line in sections[heading].splitlines() if line[2] == "-"] == list(
            map(flag_of, names)
        )


def test_no_arguments_show_the_help(tfidf):
    assert "The five stages" in tfidf(status=2).err
    assert tfidf("--version").out == f"tfidf {tfidf_cli.__version__}\n"


@pytest.mark.parametrize(
    ("line", "offers"),
    [("tfidf tr", ["transform", "train"]), ("tfidf train --min", ["--min-df"]), ("tfidf train --tf r", ["relative"])],
)
def test_shell_completion(line, offers):
    variables = {"_TFIDF_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    assert process(env=os.environ | variables).stdout.decode().split() == offers


@pytest.mark.parametrize(("flags", "value"), [([], "unicode"), (["ascii"], "ascii")])
def test_strip_accents_may_stand_without_a_value(tfidf, flags, value):
    report = tfidf("fit-vectorizer", TRAIN, "--strip-accents", *flags, "-o", "v.npz", "--json").json
    assert report["settings"]["vectorizer"]["strip_accents"] == value
