"""Running a config from text to test scores, and holding the result against what the config expects."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tfidf_cli.corpus.batch import Batch, Texts, given
from tfidf_cli.corpus.labels import Labels
from tfidf_cli.corpus.request import Request
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.features.inputs import Data, parts_for, read_all, read_rows
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.models.examples import Shard
from tfidf_cli.models.model import Model
from tfidf_cli.models.training import train_model
from tfidf_cli.notes import note, plural
from tfidf_cli.parallel.workers import Workers
from tfidf_cli.scoring.folds import assign_folds, hold_out
from tfidf_cli.scoring.statistics import PairedDifference
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import Expectations
from tfidf_cli.workflows import evaluation, stages
from tfidf_cli.workflows.duplicates import canonical
from tfidf_cli.workflows.evaluation import Evaluation, Judged
from tfidf_cli.workflows.prediction import predict_part


@dataclass(frozen=True)
class Result:
    config: Config
    model: Model
    evaluation: Evaluation
    report: dict[str, Any]


def check_runnable(config: Config) -> None:
    data = config.data
    if not data.train:
        raise SettingError(f"{config.name} names no training data. Add data.train, or pass --set data.train=FILE.")
    if sum(map(bool, (data.test, data.holdout, data.cv))) != 1:
        raise SettingError(
            f"{config.name} needs exactly one way to test: data.test, a hold-out (data.holdout or --holdout 0.2), "
            "or cross-validation (data.cv or --cv 5)."
        )


def run_experiment(workers: Workers, config: Config, with_mistakes: bool = False) -> Result:
    started, data = time.perf_counter(), config.data
    train: Data = data.train
    test: Data = data.test
    if not data.test:
        train = read_all(workers, data.train, Request(data, "required", columns_read_by(config.blocks)))
        assert train.labels is not None
        if data.holdout:
            aside = hold_out(
                canonical(train.content.whole).signatures(), train.labels.ids, data.holdout, config.classifier.seed
            )
            if aside.all() or not aside.any():
                raise DataError(f"A hold-out of {data.holdout:g} leaves one side without rows. Choose another share.")
            train, test = train[~aside], train[aside]

    vectorizer, examples = stages.load_examples(workers, train, config)
    early = None
    if not (data.cv or with_mistakes or config.classifier.max_size):
        # A solve is sequential, so the test rows are vectorised meanwhile.
        parts = parts_for(workers, test, replace(data, weight_column=None), vectorizer, "required")
        early = workers.alongside(partial(workers.keep, passing=True), read_rows, parts, vectorizer, True)
    model = train_model(examples, vectorizer, config.classifier)
    if early:
        batches: Any = workers.map(_judge_rows, early()[0], model)
    elif data.cv:
        assert isinstance(train, Batch)
        batches = _cross_validate(workers, train, config, model, with_mistakes)
    else:
        batches = evaluation.judge(workers, test, config, model, with_mistakes)
    tested = evaluation.summarize(batches, model)
    if config.classifier.max_size:
        train_accuracy = evaluation.evaluate(workers, train, config, model).report["accuracy"]
    else:
        train_accuracy = sum(examples.map(_count_right, model)) / examples.rows
    report = {
        "name": config.name,
        "vocabulary": model.vectorizer.width,
        "train_rows": examples.rows,
        "test_rows": tested.report["rows"],
        "train_accuracy": train_accuracy,
        "test_accuracy": tested.report["accuracy"],
        "tested_on": "test data" if data.test else "hold-out" if data.holdout else f"{data.cv} folds",
        **{name: value for name, value in tested.report.items() if name != "rows"},
        "gap": model.linear.gap,
        "seconds": round(time.perf_counter() - started, 3),
    }
    expected = {name: value for name, value in asdict(config.expect).items() if value is not None and name in report}
    return Result(
        config, model, tested, report | {"expected": expected, "unmet": _unmet(report, expected, config.expect)}
    )


def _judge_rows(batch: Batch[Any], model: Model) -> Batch[Judged]:
    return predict_part(partial(given, batch), model, False, evaluation.judged)


def _count_right(shard: Shard, model: Model) -> int:
    return int(model.predict_rows(shard.rows).are_right(Labels(model.classes, shard.labels)).sum())


def _cross_validate(
    workers: Workers, data: Batch[Texts], config: Config, whole: Model, with_mistakes: bool
) -> Iterator[Batch[Judged]]:
    """The vectorizer too is fitted inside each fold."""
    assert data.labels is not None and config.data.cv
    folds = assign_folds(
        canonical(data.content.whole).signatures(), data.labels.ids, config.data.cv, config.classifier.seed
    )
    if (folds < 0).all():
        raise DataError("No rows can be held out, as no class has two distinct ones. Give more rows, or test data.")
    if lone := int((folds < 0).sum()):
        note(f"A class's only example stays in training, which leaves {plural(lone, 'row')} untested.")
    for fold in np.unique(folds[folds >= 0]):
        model = stages.train(workers, data[folds != fold], config)
        for batch in evaluation.judge(workers, data[folds == fold], config, model, with_mistakes):
            yield batch.holding(replace(batch.content, predictions=batch.content.predictions.over(whole.classes)))


def _unmet(report: dict[str, Any], expected: dict[str, Any], expect: Expectations) -> list[str]:
    counts = [name for name in ("train_rows", "test_rows") if name in expected and report[name] != expected[name]]
    if counts:
        differences = ", ".join(f"{name} is {report[name]:,}, not {expected[name]:,}" for name in counts)
        return [f"the rows differ from those that the figures were expected on ({differences})."]
    return [
        f"{name} is {report[name]:.6g}, not {wanted:g}" + (f" ± {expect.tolerance:g}." if "accuracy" in name else ".")
        for name, wanted in expected.items()
        if abs(report[name] - wanted) > (expect.tolerance + 1e-12 if "accuracy" in name else 0)
    ]


def compare_with_first(results: Sequence[Result]) -> None:
    """Add a paired comparison to the report of each later result that was tested on the same rows."""
    first = results[0]

    def test_rows(result: Result) -> Any:
        data = result.config.data
        split = data.test or (data.train, data.text_column, data.holdout, data.cv, result.config.classifier.seed)
        return split, data.label_column, result.report["test_rows"]

    for result in results[1:]:
        if test_rows(result) == test_rows(first):
            paired = PairedDifference.of(first.evaluation.right, result.evaluation.right)
            result.report["comparison"] = {"baseline": first.config.name, **asdict(paired)}
