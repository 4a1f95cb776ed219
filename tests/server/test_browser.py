import pytest
from helpers import BROWSER, BROWSER_FLAGS, news, transactions
from playwright.sync_api import expect, sync_playwright
from serving import KEY, serving

import tfidf_cli

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome")

MARKUP = "<img src=x onerror=document.title='ran'>"


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=BROWSER_FLAGS).new_page()


def test_typing_shows_probabilities_and_words_as_text(page, tmp_path):
    texts, labels = news()
    labels = [MARKUP if label == "Business" else label for label in labels]
    tfidf_cli.train(texts=texts, labels=labels).save(tmp_path / "m.npz")
    urls, typed = [], "Oil<b>prices</b>x climb"
    page.on("request", lambda request: urls.append(request.url))
    with serving(tmp_path / "m.npz") as server:
        page.goto(server.url)
        page.locator("textarea").fill(typed)
        expect(page.locator("#answer")).to_have_text(MARKUP)
        probability = server.post({"text": typed})[1]["probability"]
    expect(page.locator("#probabilities tr")).to_have_count(4)
    expect(page.locator("#probabilities tr").first).to_contain_text(f"{probability:.1%}")
    expect(page.locator("#reasons tr").first).to_contain_text("Oil<b>prices</b>x")
    assert (page.title(), page.locator("img, b").count()) == ("tfidf", 0)
    assert all(url.startswith(server.url) for url in urls)


def test_it_asks_for_the_key_and_for_each_column(page, tmp_path):
    blocks = [{"column": "memo"}, {"kind": "number", "column": "amount"}]
    tfidf_cli.train(transactions(300), blocks=blocks).save(tmp_path / "m.npz")
    with serving(tmp_path / "m.npz", key=KEY) as server:
        page.goto(server.url)
        page.get_by_label("Key").fill(KEY)
        page.get_by_label("memo").fill("payment")
        page.get_by_label("amount").fill("2500")
        expect(page.locator("#answer")).to_have_text("salary")
        page.get_by_label("amount").fill("lots")
        expect(page.locator("#message")).to_contain_text("is not a number")
