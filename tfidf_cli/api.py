"""The stages as Python functions.

`data` is what the command line takes: a path, a folder, a URL, `hf:OWNER/NAME:SPLIT`, or a list of them. For text
in memory, give `texts`, and where needed `labels`, instead.

Every setting is a keyword, such as `min_df=2`. So are `config` (a YAML file, which the keywords override), `jobs`,
`memory_limit` and `scheduler`. Mistakes raise `TfidfError`, and notes go to the logger `tfidf_cli`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from tfidf_cli.artifacts.reader import open_artifact
from tfidf_cli.data.batch import Batch, as_lazy
from tfidf_cli.data.labels import Labels
from tfidf_cli.data.table import Column, cell_text
from tfidf_cli.data.texts import Texts, TextsLike
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.features.features_file import Features
from tfidf_cli.features.vectorizer import Vectorizer, columns_read_by
from tfidf_cli.files import StrPath
from tfidf_cli.json_form import JsonObject, to_json
from tfidf_cli.models.model import Answers, Model, join_answers
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.handles import InMemory
from tfidf_cli.runtime.workers import Workers, start_workers
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.settings import values
from tfidf_cli.settings.config import SECTION_KEYS, Config
from tfidf_cli.settings.schema import DataSettings
from tfidf_cli.workflows.inputs import Data, StoredBatches

Sources = StrPath | Sequence[StrPath]
LabelsLike = Iterable[object]  # a label for each text or, for multi-label data, a list of them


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

    with _start_job(data, texts, None, settings, "train") as job:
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

    fitted = _as_vectorizer(vectorizer)
    with _start_job(data, texts, labels, settings, None, fitted) as job:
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
    fitted = None if vectorizer is None else _as_vectorizer(vectorizer)
    with _start_job(data, texts, labels, settings, "train", fitted) as job:
        return train(*job, fitted).model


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

    seconds = None if time_budget is None else values.duration(time_budget)
    with _start_job(data, texts, labels, settings, "train") as job:
        return tune(*job, metric, seconds).model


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

    loaded = _as_model(model)
    with _start_job(data, texts, labels, settings, "test", loaded.vectorizer) as job:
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

    loaded = _as_model(model)
    with _start_job(data, texts, None, settings, None, loaded.vectorizer) as job:
        return join_answers(predict(*job, loaded, present=_answer_names))


def _answer_names(batch: Batch[Predictions]) -> Answers:
    return batch.content.answer_names()


class _Job(NamedTuple):
    """The first arguments of every workflow."""

    workers: Workers
    data: Data
    config: Config


@contextmanager
def _start_job(
    data: Sources | Features | None,
    texts: TextsLike | None,
    labels: LabelsLike | None,
    settings: dict[str, Any],
    split: str | None,
    fitted: Vectorizer | None = None,
) -> Iterator[_Job]:
    """`split` names the config's data, "train" or "test", that stands in if none is given."""
    jobs, memory_limit, scheduler = (settings.pop(name, None) for name in ("jobs", "memory_limit", "scheduler"))
    config = _read_config(settings.pop("config", None)).updated(**settings)
    _refuse_unused(settings, trains=split == "train", has_columns=texts is None)
    if (data is not None and texts is not None) or (labels is not None and texts is None):
        raise SettingError("Give either data (paths), or texts= with labels=.")
    source: Data
    if texts is not None:
        source = _as_batch(
            Texts.of(texts, columns_read_by(fitted.settings if fitted else config.blocks)), labels, config
        )
    elif isinstance(data, Features):
        source = _stored_features(data, fitted)
    elif data is not None:
        source = values.texts(data)
    else:
        source = getattr(config.data, split) if split else ()
    with start_workers(jobs, memory_limit and values.byte_size(memory_limit), scheduler) as workers:
        yield _Job(workers, source, config)


def _stored_features(features: Features, fitted: Vectorizer | None) -> StoredBatches:
    if fitted is None or fitted.fingerprint != features.vectorizer.fingerprint:
        raise DataError("These features do not come from this call's vectorizer. Give the text instead.")
    return StoredBatches([InMemory(as_lazy(batch)) for batch in features.batches])


def _read_config(path: StrPath | None) -> Config:
    if not path:
        return Config()
    from tfidf_cli.settings.yaml_file import read_config

    return read_config(path)


def _refuse_unused(names: Iterable[str], trains: bool, has_columns: bool) -> None:
    sections = ["data", "vectorizer", "classifier"] if trains else ["data"]
    used = {
        name for section in sections for name in SECTION_KEYS[section] if has_columns or not name.endswith("_column")
    }
    if unused := [name for name in names if name not in used]:
        raise SettingError(f"{quoted_list(unused)} would have no effect in this call.")


def _as_batch(texts: Texts, labels: LabelsLike | None, config: Config) -> Batch[Texts]:
    if labels is None:
        return Batch(texts)
    if getattr(labels, "ndim", 1) != 1:
        raise DataError("Give a label, or a list of labels, for each text, not a matrix.")
    cells = [
        list(map(cell_text, label)) if isinstance(label, Iterable) and not isinstance(label, str) else cell_text(label)
        for label in labels
    ]
    if len(cells) != len(texts):
        raise DataError(f"There are {len(texts):,} texts but {len(cells):,} labels.")
    separator = config.data.label_separator
    return Batch(
        texts, Labels.parse(Column.of(cells), separator), remembered_columns=DataSettings(label_separator=separator)
    )


def _as_vectorizer(given: Vectorizer | StrPath) -> Vectorizer:
    return given if isinstance(given, Vectorizer) else Vectorizer.load(given)


def _as_model(given: Model | StrPath) -> Model:
    if isinstance(given, Vectorizer | Features):
        raise SettingError(f"model= needs a model, not {given!r}. Make one with `tfidf_cli.train`.")
    return given if isinstance(given, Model) else Model.load(given)
