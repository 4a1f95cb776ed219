"""What commands share: flags made from the settings, and one way of running and reporting."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

from tfidf_cli.cli import console
from tfidf_cli.errors import SettingError
from tfidf_cli.scoring.gates import Limits, failed_gates
from tfidf_cli.settings import values
from tfidf_cli.settings.config import FIELDS, KEYS, Config, flag_of

if TYPE_CHECKING:
    from tfidf_cli.parallel.workers import Workers

SPLITS = ("train", "test", "holdout", "cv")
READING = tuple(name for name in KEYS["data"] if name not in SPLITS)
VECTORIZER = tuple(name for name in KEYS["vectorizer"] if name != "column")
CLASSIFIER = tuple(KEYS["classifier"])
INPUT_FLAGS = ("data", "model", "vectorizer", "config", "configs", "test", "validation", "stop_words")
HEADINGS = {"data": "Reading data", "vectorizer": "Vectorizer", "classifier": "Classifier"}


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


class Parsed(click.ParamType):
    def __init__(self, parse: values.Parser, name: str) -> None:
        self.parse, self.name = parse, name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value)
        except ValueError as error:
            self.fail(f"{value!r}: {error}", param, ctx)


class OutputPath(click.Path):
    def __init__(self) -> None:
        super().__init__(dir_okay=False, readable=False)


class GroupedOption(click.Option):
    def __init__(self, heading: str, *flags: str, **traits: Any) -> None:
        super().__init__(flags, **traits)
        self.heading = heading


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                groups.setdefault(getattr(param, "heading", "Options"), []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records)


LIMIT = Parsed(values.named_values(values.number), "name=value")
data_argument = click.argument("data", nargs=-1)
model_option = click.option("--model", required=True, metavar="FILE", help="A model from `train` or `tune`.")
html_option = click.option("--html", type=OutputPath(), help="Also write a report as one self-contained page.")
text_option = click.option("--text", "texts", multiple=True, metavar="TEXT", help="A document. Repeat for several.")


def merged(limits: Iterable[dict[str, float]]) -> Limits:
    """The values of a repeated LIMIT flag."""
    return [pair for limit in limits for pair in limit.items()]


def output_option(help: str, required: bool = True) -> Callable[[Any], Any]:
    return click.option("-o", "--output", type=OutputPath(), required=required, help=help)


def abstention_options(function: Any) -> Any:
    label = click.option("--abstain-label", metavar="LABEL", help="Override what an abstention says.")
    cutoff = click.option(
        "--min-confidence", type=Parsed(values.share, "p"), help="Abstain below this probability; 0 answers every row."
    )
    return cutoff(label(function))


def _setting_option(name: str) -> click.Option:
    heading = next(HEADINGS[section] for section in HEADINGS if name in KEYS[section])
    if name == "blocks":
        help = "One block of features, as in 'analyzer: char_wb, ngram_range: [2, 5]'. Repeat to join blocks."
        return GroupedOption(heading, "--block", name, multiple=True, metavar="YAML", help=help)
    traits, default, flag = FIELDS[name].metadata, FIELDS[name].default, flag_of(name)
    shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
    extra = {"help": traits["help"] + (f" Default: {shown}." if shown not in (None, "") else "")}
    if traits["parse"] is values.boolean:
        return GroupedOption(heading, f"{flag}/--no-{flag[2:]}", name, default=None, help=traits["help"])
    if "bare" in traits:
        extra |= {"is_flag": False, "flag_value": traits["bare"]}
    nargs = 2 if name == "ngram_range" else 1
    return GroupedOption(
        heading, flag, name, metavar=traits["metavar"], nargs=nargs, multiple="repeat" in traits, **extra
    )


def _shared_options(takes_config: bool, gates: bool, cluster: bool) -> list[click.Option]:
    option = functools.partial(GroupedOption, "Running")
    options: list[click.Option] = [
        option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
        option("-q", "--quiet", is_flag=True, help="Leave out notes and progress."),
        option("-j", "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads. Default: one for each core."),
        option(
            "--memory-limit", type=Parsed(values.byte_size, "size"), help="Spill to disk to stay under this, as in 2GB."
        ),
    ]
    if takes_config:
        options.insert(0, option("--config", metavar="FILE", help="Settings in YAML. Flags beat the file."))
    if cluster:
        options.append(option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."))
    for side in ("under", "over") if gates else ():
        options.append(
            option(
                f"--fail-{side}", type=LIMIT, multiple=True, help=f"Exit with 1 if a reported number is {side} this."
            )
        )
    return options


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
            if os.path.realpath(path) in taken and path != os.devnull:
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
        made.params += [*map(_setting_option, settings), *_shared_options(takes_config, gates, cluster)]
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
