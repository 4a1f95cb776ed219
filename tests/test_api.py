from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import TEST, TICKETS, TOPICS, TRAIN, news

import tfidf_cli


def test_a_table_gives_only_its_text_column():
    assert tfidf_cli.fit_vectorizer(texts={"text": ["some words"], "label": ["secret"]}).terms().tolist() == [
        "some",
        "words",
    ]
    with pytest.raises(tfidf_cli.TfidfError, match="one column"):
        tfidf_cli.fit_vectorizer(texts={"story": ["some words"], "label": ["secret"]})


def test_the_python_stages_agree_with_the_commands(tfidf, model):
    texts, labels = news(TEST)
    assert tfidf_cli.load(model).predict(texts) == tfidf_cli.predict(TEST, model=model)
    assert tfidf_cli.predict(TEST, model=model) == tfidf("predict", TEST, "--model", model).out.splitlines()
    assert (
        tfidf_cli.evaluate(model=model, texts=texts, labels=labels)
        == tfidf("evaluate", TEST, "--model", model, "--json").json
    )
    assert tfidf_cli.load(model).predict([]) == []
    for mistake in ("one text", [None]):
        with pytest.raises(tfidf_cli.TfidfError):
            tfidf_cli.load(model).predict(mistake)
    with pytest.raises(tfidf_cli.TfidfError, match="Did you mean 'min_df'"):
        tfidf_cli.train(TRAIN, mindf=2)


def test_features_in_memory_pass_from_stage_to_stage():
    features = tfidf_cli.transform(TRAIN, vectorizer=tfidf_cli.fit_vectorizer(TRAIN))
    model = tfidf_cli.train(features, C=1)
    assert tfidf_cli.predict(features, model=model) == tfidf_cli.predict(TRAIN, model=tfidf_cli.train(TRAIN, C=1))
    assert tfidf_cli.evaluate(features, model=model) == tfidf_cli.evaluate(TRAIN, model=model)
    with pytest.raises(tfidf_cli.TfidfError, match="do not come from"):
        tfidf_cli.predict(features, model=tfidf_cli.train(TRAIN, min_df=2))


FRAME = pd.DataFrame([(text, text, label) for text, label in TICKETS], columns=["title", "body", "desk"])


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.assign(odd=[1, "a", None] * 3).astype({"desk": "category"}).set_index(frame.index[::-1]),
        lambda frame: pa.Table.from_pandas(frame),
        lambda frame: datasets.Dataset.from_pandas(frame[::-1], preserve_index=False).select(range(8, -1, -1)),
        lambda frame: frame.to_dict("list"),
    ],
)
def test_a_table_in_memory_is_read_like_its_file(tfidf, convert):
    FRAME.to_csv("data.csv", index=False)
    table, labels = convert(FRAME), FRAME["desk"].tolist()
    for train in (tfidf_cli.train, tfidf_cli.tune):
        train(table, label_column="desk").save("table.npz")
        train("data.csv", label_column="desk").save("file.npz")
        assert Path("table.npz").read_bytes() == Path("file.npz").read_bytes()
    model = tfidf_cli.train(table, label_column="desk", C=10)
    assert tfidf_cli.predict(table, model=model) == model.predict(table) == labels
    assert tfidf_cli.evaluate(table, model=model) == tfidf_cli.evaluate("data.csv", model=model)


def test_a_frames_own_column_numbers_and_named_index_are_used(save):
    numbered = pd.DataFrame([(f"channel {len(text) % 2}", label, text) for text, label in TICKETS])
    model = tfidf_cli.train(numbered, text_column=2, label_column=1, C=10)
    assert tfidf_cli.evaluate(save(numbered.to_csv(header=False, index=False)), model=model)["accuracy"] == 1
    assert model.classes == tfidf_cli.train(FRAME.set_index("desk")).classes == TOPICS


def test_validation_rows_may_be_a_table():
    frames = [pd.read_csv(path) for path in (TRAIN, TEST)]
    for train in (tfidf_cli.train, tfidf_cli.tune):
        from_frames, from_files = train(frames[0], validation=frames[1]), train(TRAIN, validation=TEST)
        assert (from_frames.predict_proba(["oil"]) == from_files.predict_proba(["oil"])).all()


@pytest.mark.parametrize("values", [[2, 10, -1], [True, False, True], ["2", "10", "x"], [[1], [1, 2], []]])
@pytest.mark.parametrize("route", ["lists", "frame", "features", "tune"])
def test_labels_come_back_as_they_went_in(tfidf, values, route):
    texts, labels = [text for text, _ in TICKETS], [values[TOPICS.index(label)] for _, label in TICKETS]
    frame = pd.DataFrame({"text": texts, "label": labels})
    if route == "features":
        tfidf_cli.transform(frame, vectorizer=tfidf_cli.fit_vectorizer(frame)).save("f.npz")
    data = {"lists": {"texts": texts, "labels": frame["label"].to_numpy()}, "features": {"data": "f.npz"}}
    train = tfidf_cli.tune if route == "tune" else tfidf_cli.train
    train(**data.get(route, {"data": frame}), C=1000, calibrate=False).save("m.npz")
    model = tfidf_cli.load("m.npz")
    assert repr(model.predict(texts)) == repr(tfidf_cli.predict(frame, model=model)) == repr(labels)
    assert model.classes == sorted(model.classes)
    assert tfidf_cli.evaluate(frame, model=model)["accuracy"] == 1


def test_integer_labels_with_gaps_stay_integers():
    frame = pd.DataFrame({"text": ["good film", "bad film", "no label"], "label": [1, 0, None]})
    for model in (tfidf_cli.train(frame), tfidf_cli.train(texts=frame["text"], labels=frame["label"])):
        assert repr(model.classes) == "[0, 1]"


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        (lambda model: tfidf_cli.predict(["a good film"], model=model), "texts="),
        (lambda model: tfidf_cli.predict("wonderful", model=model), "texts="),
        (lambda model: tfidf_cli.predict(FRAME["body"], model=model), "texts="),
        (lambda model: tfidf_cli.predict(TEST, model=3), "Make one with"),
        (lambda model: tfidf_cli.predict(texts=3, model=model), "a list of texts"),
        (lambda model: tfidf_cli.train([("a good film", "pos")]), "texts="),
        (lambda model: tfidf_cli.train(FRAME, labels=FRAME["desk"]), "holds its own labels"),
        (lambda model: tfidf_cli.train(texts=FRAME["body"], labels="desk"), "label_column="),
        (lambda model: tfidf_cli.train(texts=["one text"], labels=[1, 2]), "one for each text"),
        (lambda model: tfidf_cli.train({"train": FRAME, "test": FRAME}), r"data\['train'\]"),
        (lambda model: tfidf_cli.train("absent.csv"), "Check the path"),
        (lambda model: tfidf_cli.train(TRAIN, config="absent.yaml"), "Check the path"),
        (lambda model: tfidf_cli.train(TRAIN, jobs=-1), "from 1 to"),
        (lambda model: tfidf_cli.train(TRAIN, memory_limit="much"), "such as 800KB"),
        (lambda model: tfidf_cli.train(TRAIN, cv=5), "Leave it out"),
        (lambda model: tfidf_cli.tune(TRAIN, time_budget="soon"), "such as 30"),
        (lambda model: tfidf_cli.evaluate(TEST, model=model, weight_column="w"), "Leave it out"),
        (lambda model: tfidf_cli.load("absent.npz"), "Check the path"),
        (lambda model: tfidf_cli.load(model).predict(FRAME.set_axis(["text"] * 3, axis=1)), "Drop all but one"),
        (lambda model: tfidf_cli.load(None), "Give the path"),
        (lambda model: tfidf_cli.load(model).save(model.parent), "Check the path"),
    ],
)
def test_a_mistake_raises_our_error_with_the_remedy(model, mistake, remedy):
    with pytest.raises(tfidf_cli.TfidfError, match=remedy):
        mistake(model)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"stop_words": "english", "stem": "english", "tf": "relative", "ngram_range": (1, 3)},
        {"blocks": [{"tokens": "all"}, {"analyzer": "char_wb", "ngram_range": (2, 5)}], "term_weights": "nb"},
        {"scorer": "sparse"},
    ],
)
def test_one_text_gets_the_answer_that_it_gets_in_a_large_batch_on_any_thread(settings):
    model, texts = tfidf_cli.train(TRAIN, **settings), [*news(TEST)[0], "", "CAFÉ 石油 🙂"]
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(model.predict_proba, [[text] for text in texts])))
    np.testing.assert_allclose(alone, model.predict_proba(texts * 200)[-len(texts) :], atol=1e-6)
    assert [model.predict([text])[0] for text in texts] == model.predict(texts)
