"""Running configs from text to test scores, and checking the results against what each config expects."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, replace
from functools import partial
from pathlib import Path

from tfidf_cli.data.batch import Batch, LazyBatch, as_lazy, cut_into_smaller_batches
from tfidf_cli.data.labels import Labels
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.features.blocks.encoder.cache import EMBEDDING_CACHE
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.files import atomic_write
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED, OMITTED, OMITTED_IF_NONE, to_json
from tfidf_cli.models.model import Model
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.notes import note
from tfidf_cli.phrases import plural
from tfidf_cli.runtime.handles import Item, load
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.statistics import PairedDifference
from tfidf_cli.selection.groups import find_groups_in_text
from tfidf_cli.selection.splits import cross_validation_splits, hold_out_split
from tfidf_cli.selection.training import train_model
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.evaluate import Evaluation, TestedRows, evaluate, open_test_data, predict_labelled, summarize
from tfidf_cli.workflows.expectations import Figures, expected_figures, unmet_expectations
from tfidf_cli.workflows.inputs import Data, TextsOrRows, read_all, request_for, to_rows
from tfidf_cli.workflows.training_data import corrected, load_training_set, load_validation


@frozen
class DifferenceFromFirst:
    baseline: str
    accuracy: PairedDifference = field(metadata=FLATTENED)


@frozen
class Experiment:
    config: Config = field(metadata=OMITTED)
    model: Model = field(metadata=OMITTED)
    name: str
    figures: Figures = field(metadata=FLATTENED)
    tested_on: str
    evaluation: Evaluation = field(metadata=FLATTENED)
    C: float | None
    gap: float
    seconds: float
    expected: dict[str, float]
    unmet: list[str]
    comparison: DifferenceFromFirst | None = field(default=None, metadata=OMITTED_IF_NONE)


def run(workers: Workers, configs: Sequence[Config], output_dir: str | None, with_mistakes: bool) -> list[Experiment]:
    for config in configs:
        _check_runnable(config)
    if output_dir:
        _check_folder_names([config.name for config in configs])
    with EMBEDDING_CACHE.enabled(workers.memory_limit):
        first, *others = [_run_one(workers, config, with_mistakes) for config in configs]
    experiments = [first, *(_compared_with(first, other) for other in others)]
    if output_dir:
        for experiment in experiments:
            _save(experiment, output_dir)
    return experiments


def _check_runnable(config: Config) -> None:
    data = config.data
    if not data.train:
        raise SettingError(f"{config.name} names no training data. Add data.train, or pass --set data.train=FILE.")
    if sum(map(bool, (data.test, data.holdout, data.cv))) != 1:
        raise SettingError(
            f"{config.name} needs exactly one way to test: data.test, a hold-out (data.holdout or --holdout 0.2), "
            "or cross-validation (data.cv or --cv 5)."
        )


def _check_folder_names(names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1 or Path(name).name != name or name in ("", ".."):
            raise SettingError(
                f"The name {name!r} cannot be one config's folder. Give each config a plain `name` of its own."
            )


def _run_one(workers: Workers, config: Config, with_mistakes: bool) -> Experiment:
    started, data = time.perf_counter(), config.data
    train_data, _ = corrected(workers, data.train, config)
    if data.cv:
        train_data = read_all(workers, train_data, request_for(config, "required"))
        vectorizer, training = load_training_set(workers, train_data, config)
        model = _train(training, vectorizer, config)
        tested = _cross_validate(workers, train_data, config, model.labels.classes, with_mistakes)
    else:
        train_data, test_data = _split(workers, train_data, config) if data.holdout else (train_data, data.test)
        training, model, tested = _train_and_test(workers, train_data, test_data, config, with_mistakes)
    evaluation = summarize(tested, model.labels)

    if config.classifier.max_size:  # the training set has more columns than the model
        train_accuracy = evaluate(workers, train_data, config, model, expects_new_rows=False).metrics.accuracy
    else:
        train_accuracy = sum(training.map(partial(_count_correct, model=model))) / training.rows
    metrics = evaluation.metrics
    figures = Figures(model.vectorizer.width, training.rows, metrics.rows, train_accuracy, metrics.accuracy)
    return Experiment(
        config,
        model,
        config.name,
        figures,
        tested_on="test data" if data.test else "hold-out" if data.holdout else f"{data.cv} folds",
        evaluation=evaluation,
        C=model.settings.C,
        gap=model.training.gap,
        seconds=round(time.perf_counter() - started, 3),
        expected=expected_figures(config.expect),
        unmet=unmet_expectations(figures, config.expect),
    )


def _split(workers: Workers, data: Data, config: Config) -> tuple[Data, Data]:
    whole, share = read_all(workers, data, request_for(config, "required")), config.data.holdout or 0
    groups = find_groups_in_text(workers, whole)
    split = hold_out_split(groups, whole.true_labels.ids, whole.origins, share, config.classifier.seed)
    if not split.trains.any() or not split.is_tested.any():
        raise DataError(f"A hold-out of {share:g} leaves one side without rows. Choose another share.")
    return whole[split.trains], whole[split.is_tested]


def _train(training: TrainingSet, vectorizer: Vectorizer, config: Config) -> Model:
    validation = load_validation(training.workers, config.data.validation, config, vectorizer, training.labels)
    return train_model(training, vectorizer, config.classifier, validation)[0]


def _train_and_test(
    workers: Workers, train_data: Data, test_data: Data, config: Config, with_mistakes: bool
) -> tuple[TrainingSet, Model, Iterator[Batch[TestedRows]]]:
    vectorizer, training = load_training_set(workers, train_data, config)
    if with_mistakes or config.classifier.max_size:  # the test needs the text, or the final vectorizer
        model = _train(training, vectorizer, config)
        batches = open_test_data(workers, test_data, config, model.vectorizer)
    else:  # the solver uses one core, so another transforms the test rows meanwhile
        transformed = workers.in_background(partial(_transform_test_data, workers, test_data, config, vectorizer))
        model = _train(training, vectorizer, config)
        batches = transformed()
    return training, model, predict_labelled(workers, batches, config, model, with_mistakes)


def _transform_test_data(
    workers: Workers, data: Data, config: Config, vectorizer: Vectorizer
) -> Iterable[Item[LazyBatch[TextsOrRows]]]:
    batches = open_test_data(workers, data, config, vectorizer)
    return workers.store(partial(_transform, vectorizer=vectorizer), batches, temporary=True)


def _transform(lazy: LazyBatch[TextsOrRows], vectorizer: Vectorizer) -> LazyBatch[TextsOrRows]:
    return as_lazy(to_rows(lazy(), vectorizer))


def _cross_validate(
    workers: Workers, data: Batch[Texts], config: Config, classes: list[str], with_mistakes: bool
) -> Iterator[Batch[TestedRows]]:
    """The vectorizer too is fitted inside each fold."""
    groups = find_groups_in_text(workers, data)
    splits = cross_validation_splits(
        groups, data.true_labels.ids, data.origins, config.data.cv or 0, config.classifier.seed
    )
    if not splits:
        raise DataError("No rows can be held out, as no class has two distinct ones. Give more rows, or test data.")
    untested = len(data) - sum(int(split.is_tested.sum()) for split in splits)
    if untested and data.origins.times is None:
        note(f"A class's only example or group stays in training, which leaves {plural(untested, 'row')} untested.")
    for split in splits:
        vectorizer, training = load_training_set(workers, data[split.trains], config)
        model = _train(training, vectorizer, config)
        batches = open_test_data(workers, data[split.is_tested], config, model.vectorizer)
        for batch in predict_labelled(workers, batches, config, model, with_mistakes):
            yield batch.with_content(replace(batch.content, predictions=batch.content.predictions.widened_to(classes)))


def _count_correct(shard: Shard, model: Model) -> int:
    whole = as_lazy(Batch(shard.rows, Labels(model.labels.classes, shard.labels)))
    parts = (load(part)() for part in cut_into_smaller_batches(model.rows_at_a_time, [whole]))
    return sum(int(model.predict_rows(part.content).are_correct(part.true_labels).sum()) for part in parts)


def _compared_with(first: Experiment, other: Experiment) -> Experiment:
    """With a paired comparison, if both were tested on the same rows."""
    if _test_rows_key(first) != _test_rows_key(other):
        return other
    difference = PairedDifference.of(first.evaluation.is_correct, other.evaluation.is_correct)
    return replace(other, comparison=DifferenceFromFirst(first.name, difference))


def _test_rows_key(experiment: Experiment) -> tuple[object, ...]:
    data = experiment.config.data
    way_to_split = data.holdout, data.cv, data.group_column, data.time_column, experiment.config.classifier.seed
    split = data.test or (data.train, data.corrections, data.split, data.text_column, way_to_split)
    return split, data.exclude, data.label_column, experiment.figures.test_rows


def saved_paths(output_dir: str, name: str) -> tuple[str, str]:
    """Where the model and the metrics of the config with this name go."""
    folder = f"{output_dir.removesuffix('/')}/{name}"  # it may be a URL
    return f"{folder}/model.npz", f"{folder}/metrics.json"


def _save(experiment: Experiment, output_dir: str) -> None:
    model_path, metrics_path = saved_paths(output_dir, experiment.name)
    experiment.model.save(model_path)
    with atomic_write(metrics_path) as stream:
        stream.write(json.dumps(to_json(experiment), indent=2).encode() + b"\n")
