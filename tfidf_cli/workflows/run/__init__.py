"""Running configs, and every combination of their sweeps, in an order that lets them share their work."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from tfidf_cli.errors import DataError, SettingError, TargetError, TfidfError
from tfidf_cli.features.blocks.encoder.cache import EMBEDDING_CACHE
from tfidf_cli.files import atomic_write
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import to_json
from tfidf_cli.notes import with_progress
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.statistics import PairedDifference
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.sweep import Combination
from tfidf_cli.workflows.run.division import check_runnable, divide, division_key
from tfidf_cli.workflows.run.experiment import DifferenceFromFirst, Experiment, run_experiment
from tfidf_cli.workflows.run.fitting import Fitter, map_fits
from tfidf_cli.workflows.run.shared_features import SharedFeatures, counting_key
from tfidf_cli.workflows.training_data import holds_features


@frozen
class RunOptions:
    output_dir: str | None = None
    for_report: bool = False  # keep each model and its mistakes
    learning_curve: bool = False


@frozen
class Failure:
    """A combination of a sweep that could not be trained. The others still are."""

    name: str
    error: TfidfError


def run(
    workers: Workers, combinations: Sequence[Combination], options: RunOptions
) -> tuple[list[Experiment], list[Failure]]:
    """The experiments are in the order of the combinations. If none succeeds, the first error is raised."""
    for combination in combinations:
        check_runnable(combination.config)
    finished: dict[Combination, Experiment] = {}
    failures = []
    with EMBEDDING_CACHE.enabled(workers.memory_limit):
        groups = _grouped(combinations, lambda own: (id(own.source), division_key(own.config)))
        results = chain.from_iterable(_run_on_same_data(workers, group, options) for group in groups)
        for result in with_progress(results, "Running" if len(combinations) > 1 else "", len(combinations)):
            if isinstance(result, Failure):
                failures.append(result)
                continue
            experiment = _compared_with(next(iter(finished.values())), result) if finished else result
            if options.output_dir:
                _save(experiment, options.output_dir)
            finished[experiment.combination] = experiment if options.for_report else replace(experiment, model=None)
    if not finished:
        raise failures[0].error
    return [finished[own] for own in combinations if own in finished], failures


def _grouped(combinations: Sequence[Combination], key: Callable[[Combination], Hashable]) -> list[list[Combination]]:
    groups = defaultdict(list)
    for combination in combinations:
        groups[key(combination)].append(combination)
    return list(groups.values())


def _run_on_same_data(
    workers: Workers, combinations: list[Combination], options: RunOptions
) -> Iterator[Experiment | Failure]:
    config = combinations[0].config
    shares = len(combinations) > 1 and not holds_features([*config.data.train, *config.data.test])
    division = divide(workers, config, in_memory=shares or options.learning_curve)

    def run_with_same_counts(group: list[Combination]) -> Iterator[Experiment | Failure]:
        shared = SharedFeatures(workers, [own.config for own in group]) if shares and len(group) > 1 else None

        def run_one(combination: Combination) -> Experiment | Failure:
            fitter = Fitter(workers, combination.config, shared, with_mistakes=options.for_report)
            try:
                return run_experiment(combination, fitter, division, options.learning_curve)
            except (DataError, TargetError) as error:
                if not combination.source.sweep:
                    raise
                return Failure(combination.config.name, error.with_traceback(None))

        yield run_one(group[0])  # alone, so that it counts on every core, and the others find that done
        yield from map_fits(workers, run_one, group[1:])

    for group in _grouped(combinations, lambda own: counting_key(own.config)):
        yield from run_with_same_counts(group)


def paired_difference(baseline: Experiment, other: Experiment) -> PairedDifference | None:
    """None unless both were tested on the same rows."""
    if baseline.test_rows_key != other.test_rows_key:
        return None
    return PairedDifference.of(baseline.evaluation.is_correct, other.evaluation.is_correct)


def _compared_with(first: Experiment, other: Experiment) -> Experiment:
    difference = paired_difference(first, other)
    return replace(other, comparison=DifferenceFromFirst(first.name, difference)) if difference else other


def check_names_suit_files(configs: Sequence[Config]) -> None:
    names = [config.name for config in configs]
    for name in names:
        if names.count(name) > 1 or Path(name).name != name or name in ("", ".."):
            raise SettingError(
                f"The name {name!r} cannot be one config's folder or file. Give each config a plain `name` of its own."
            )


def saved_paths(output_dir: str, name: str) -> tuple[str, str]:
    """Where the model and the metrics of the config with this name go."""
    folder = f"{output_dir.removesuffix('/')}/{name}"  # it may be a URL
    return f"{folder}/model.npz", f"{folder}/metrics.json"


def _save(experiment: Experiment, output_dir: str) -> None:
    model_path, metrics_path = saved_paths(output_dir, experiment.name)
    assert experiment.model is not None
    experiment.model.save(model_path)
    with atomic_write(metrics_path) as stream:
        stream.write(json.dumps(to_json(experiment), indent=2).encode() + b"\n")
