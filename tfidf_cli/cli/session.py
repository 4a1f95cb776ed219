"""The one way in which every command is set up, run and reported."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

from tfidf_cli.cli import console
from tfidf_cli.cli.options import Command, OutputPath, merged, setting_option, shared_options
from tfidf_cli.errors import SettingError
from tfidf_cli.scoring.gates import Limits, failed_gates
from tfidf_cli.settings import values
from tfidf_cli.settings.config import Config

if TYPE_CHECKING:
    from tfidf_cli.parallel.workers import Workers

INPUT_FLAGS = ("data", "model", "vectorizer", "config", "configs", "test", "validation", "stop_words")


@dataclass(frozen=True)
class Session:
    """What the shared flags come to."""

    config: Config
    workers: Workers
    as_json: bool

    def data(self, given: Sequence[str], split: str) -> Sequence[str]:
        """The data arguments, or else the config's."""
        return given or getattr(self.config.data, split)


@dataclass(frozen=True)
class Outcome:
    report: Any  # what --json prints
    sentence: str = ""  # what a person is shown, unless there is a view
    view: str = ""  # a function of `report.terminal`, named so that rich is imported only when it is needed
    failures: list[str] = field(default_factory=list)
    gated: Sequence[Any] = ()  # the reports that gates apply to, where that is not the whole


def _config_from(flags: dict[str, Any], settings: Sequence[str]) -> Config:
    given = {name: value for name in settings if (value := flags.pop(name)) not in (None, ())}
    config = Config()
    if flags.get("config") or "blocks" in given:
        from tfidf_cli.settings.yaml_file import read_config, read_value

        config = read_config(flags["config"]) if flags.get("config") else config
        if "blocks" in given:
            given["blocks"] = [
                read_value(text if text.startswith("{") else f"{{{text}}}", "--block") for text in given["blocks"]
            ]
    return config.updated(**given)


def _check_outputs(context: click.Context, config: Config) -> None:
    """No output may replace an input, or another output."""
    inputs = [path for name in INPUT_FLAGS for path in values.texts(context.params.get(name) or ())]
    taken = set(map(os.path.realpath, [*inputs, *config.data.train, *config.data.test]))
    for param in context.command.params:
        if isinstance(param.type, OutputPath) and (path := context.params[param.name or ""]):
            if path == "-" and context.command.name != "predict":
                raise SettingError(f"{param.opts[-1]} needs a file name, as stdout carries this command's result.")
            if path != "-" and os.path.realpath(path) in taken and path != os.devnull:
                raise SettingError(
                    f"{param.opts[-1]} {path} would overwrite another file of this command. Choose another name."
                )
            taken.add(os.path.realpath(path))


def command(
    settings: Sequence[str] = (), takes_config: bool = True, gates: bool = True, cluster: bool = False
) -> Callable[[Callable[..., Outcome | None]], click.Command]:
    """Make a command of a function that takes a Session and its own flags."""

    def decorate(function: Callable[..., Outcome | None]) -> click.Command:
        @functools.wraps(function)
        def callback(as_json: bool, quiet: bool, jobs: int | None, memory_limit: int | None, **flags: Any) -> int:
            from tfidf_cli.parallel import start_workers

            config = _config_from(flags, settings)
            _check_outputs(click.get_current_context(), config)
            flags.pop("config", None)
            limits = [merged(flags.pop(name, ())) for name in ("fail_under", "fail_over")]
            with (
                console.showing_notes(quiet),
                start_workers(jobs, memory_limit, flags.pop("scheduler", None)) as workers,
            ):
                outcome = function(Session(config, workers, as_json), **flags)
            return _finish(outcome, as_json, *limits) if outcome else 0

        made = click.command(function.__name__.replace("_", "-"), cls=Command)(callback)
        made.params += [*map(setting_option, settings), *shared_options(takes_config, gates, cluster)]
        return made

    return decorate


def _finish(outcome: Outcome, as_json: bool, under: Limits, over: Limits) -> int:
    if as_json:
        console.print_json(outcome.report)
    elif outcome.view:
        from tfidf_cli.report import terminal

        console.print_parts(getattr(terminal, outcome.view)(outcome.report))
    else:
        console.print_parts(outcome.sentence)
    failures = list(outcome.failures)
    for report in outcome.gated or [outcome.report]:
        failures += [
            f"{report['name']}: {text}" if "name" in report else text for text in failed_gates(report, under, over)
        ]
    for failure in failures:
        console.say(f"failed: {failure}")
    return int(bool(failures))
