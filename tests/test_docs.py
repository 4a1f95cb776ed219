"""The manual's examples run, page by page and in order."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import NEWS, ROOT, TEST, TRAIN, catalogue, posix_only, topics, transactions, write_csv

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
POOL = dict(zip(*topics(1000, seed=9), strict=True))


def examples(page):
    return re.findall(
        r"^```(sh|python|yaml|make|diff|text)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def lay_out_files(folder):
    shutil.copytree(NEWS, folder / "tfidf_cli" / "demo")
    for path in (TRAIN, TEST):
        shutil.copy(path, folder)
    for seed, name in enumerate(("tickets", "tickets-test", "new-tickets", "new-labelled")):
        write_csv(folder / f"{name}.csv", *topics(2000, seed=seed))
    for seed, name in enumerate(("mail", "mail-test", "inbox")):
        texts, labels = topics(2000, 2, seed)
        write_csv(folder / f"{name}.csv", texts, ["spam" if label == "c1" else "ham" for label in labels])
    for seed, name in enumerate(("comments", "new-comments")):
        texts, labels = topics(2000, 4, seed, signal=0.5)
        rules = {"c0": "[]", "c1": "insult", "c2": "threat", "c3": "insult|threat"}
        write_csv(folder / f"{name}.csv", texts, list(map(rules.get, labels)))
    texts, labels = catalogue(6000, 1000)
    for name, rows in (("products", slice(5000)), ("products-test", slice(5000, None)), ("new-products", slice(10))):
        write_csv(folder / f"{name}.csv", texts[rows], labels[rows])
    pd.DataFrame({"id": range(len(POOL)), "text": list(POOL)}).to_csv(folder / "pool.csv", index=False)
    for seed, name in enumerate(("transactions", "new-transactions")):
        transactions(300, seed).assign(customer=np.arange(300) % 60).to_csv(folder / f"{name}.csv", index=False)


def fill_in_sheets(folder):
    """As the reader does between two examples."""
    for path in folder.glob("round*.csv"):
        sheet = pd.read_csv(path)
        sheet.assign(label=sheet["text"].map(POOL)).to_csv(path, index=False)


def apply_changes(diff, checkout):
    """Each `--- PATH` is followed by the text to take out, if the file exists, and the text to put in."""
    if not checkout.exists():
        shutil.copytree(ROOT / "tfidf_cli", checkout / "tfidf_cli")
    for name, change in re.findall(r"^--- (\S+)\n((?:[-+](?!-- ).*\n)+)", diff, re.MULTILINE):
        old, new = ("\n".join(line[1:] for line in change.splitlines() if line[0] == sign) for sign in "-+")
        path = checkout / name
        if old:
            assert path.read_text("utf-8").count(old) == 1, (name, old)
            new = path.read_text("utf-8").replace(old, new)
        path.write_text(new, "utf-8")


@posix_only
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    lay_out_files(tmp_path)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "PYTHONSAFEPATH": "1"}
    output = ""
    for language, code in examples(page):
        if language == "yaml":
            (tmp_path / "news.yaml").write_text(code)
        elif language == "make":
            (tmp_path / "Makefile").write_text(code)
        elif language == "text":
            if page.name == "tutorial.md":  # there it is the last command's output, in part
                assert re.search(
                    ".*".join(re.escape(part.strip(". ")) for part in code.splitlines()), output, re.DOTALL
                ), output
        elif language == "diff":
            apply_changes(code, tmp_path / "checkout")
            environment["PYTHONPATH"] = str(tmp_path / "checkout")
        else:
            command = ["bash", "-eo", "pipefail", "-c", code] if language == "sh" else [sys.executable, "-c", code]
            done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr
            output = done.stdout
            fill_in_sheets(tmp_path)


def test_the_command_reference_is_current():
    generated = runpy.run_path(ROOT / "docs" / "generate_reference.py")["reference"]()
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == generated, "run `make docs`"


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text("utf-8")):
            path = page.parent / target
            assert path.exists(), (page.name, target)
            heading = rf"^#+ {anchor.replace('-', '.')}$"
            assert not anchor or re.search(heading, path.read_text("utf-8"), re.IGNORECASE | re.MULTILINE), anchor
