import pytest
from helpers import TEST, TRAIN, news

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
