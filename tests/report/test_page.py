import os
import re
import subprocess
from pathlib import Path

import pytest
from helpers import BROWSER, BROWSER_FLAGS, TEST, TRAIN, news, topics, write_csv


def test_run_and_tune_write_the_page_too(tfidf):
    Path("c.yaml").write_text(f"data: {{train: {TRAIN}, test: {TEST}}}")
    tfidf("run", "c.yaml", "--html", "run.html")
    texts, labels = news()
    write_csv(
        "multi.csv",
        texts,
        [f"{label},{'long' if len(text) > 60 else ''}" for text, label in zip(texts, labels, strict=True)],
    )
    tfidf("tune", "multi.csv", "--label-separator", ",", "-o", "m.npz", "--html", "tune.html")
    assert "Confusion" in Path("run.html").read_text()
    assert "precision at 1" in Path("tune.html").read_text()


@pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome")
@pytest.mark.parametrize("classes", [4, 150])
def test_the_page_in_a_browser(tfidf, tmp_path, classes):
    attack = "</title></svg><script>document.title='ran'</script><img src=x>"
    texts, labels = topics(3000, classes, signal=0.1)
    texts, labels = [f"{attack} {text}" for text in texts], [attack if label == "c0" else label for label in labels]
    tfidf("train", write_csv("train.csv", texts[:2000], labels[:2000]), "-o", "m.npz")
    tfidf("evaluate", write_csv("test.csv", texts[2000:], labels[2000:]), "--model", "m.npz", "--html", "report.html")
    flags = ["--headless", *BROWSER_FLAGS, *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)]
    command = [
        BROWSER,
        *flags,
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        (tmp_path / "report.html").as_uri(),
    ]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<title>m.npz: evaluation</title>" in page
    assert "&lt;script&gt;" in page
    assert not re.search(r"<(script|img|link|iframe)|url\(|href=", page)
    assert (page.count('class="bar"'), page.count("<svg"), page.count('class="mistake"')) == (classes, 3, 20)
    assert "<mark" in page
