from helpers import write_csv


def test_an_unseen_label_is_an_error_and_is_listed(tfidf, model):
    result = tfidf("evaluate", write_csv("t.csv", ["oil prices"] * 2, ["Business", "Oil"]), "--model", model, "--json")
    assert (result.json["accuracy"], result.json["unseen_labels"], "'Oil'" in result.err) == (0.5, {"Oil": 1}, True)
    assert result.json["confusion"]["Oil"]["Business"] == 1
