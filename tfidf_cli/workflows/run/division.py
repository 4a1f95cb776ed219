"""Dividing a config's data into rows to train on and rows to test."""

from __future__ import annotations

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.frozen import frozen
from tfidf_cli.notes import note
from tfidf_cli.phrases import plural
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.groups import find_groups_in_text
from tfidf_cli.selection.splits import cross_validation_splits, hold_out_split
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.evaluate import for_testing
from tfidf_cli.workflows.inputs import Data, read_all, request_for
from tfidf_cli.workflows.training_data import corrected


@frozen
class Division:
    final_training: Data  # what the saved model is trained on
    parts: list[tuple[Data, Data]]  # the training and the test data: of each fold, or else just one pair


def check_runnable(config: Config) -> None:
    data = config.data
    if not data.train:
        raise SettingError(f"{config.name} names no training data. Add data.train, or pass --set data.train=FILE.")
    if sum(map(bool, (data.test, data.holdout, data.cv))) != 1:
        raise SettingError(
            f"{config.name} needs exactly one way to test: data.test, a hold-out (data.holdout or --holdout 0.2), "
            "or cross-validation (data.cv or --cv 5)."
        )


def division_key(config: Config) -> str:
    """Equal for configs that divide the same data in the same way."""
    return repr((config.data, columns_read_by(config.blocks), None if config.data.test else config.classifier.seed))


def test_rows_key(config: Config) -> tuple[object, ...]:
    """Equal for configs that are tested on the same rows, in the same order."""
    data = config.data
    way_to_split = data.holdout, data.cv, data.group_column, data.time_column, config.classifier.seed
    columns = data.text_column, columns_read_by(config.blocks)  # which decide the copies that stay together
    split = data.test or (data.train, data.corrections, data.split, columns, way_to_split)
    return split, data.exclude, data.label_column, data.sheet


def divide(workers: Workers, config: Config, in_memory: bool) -> Division:
    """Unless it is wanted `in_memory`, data that needs no splitting is left in its files."""
    data, _ = corrected(workers, config.data.train, config)
    if config.data.test and not in_memory:
        return Division(data, [(data, config.data.test)])
    whole = read_all(workers, data, request_for(config, "required"))
    if config.data.test:
        columns = columns_read_by(config.blocks)
        request = ReadRequest(
            for_testing(config.data), "required", columns, remembered_columns=whole.remembered_columns
        )
        return Division(whole, [(whole, read_all(workers, config.data.test, request))])
    if config.data.cv:
        return Division(whole, _folds(workers, whole, config))
    share = config.data.holdout or 0
    groups = find_groups_in_text(workers, whole)
    split = hold_out_split(groups, whole.true_labels.ids, whole.origins, share, config.classifier.seed)
    if not split.trains.any() or not split.is_tested.any():
        raise DataError(f"A hold-out of {share:g} leaves one side without rows. Choose another share.")
    training = whole[split.trains]
    return Division(training, [(training, whole[split.is_tested])])


def _folds(workers: Workers, whole: Batch[Texts], config: Config) -> list[tuple[Data, Data]]:
    groups, count = find_groups_in_text(workers, whole), config.data.cv or 0
    splits = cross_validation_splits(groups, whole.true_labels.ids, whole.origins, count, config.classifier.seed)
    if not splits:
        raise DataError("No rows can be held out, as no class has two distinct ones. Give more rows, or test data.")
    untested = len(whole) - sum(int(split.is_tested.sum()) for split in splits)
    if untested and whole.origins.times is None:
        note(f"A class's only example or group stays in training, which leaves {plural(untested, 'row')} untested.")
    return [(whole[split.trains], whole[split.is_tested]) for split in splits]
