"""Checking the arguments of the Python functions, and turning them into those of a workflow."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from tfidf_cli.data.batch import Batch, as_lazy
from tfidf_cli.data.labels.from_python import labels_from_python
from tfidf_cli.data.sources import Source
from tfidf_cli.data.sources.frames import table_source
from tfidf_cli.data.sources.paths import looks_like_sentence
from tfidf_cli.data.texts import Texts, TextsLike, is_table
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.features.features_file import Features
from tfidf_cli.features.vectorizer import Vectorizer, columns_read_by
from tfidf_cli.files import StrPath, explaining_bad_paths
from tfidf_cli.models.model import Model
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.handles import InMemory
from tfidf_cli.runtime.workers import Workers, start_workers
from tfidf_cli.settings import values
from tfidf_cli.settings.config import READING, SECTION_KEYS, TRAINING_COLUMNS, Config
from tfidf_cli.settings.schema import DataSettings
from tfidf_cli.workflows.inputs import Data, StoredBatches

if TYPE_CHECKING:
    import datasets
    import pandas
    import pyarrow


type Sources = StrPath | Sequence[StrPath] | pandas.DataFrame | pyarrow.Table | datasets.Dataset
LabelsLike = Iterable[object]  # a label for each text or, for multi-label data, a list of them

_TRAINING = (
    *TRAINING_COLUMNS,
    "train",
    "validation",
    "corrections",
    *SECTION_KEYS["vectorizer"],
    *SECTION_KEYS["classifier"],
)
SETTINGS_BESIDE_READING = {  # by function
    "fit_vectorizer": ("train", *SECTION_KEYS["vectorizer"]),
    "transform": TRAINING_COLUMNS,
    "train": _TRAINING,
    "tune": _TRAINING,
    "evaluate": ("test",),
    "predict": (),
}
TEXTS_ADVICE = "Pass texts themselves as texts=[...], with any labels as labels=[...]."


class Job(NamedTuple):
    """The first arguments of every workflow."""

    workers: Workers
    data: Data
    config: Config


@contextmanager
def start_job(
    function: str,
    data: Sources | Features | None,
    texts: TextsLike | None,
    labels: LabelsLike | None,
    settings: dict[str, Any],
    fitted: Vectorizer | None = None,
) -> Iterator[Job]:
    running = {"jobs": values.jobs, "memory_limit": values.byte_size, "scheduler": values.text}
    jobs, memory_limit, scheduler = (parse_keyword(name, settings.pop(name, None), running[name]) for name in running)
    if is_table(settings.get("corrections")):
        raise SettingError("corrections= takes paths. Save the table, or change the labels in the data itself.")
    config = _read_config(settings.pop("config", None)).updated(**settings)
    _refuse_unused(settings, function, has_columns=texts is None)
    if (data is not None and texts is not None) or (labels is not None and texts is None):
        raise SettingError(f"Give either data, which holds its own labels, or texts=. {TEXTS_ADVICE}")
    source: Data
    if texts is not None:
        read = fitted.read_texts(texts) if fitted else Texts.of(texts, columns_read_by(config.blocks))
        source = _as_batch(read, labels, config.data)
    elif isinstance(data, Features):
        source = _stored_features(data, fitted)
    elif data is not None:
        source = _as_sources(data, config.data.split)
    else:
        source = {"evaluate": config.data.test, "transform": (), "predict": ()}.get(function, config.data.train)
    with explaining_bad_paths(), start_workers(jobs, memory_limit, scheduler) as workers:
        yield Job(workers, source, config)


def parse_keyword(name: str, value: object, parse: Callable[[object], Any]) -> Any:
    """For a keyword that is not a setting."""
    try:
        return None if value is None else parse(value)
    except ValueError as error:
        raise SettingError(f"{name} cannot be {value!r}: {error}.") from None


def take_validation_table(settings: dict[str, Any]) -> Data | None:
    """A config holds only paths, so a table is taken out of the settings."""
    return _as_sources(settings.pop("validation"), split=None) if is_table(settings.get("validation")) else None


def _as_sources(data: object, split: str | None) -> list[str | Source]:
    sources: list[str | Source] = []
    for item in data if isinstance(data, list | tuple) else [data]:
        is_record_in_list = isinstance(item, dict) and item is not data
        if is_table(item) and not is_record_in_list:
            sources.append(table_source(item, split))
        elif not isinstance(item, str | os.PathLike):
            raise DataError(f"`data` takes paths, a data frame or a table, not {type(item).__name__}. {TEXTS_ADVICE}")
        elif looks_like_sentence(path := os.fspath(item)) or _is_word_and_no_file(path):
            raise DataError(f"There is no file {quoted_list([path])}. {TEXTS_ADVICE}")
        else:
            sources.append(path)
    return sources


def _is_word_and_no_file(path: str) -> bool:
    return path.rstrip("!?.").isalpha() and not os.path.exists(path)


def _stored_features(features: Features, fitted: Vectorizer | None) -> StoredBatches:
    if fitted is None or fitted.fingerprint != features.vectorizer.fingerprint:
        raise DataError("These features do not come from this call's vectorizer. Give the text instead.")
    return StoredBatches([InMemory(as_lazy(batch)) for batch in features.batches])


def _read_config(path: StrPath | None) -> Config:
    if not path:
        return Config()
    from tfidf_cli.settings.yaml_file import read_config

    return read_config(path)


def _refuse_unused(names: Iterable[str], function: str, has_columns: bool) -> None:
    used = (*READING, *SETTINGS_BESIDE_READING[function])
    if unused := [name for name in names if name not in used or (name.endswith("_column") and not has_columns)]:
        raise SettingError(f"{quoted_list(unused)} would have no effect in this call. Leave it out.")


def _as_batch(texts: Texts, labels: LabelsLike | None, settings: DataSettings) -> Batch[Texts]:
    if labels is None:
        return Batch(texts)
    parsed = labels_from_python(labels, settings.label_separator)
    if len(parsed) != len(texts):
        raise DataError(f"There are {len(texts):,} texts but {len(parsed):,} labels. Give one for each text.")
    remembered = DataSettings(label_separator=settings.label_separator, exact_labels=settings.exact_labels)
    return Batch(texts, parsed, remembered_columns=remembered)


def as_vectorizer(given: Vectorizer | Model | Features | StrPath) -> Vectorizer:
    if isinstance(given, Model | Features):
        return given.vectorizer
    return given if isinstance(given, Vectorizer) else Vectorizer.load(given)


def as_model(given: Model | StrPath) -> Model:
    if not isinstance(given, Model | str | os.PathLike):
        raise SettingError(f"model= needs a model or its path, not {type(given).__name__}. Make one with `train`.")
    return given if isinstance(given, Model) else Model.load(given)
