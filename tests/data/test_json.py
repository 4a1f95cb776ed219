import json

import pandas as pd
import pytest
from helpers import TICKETS, TOPICS, as_json_lines, read

from tfidf_cli.errors import DataError

FRAME = pd.DataFrame(TICKETS, columns=["text", "label"])
TEXTS_OF = {topic: [text for text, label in TICKETS if label == topic] for topic in TOPICS}


def cats(label):
    return {topic: float(topic == label) for topic in TOPICS}


def annotation(*choices, **facts):
    return {
        "result": [{"from_name": "desk", "to_name": "text", "type": "choices", "value": {"choices": choices}}],
        **facts,
    }


def task(text, *annotations):
    return {"id": len(text), "data": {"text": text, "label": "imported"}, "annotations": annotations, "predictions": []}


SHAPES = {
    **{orient: FRAME.to_json(orient=orient) for orient in ("split", "records", "index", "columns", "values", "table")},
    "rows with a header": json.dumps([["text", "label"], *TICKETS]),
    "texts by label": json.dumps(TEXTS_OF),
    "spacy": as_json_lines({"text": text, "cats": cats(label)} for text, label in TICKETS),
    "spacy, sparse": as_json_lines({"text": text, "cats": {label: True}} for text, label in TICKETS),
    "spacy pairs": json.dumps([[text, {"cats": cats(label)}] for text, label in TICKETS]),
    "indicators under any key": as_json_lines({"text": text, "desks": cats(label)} for text, label in TICKETS),
    "intents": json.dumps({"intents": [{"tag": a, "patterns": b, "responses": ["ok"]} for a, b in TEXTS_OF.items()]}),
    "intents with objects": json.dumps(
        [{"name": a, "examples": [{"text": c} for c in b]} for a, b in TEXTS_OF.items()]
    ),
    "prodigy": as_json_lines(
        {"text": text, "label": topic, "answer": "accept" if topic == label else other}
        for text, label in TICKETS
        for topic, other in zip(TOPICS, ("reject", "reject", "ignore"), strict=True)
    ),
    "prodigy choices": as_json_lines(
        [{"text": text, "accept": [label], "answer": "accept"} for text, label in TICKETS]
        + [{"text": "unclear", "accept": ["login"], "answer": "ignore"}]
    ),
    "doccano": as_json_lines(
        {"text": text, "label": labels, "Comments": []} for text, *labels in [*TICKETS, ("not reached",)]
    ),
    "label studio, minimal taxonomy": json.dumps([{"text": a, "desk": [{"taxonomy": [[b]]}]} for a, b in TICKETS]),
    "label studio": json.dumps(
        [task(text, annotation("other", was_cancelled=True), annotation(label)) for text, label in TICKETS]
        + [task("skipped", annotation("login", was_cancelled=True)), task("not reached")]
        + [task("tied", annotation("login"), annotation("billing"))]
    ),
    "label studio, several people": json.dumps(
        [task(text, annotation("other"), annotation(label), annotation(label)) for text, label in TICKETS[:5]]
        + [task(a, annotation("other"), annotation("other"), annotation(b, ground_truth=True)) for a, b in TICKETS[5:]]
    ),
    "label studio, minimal": json.dumps(
        [
            {"id": at, "text": text, "desk": label if at else {"choices": [label]}, "annotator": at % 2, "lead_time": 1}
            for at, (text, label) in enumerate(TICKETS)
        ]
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_clean_rows(save, shape):
    assert sorted(read(save(SHAPES[shape], "data.json"))) == sorted(TICKETS)


@pytest.mark.parametrize(("shape", "records"), [("prodigy", 27), ("label studio", 12)])
def test_predict_answers_the_rows_that_training_leaves_out(tfidf, save, model, shape, records):
    assert (
        len(tfidf("predict", save(SHAPES[shape], "data.json"), "-m", model, "--keep-all", "--json").records) == records
    )


def test_prodigy_with_one_label_has_its_answers_for_classes(save, small_batches):
    records = [
        {"text": f"text {at}", "label": "A", "answer": ["accept", "reject", "ignore"][at % 3]} for at in range(900)
    ]
    assert [label for _, label in read(save(as_json_lines(records), "a.jsonl"))] == ["accept", "reject"] * 300
    records.append({"text": "text 0", "label": "B", "answer": "accept"})  # far past the first chunk
    assert [label for _, label in read(save(as_json_lines(records), "a.jsonl"))] == ["A+B", *"A" * 299]


def test_one_of_several_splits_must_be_chosen(tfidf, save):
    save(json.dumps({"train": TICKETS[:6], "test": TICKETS[6:]}), "a.json")
    assert "'train', 'test'. Choose one, as with --split train" in tfidf("train", "a.json", "-o", "m", status=2).err
    assert read("a.json", split="train") == read("a.json:train") == TICKETS[:6]
    assert "It has 'train', 'test'" in tfidf("train", "a.json:dev", "-o", "m", status=2).err
    assert "would overwrite" in tfidf("predict", "a.json:test", "-m", "m", "-o", "a.json", status=2).err
    save("data: {train: 'a.json:train', test: 'a.json:test'}", "c.yaml")
    assert tfidf("run", "c.yaml", "--json").json[0]["test_rows"] == 3
    save("data: {train: a.json, test: a.json, split: train}", "c.yaml")
    assert "would apply to the test" in tfidf("run", "c.yaml", status=2).err


@pytest.mark.parametrize("late", [{"story": "more words", "label": "b"}, {"title": "a", "text": "b", "label": "b"}])
def test_a_late_key_that_matters_is_refused_with_its_line(save, small_batches, late):
    early = [{"text": "some words", "label": "a"}] * 2000
    with pytest.raises(DataError, match=f"line 2,001: the key '{next(iter(late))}'"):
        read(save(as_json_lines([*early, late]), "a.jsonl"))
    assert len(read(save(as_json_lines([*early, early[0] | {"seen_by": "me"}]), "a.jsonl"))) == 2001
