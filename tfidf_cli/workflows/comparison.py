"""Several models on one test set, each against the first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from tfidf_cli.corpus.request import Request
from tfidf_cli.errors import DataError, listing
from tfidf_cli.features.inputs import Data, read_all
from tfidf_cli.features.vectorizer import columns_read_by
from tfidf_cli.files import is_pipe
from tfidf_cli.models.model import Model
from tfidf_cli.parallel.workers import Workers
from tfidf_cli.scoring.gates import LOWER_IS_BETTER, Limits, look_up, numbers_in
from tfidf_cli.scoring.statistics import PairedDifference
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.evaluation import evaluate

CHANGED_CLASSES = 10


def compare(workers: Workers, data: Data, config: Config, models: Sequence[tuple[str, Model]]) -> list[dict[str, Any]]:
    """A report for each model. Those after the first also say how they differ from it."""
    baseline = models[0][1]
    if isinstance(data, Sequence) and any(map(is_pipe, data)):
        columns = columns_read_by([settings for _, model in models for settings in model.vectorizer.settings])
        data = read_all(workers, data, Request(config.data, "required", columns, habit=baseline.vectorizer.habit))
    results = [evaluate(workers, data, config, model) for _, model in models]
    reports = [{"name": name, **result.report} for (name, _), result in zip(models, results, strict=True)]
    for (name, model), result, report in list(zip(models, results, reports, strict=True))[1:]:
        if report["rows"] != reports[0]["rows"]:
            raise DataError(f"{name} and {models[0][0]} find labels in different rows. Pass --label-column.")
        report |= asdict(PairedDifference.of(results[0].right, result.right)) | {
            "vanished_labels": sorted(set(baseline.classes) - set(model.classes)),
            "new_labels": sorted(set(model.classes) - set(baseline.classes)),
            "changed_classes": _changed_classes(reports[0]["classes"], report["classes"]),
        }
    return reports


def _changed_classes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[dict[str, Any]]:
    changes = [
        {"label": label, "f1_before": old["f1"], "f1_after": after[label]["f1"], "support": old["support"]}
        for label, old in before.items()
        if old["support"] and after[label]["f1"] != old["f1"]
    ]
    return sorted(changes, key=lambda change: -abs(change["f1_after"] - change["f1_before"]))[:CHANGED_CLASSES]


def failed_drops(reports: Sequence[Mapping[str, Any]], limits: Limits) -> list[str]:
    """A sentence for each model that is worse than the first by more than a limit, or that has lost a label."""
    baseline, failures = numbers_in(reports[0]), []
    for report in reports[1:] if limits else ():
        if vanished := report["vanished_labels"]:
            failures.append(f"{report['name']}: labels have vanished: {listing(vanished)}.")
        numbers = numbers_in(report)
        for name, limit in limits:
            before, after = look_up(baseline, name), numbers.get(name)
            if before is None or after is None:
                failures.append(f"{report['name']}: {name} is undefined on this data.")
            elif (after - before if name in LOWER_IS_BETTER else before - after) > limit + 1e-12:
                failures.append(
                    f"{report['name']}: {name} went from {before:.4f} to {after:.4f}, worse by more than {limit:g}."
                )
    return failures
