"""The stages as Python functions.

`data` is what the command line takes: a path, a folder, `hf:OWNER/NAME:SPLIT`, or a list of them. For text
in memory, give `texts` (and `labels`) instead. `config` is a YAML file, and every setting is also a
keyword, which beats the file. Mistakes raise `TfidfError`; notes go to the logger `tfidf_cli`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from tfidf_cli.artifacts import MAKERS, open_artifact
from tfidf_cli.corpus.batch import Batch, Texts
from tfidf_cli.corpus.labels import Labels
from tfidf_cli.corpus.table import Column, cell_text
from tfidf_cli.errors import DataError, SettingError, listing
from tfidf_cli.features.inputs import Data
from tfidf_cli.features.store import Features
from tfidf_cli.features.vectorizer import Vectorizer, columns_read_by
from tfidf_cli.files import StrPath
from tfidf_cli.models.model import Model
from tfidf_cli.parallel import start_workers
from tfidf_cli.parallel.workers import Workers
from tfidf_cli.settings import values
from tfidf_cli.settings.config import KEYS, Config
from tfidf_cli.settings.schema import DataSettings
from tfidf_cli.workflows import evaluation, prediction, stages

Sources = StrPath | Sequence[StrPath] | None
LabelColumn = Iterable[Any] | None  # a label for each text or, for multi-label data, a list of them
WORKER_KEYWORDS = ("jobs", "memory_limit", "scheduler")


def load(path: StrPath) -> Any:
    """The `Model`, `Vectorizer` or `Features` in an artifact."""
    with open_artifact(path, *reversed(MAKERS)) as archive:
        readers: dict[str, Any] = {"model": Model, "vectorizer": Vectorizer, "features": Features}
        return readers[archive.header["kind"]].read(archive)


def fit_vectorizer(data: Sources = None, *, texts: Any = None, **settings: Any) -> Vectorizer:
    """Learn a vocabulary and its idf."""
    with _job(data, texts, None, settings, "train") as job:
        return stages.fit_vectorizer(*job)


def transform(
    data: Sources = None,
    *,
    vectorizer: Vectorizer | StrPath,
    texts: Any = None,
    labels: LabelColumn = None,
    **settings: Any,
) -> Features:
    """Turn text into features, in memory."""
    fitted = _vectorizer(vectorizer)
    with _job(data, texts, labels, settings, "", fitted) as job:
        return Features(fitted.remembering_labels(job.config.data), list(stages.transform(*job, fitted)))


def train(
    data: Sources = None,
    *,
    texts: Any = None,
    labels: LabelColumn = None,
    vectorizer: Vectorizer | StrPath | None = None,
    **settings: Any,
) -> Model:
    """Train a classifier, fitting a vectorizer too unless one is given or comes with saved features."""
    fitted = None if vectorizer is None else _vectorizer(vectorizer)
    with _job(data, texts, labels, settings, "train", fitted) as job:
        return stages.train(*job, fitted)


def tune(data: Sources = None, *, texts: Any = None, labels: LabelColumn = None, **settings: Any) -> Model:
    """Search for the best settings and train with them. Also takes `validation`, `metric` and `time_budget`."""
    from tfidf_cli.tuning import search

    metric, budget = settings.pop("metric", None), settings.pop("time_budget", None)
    validation = values.texts(settings.pop("validation", None) or ())
    with _job(data, texts, labels, settings, "train") as job:
        return search.tune(*job, validation, metric, None if budget is None else values.duration(budget)).model


def evaluate(
    data: Sources = None, *, model: Model | StrPath, texts: Any = None, labels: LabelColumn = None, **settings: Any
) -> dict[str, Any]:
    """What `tfidf evaluate --json` prints."""
    loaded = _model(model)
    with _job(data, texts, labels, settings, "test", loaded.vectorizer) as job:
        return evaluation.evaluate(*job, loaded).report


def predict(data: Sources = None, *, model: Model | StrPath, texts: Any = None, **settings: Any) -> list[Any]:
    """A label, or for a multi-label model a list of them, for each row."""
    loaded = _model(model)
    with _job(data, texts, None, settings, "", loaded.vectorizer) as job:
        return [answer for batch in prediction.predict(*job, loaded) for answer in loaded.answers(batch.content)]


class _Job(NamedTuple):
    workers: Workers
    data: Data
    config: Config


@contextmanager
def _job(
    data: Sources,
    texts: Any,
    labels: LabelColumn,
    settings: dict[str, Any],
    split: str,
    fitted: Vectorizer | None = None,
) -> Iterator[_Job]:
    jobs, memory_limit, scheduler = (settings.pop(name, None) for name in WORKER_KEYWORDS)
    config = Config()
    if path := settings.pop("config", None):
        from tfidf_cli.settings.yaml_file import read_config

        config = read_config(path)
    config = config.updated(**settings)
    applies = ["data", *(["vectorizer", "classifier"] if split == "train" else [])]
    idle = [name for name in settings if not any(name in KEYS[section] for section in applies)]
    if idle := idle + [name for name in settings if name.endswith("_column") and texts is not None]:
        raise SettingError(f"{listing(idle)} would have no effect in this call.")
    if (data is not None and texts is not None) or (labels is not None and texts is None):
        raise SettingError("Give either data (paths), or texts= with labels=.")
    source: Data = values.texts(getattr(config.data, split, ()) if data is None else data)
    if texts is not None:
        source = _in_memory(
            Texts.of(texts, columns_read_by(fitted.settings if fitted else config.blocks)), labels, config
        )
    with start_workers(jobs, memory_limit and values.byte_size(memory_limit), scheduler) as workers:
        yield _Job(workers, source, config)


def _in_memory(texts: Texts, labels: LabelColumn, config: Config) -> Batch[Texts]:
    if labels is None:
        return Batch(texts)
    if getattr(labels, "ndim", 1) != 1:
        raise DataError("Give a label, or a list of labels, for each text, not a matrix.")
    cells = [
        list(map(cell_text, each)) if isinstance(each, Iterable) and not isinstance(each, str) else cell_text(each)
        for each in labels
    ]
    if len(cells) != len(texts):
        raise DataError(f"There are {len(texts):,} texts but {len(cells):,} labels.")
    column = Column.of(cells)
    return Batch(
        texts,
        Labels.parse(column.cells, column.offsets, config.data.label_separator, column.listed),
        habit=DataSettings(label_separator=config.data.label_separator),
    )


def _vectorizer(given: Vectorizer | StrPath) -> Vectorizer:
    return given if isinstance(given, Vectorizer) else Vectorizer.load(given)


def _model(given: Model | StrPath) -> Model:
    return given if isinstance(given, Model) else Model.load(given)
