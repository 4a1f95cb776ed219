"""The one way in which every command is declared, set up, run and reported."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

import typer

from tfidf_cli.cli import console
from tfidf_cli.cli.hints import check_data_arguments
from tfidf_cli.cli.options import OUTPUT_PARAMETERS, parse_limits, parsed_by
from tfidf_cli.cli.overwriting import check_outputs, is_standard_output
from tfidf_cli.cli.setting_flags import config_from_flags, flag_parameter, setting_parameter
from tfidf_cli.cli.typer_command import TfidfCommand
from tfidf_cli.frozen import frozen
from tfidf_cli.report.elements import Element
from tfidf_cli.scoring.gates import Limits, failed_gates
from tfidf_cli.settings import values
from tfidf_cli.settings.config import Config

if TYPE_CHECKING:
    from tfidf_cli.runtime.workers import Workers


@frozen
class Context:
    """What the shared flags come to. It is the first argument of every command's function."""

    config: Config
    workers: Workers
    as_json: bool

    def training_data(self, given: Sequence[str] | None) -> Sequence[str]:
        return given or self.config.data.train

    def test_data(self, given: Sequence[str] | None) -> Sequence[str]:
        return given or self.config.data.test


@frozen
class Output:
    result: object  # a dataclass or a list of them, which --json prints
    summary: Iterable[Element]  # what a person is shown instead
    failures: Sequence[str] = ()  # any of these makes the exit status 1
    gated_parts: Sequence[tuple[str, object]] = ()  # with names: what gates apply to, where that is not the whole


def command(
    *,
    examples: Sequence[str],
    settings: Sequence[str] = (),
    config: bool = False,
    gates: bool = False,
    cluster: bool = False,
) -> Callable[[Callable[..., Output | None]], TfidfCommand]:
    """Make a typer command from a function of a `Context` and its own flags.

    It also gets a flag for each of `settings`, the flags for running, and if asked --config, the gates and --scheduler.
    """

    def decorate(function: Callable[..., Output | None]) -> TfidfCommand:
        _, *declared = inspect.signature(function, eval_str=True).parameters.values()
        parameters = [*declared, *map(setting_parameter, settings), *_running_parameters(config, gates, cluster)]

        def run(**flags: Any) -> int:
            return _run(function, [parameter.name for parameter in declared], settings, flags)

        # typer reads the flags from these two.
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        name = function.__name__.replace("_", "-")
        app.command(name, cls=TfidfCommand, help=function.__doc__, epilog="\n".join(examples))(run)
        made = typer.main.get_command(app)
        assert isinstance(made, TfidfCommand)
        return made

    return decorate


def _running_parameters(config: bool, gates: bool, cluster: bool) -> list[inspect.Parameter]:
    def flag(name: str, kind: object, *flags: str, **details: Any) -> inspect.Parameter:
        option = typer.Option(*flags, rich_help_panel="Running", **details)
        return flag_parameter(name, kind, option, default=False if kind is bool else None)

    jobs, size = parsed_by(values.jobs), parsed_by(values.byte_size)
    parameters = [
        flag("as_json", bool, "--json", help="Print the result as JSON."),
        flag("quiet", bool, "-q", "--quiet", help="Leave out notes and progress."),
        flag("jobs", int, "-j", "--jobs", metavar="N", parser=jobs, help="Threads. Default: one for each core."),
        flag("memory_limit", int, metavar="SIZE", parser=size, help="Spill to disk to stay under this, as in 2GB."),
    ]
    if config:
        parameters.insert(0, flag("config", str, metavar="FILE", help="Settings in YAML. Flags override the file."))
    if cluster:
        parameters.append(flag("scheduler", str, metavar="ADDRESS", help="Run on this Dask cluster."))
    if gates:
        for side in ("under", "over"):
            help = f"Exit with 1 if a reported number is {side} this."
            parameters.append(flag(f"fail_{side}", list[str], metavar="NAME=VALUE", help=help))
    return parameters


def _run(
    function: Callable[..., Output | None], declared: Sequence[str], settings: Sequence[str], flags: Mapping[str, Any]
) -> int:
    fail_under = parse_limits("--fail-under", flags.get("fail_under"))
    fail_over = parse_limits("--fail-over", flags.get("fail_over"))
    config = config_from_flags(flags.get("config"), {name: flags[name] for name in settings})
    check_data_arguments(flags.get("data") or ())
    if function.__name__ != "run":  # which first has to read its configs
        check_outputs(function.__name__, flags, [config])
    from tfidf_cli.runtime.workers import start_workers

    with (
        console.showing_notes(flags["quiet"]),
        start_workers(flags["jobs"], flags["memory_limit"], flags.get("scheduler")) as workers,
    ):
        output = function(Context(config, workers, flags["as_json"]), **{name: flags[name] for name in declared})
    if output is None:
        return 0
    outputs = [path for name in OUTPUT_PARAMETERS for path in values.texts(flags.get(name) or ())]
    stdout_is_taken = any(map(is_standard_output, outputs))
    with redirect_stdout(sys.stderr if stdout_is_taken and flags.get("output") != os.devnull else sys.stdout):
        if flags["as_json"]:
            console.print_json(output.result)
        else:
            console.print_summary(output.summary)
    failures = [*output.failures, *_failed_gates(output, fail_under, fail_over)]
    for failure in failures:
        console.print_message(f"failed: {failure}")
    return 1 if failures else 0


def _failed_gates(output: Output, fail_under: Limits, fail_over: Limits) -> list[str]:
    if not output.gated_parts:
        return failed_gates(output.result, fail_under, fail_over)
    return [
        f"{name}: {failure}"
        for name, part in output.gated_parts
        for failure in failed_gates(part, fail_under, fail_over)
    ]
