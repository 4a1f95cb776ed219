"""Testing several models on the same data, and comparing each with the first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field

from tfidf_cli.data.request import ReadRequest
from tfidf_cli.errors import DataError
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.files import is_pipe
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED
from tfidf_cli.models.model import Model
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.gates import LOWER_IS_BETTER, Limits, look_up, numbers_in
from tfidf_cli.scoring.metrics import Metrics, SingleLabelMetrics
from tfidf_cli.scoring.statistics import PairedDifference
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.evaluate import evaluate
from tfidf_cli.workflows.inputs import Data, read_all

MAX_CHANGED_CLASSES = 10
ROUNDING_ERROR = 1e-12


@frozen
class ClassChange:
    label: str
    f1_before: float
    f1_after: float
    support: int


@frozen
class ChangeFromBaseline:
    accuracy: PairedDifference = field(metadata=FLATTENED)
    vanished_labels: list[str]
    new_labels: list[str]
    changed_classes: list[ClassChange]


@frozen
class ComparedModel:
    name: str
    metrics: Metrics = field(metadata=FLATTENED)
    change: ChangeFromBaseline | None = field(default=None, metadata=FLATTENED)  # None for the baseline


@frozen
class Comparison:
    rows: int
    baseline: str
    models: list[ComparedModel]  # the baseline first


def compare(workers: Workers, data: Data, config: Config, named_models: Sequence[tuple[str, Model]]) -> Comparison:
    (baseline_name, baseline_model), *others = named_models
    if isinstance(data, Sequence) and any(
        isinstance(source, str) and is_pipe(source) for source in data
    ):  # it can be read only once
        columns = columns_read_by([block for _, model in named_models for block in model.vectorizer.settings])
        remembered = baseline_model.vectorizer.remembered_columns
        data = read_all(workers, data, ReadRequest(config.data, "required", columns, remembered_columns=remembered))
    baseline = evaluate(workers, data, config, baseline_model)
    baseline_guesses = _of_best_guesses(workers, data, config, baseline_model, baseline.metrics)
    compared = [ComparedModel(baseline_name, baseline.metrics)]
    for name, model in others:
        evaluation = evaluate(workers, data, config, model)
        if evaluation.metrics.rows != baseline.metrics.rows:
            raise DataError(f"{name} and {baseline_name} find labels in different rows. Pass --label-column.")
        change = ChangeFromBaseline(
            PairedDifference.of(baseline.is_correct, evaluation.is_correct),
            vanished_labels=sorted(set(baseline_model.labels.classes) - set(model.labels.classes)),
            new_labels=sorted(set(model.labels.classes) - set(baseline_model.labels.classes)),
            changed_classes=_changed_classes(
                baseline_guesses, _of_best_guesses(workers, data, config, model, evaluation.metrics)
            ),
        )
        compared.append(ComparedModel(name, evaluation.metrics, change))
    return Comparison(baseline.metrics.rows, baseline_name, compared)


def _of_best_guesses(workers: Workers, data: Data, config: Config, model: Model, metrics: Metrics) -> Metrics:
    """The metrics as they would be if the model never abstained."""
    if not isinstance(metrics, SingleLabelMetrics) or metrics.coverage == 1:
        return metrics
    return evaluate(workers, data, config, model.with_abstention(min_confidence=0)).metrics


def _changed_classes(before: Metrics, after: Metrics) -> list[ClassChange]:
    changes = [
        ClassChange(label, old.f1, after.classes[label].f1, old.support)
        for label, old in before.classes.items()
        if old.support and after.classes[label].f1 != old.f1
    ]
    return sorted(changes, key=lambda change: -abs(change.f1_after - change.f1_before))[:MAX_CHANGED_CLASSES]


def failed_drops(comparison: Comparison, max_drops: Limits) -> list[str]:
    """A sentence for each model that is worse than the baseline by more than a limit, or that has lost a label."""
    if not max_drops:
        return []
    baseline, failures = numbers_in(comparison.models[0]), []
    for model in comparison.models[1:]:
        if model.change and model.change.vanished_labels:
            failures.append(f"{model.name}: labels have vanished: {quoted_list(model.change.vanished_labels)}.")
        numbers = numbers_in(model)
        for name, limit in max_drops:
            before, after = look_up(baseline, name), numbers.get(name)
            if before is None or after is None:
                failures.append(f"{model.name}: {name} is undefined on this data.")
                continue
            worsening = after - before if name in LOWER_IS_BETTER else before - after
            if worsening > limit + ROUNDING_ERROR:
                failures.append(
                    f"{model.name}: {name} went from {before:.4f} to {after:.4f}, worse by more than {limit:g}."
                )
    return failures
