"""The stages as Python functions.

`data` is what the command line takes: a path, a folder, a URL, `hf:OWNER/NAME:SPLIT`, or a list of them. It may also
be a data frame, an Arrow table or a `datasets.Dataset`, whose columns are chosen as a file's are. For a list of
texts, give `texts`, and where needed `labels`, instead.

Every setting is a keyword, such as `min_df=2`. So are `config` (a YAML file, which the keywords override), `jobs`,
`memory_limit` and `scheduler`. Mistakes raise `TfidfError`, and notes go to the logger `tfidf_cli`.
"""

from __future__ import annotations

from functools import partial
from typing import Any

from tfidf_cli.api.arguments import (
    LabelsLike,
    Sources,
    as_model,
    as_vectorizer,
    parse_keyword,
    start_job,
    take_validation_table,
)
from tfidf_cli.artifacts.reader import open_artifact
from tfidf_cli.data.batch import Batch
from tfidf_cli.data.texts import TextsLike
from tfidf_cli.features.features_file import Features
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.files import StrPath
from tfidf_cli.json_form import JsonObject, to_json
from tfidf_cli.models.model import Answers, Model
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.settings import values


def load(path: StrPath) -> Any:
    """Open a saved artifact. Returns the `Model`, `Vectorizer` or `Features` that it holds."""
    with open_artifact(path, "model", "features", "vectorizer") as artifact:
        if artifact.header["kind"] == "model":
            return Model.read(artifact)
        return Features.read(artifact) if artifact.header["kind"] == "features" else Vectorizer.read(artifact)


def fit_vectorizer(data: Sources | None = None, *, texts: TextsLike | None = None, **settings: object) -> Vectorizer:
    """Learn a vocabulary and its idf from `data` or `texts`.

    The settings are those for reading data and for the vectorizer, such as `ngram_range=(1, 2)`.
    """
    from tfidf_cli.workflows.fit_vectorizer import fit_vectorizer

    with start_job("fit_vectorizer", data, texts, None, settings) as job:
        return fit_vectorizer(*job)


def transform(
    data: Sources | None = None,
    *,
    vectorizer: Vectorizer | StrPath,
    texts: TextsLike | None = None,
    labels: LabelsLike | None = None,
    **settings: object,
) -> Features:
    """Turn `data` or `texts` into features in memory, along with any labels.

    `vectorizer` is a fitted one, or the path of any artifact, since each carries its vectorizer.
    """
    from tfidf_cli.workflows.transform import transform

    fitted = as_vectorizer(vectorizer)
    with start_job("transform", data, texts, labels, settings, fitted) as job:
        return transform(*job, fitted)


def train(
    data: Sources | Features | None = None,
    *,
    texts: TextsLike | None = None,
    labels: LabelsLike | None = None,
    vectorizer: Vectorizer | StrPath | None = None,
    **settings: object,
) -> Model:
    """Train a classifier on labelled `data`, or on `texts` and `labels`.

    A vectorizer is fitted too, unless one is given or `data` is features, which carry their own. Without `C`,
    it is chosen on held-out rows, or on the data given as `validation`.
    """
    from tfidf_cli.workflows.train import train

    if vectorizer is None and isinstance(data, Features):
        vectorizer = data.vectorizer
    fitted = None if vectorizer is None else as_vectorizer(vectorizer)
    validation = take_validation_table(settings)
    with start_job("train", data, texts, labels, settings, fitted) as job:
        return train(*job, fitted, validation).model


def tune(
    data: Sources | None = None,
    *,
    texts: TextsLike | None = None,
    labels: LabelsLike | None = None,
    metric: str | None = None,
    time_budget: float | str | None = None,
    **settings: object,
) -> Model:
    """Search for the settings that score best on held-out rows, and train with them. Given settings are left alone.

    `metric` is the goal, such as "macro_f1". `time_budget` is in seconds, or like "5m".
    """
    from tfidf_cli.workflows.tune import tune

    seconds, validation = parse_keyword("time_budget", time_budget, values.duration), take_validation_table(settings)
    with start_job("tune", data, texts, labels, settings) as job:
        return tune(*job, parse_keyword("metric", metric, values.text), seconds, validation_data=validation).model


def evaluate(
    data: Sources | Features | None = None,
    *,
    model: Model | StrPath,
    texts: TextsLike | None = None,
    labels: LabelsLike | None = None,
    **settings: object,
) -> JsonObject:
    """Score a model, or the path of one, on labelled data. Returns the dictionary that `evaluate --json` prints."""
    from tfidf_cli.workflows.evaluate import evaluate

    loaded = as_model(model)
    with start_job("evaluate", data, texts, labels, settings, loaded.vectorizer) as job:
        return to_json(evaluate(*job, loaded))


def predict(
    data: Sources | Features | None = None,
    *,
    model: Model | StrPath,
    texts: TextsLike | None = None,
    **settings: object,
) -> Answers:
    """Label `data` or `texts`. Returns a label for each row or, from a multi-label model, a list of labels."""
    from tfidf_cli.workflows.predict import predict

    loaded = as_model(model)
    with start_job("predict", data, texts, None, settings, loaded.vectorizer) as job:
        batches = predict(*job, loaded, present=partial(_answers, classes=loaded.classes))
        return [answer for answers in batches for answer in answers]


def _answers(batch: Batch[Predictions], classes: list[object]) -> Answers:
    return batch.content.answer_names(classes)
