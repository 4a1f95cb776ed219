"""Flags that commands share, most of them made from the settings."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import click

from tfidf_cli.scoring.gates import Limits
from tfidf_cli.settings import values
from tfidf_cli.settings.config import FIELDS, KEYS, flag_of

SPLITS = ("train", "test", "holdout", "cv")
READING = tuple(name for name in KEYS["data"] if name not in SPLITS)
VECTORIZER = tuple(name for name in KEYS["vectorizer"] if name != "column")
CLASSIFIER = tuple(KEYS["classifier"])
HEADINGS = {"data": "Reading data", "vectorizer": "Vectorizer", "classifier": "Classifier"}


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


def setting_option(name: str) -> click.Option:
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
    if name == "ngram_range":
        extra |= {"nargs": 2, "type": Parsed(_ngram_bound, "n")}
    return GroupedOption(heading, flag, name, metavar=traits["metavar"], multiple="repeat" in traits, **extra)


def _ngram_bound(word: str) -> str:
    """Given one number, the flag swallows the next word, and click would complain that this word is missing."""
    if not word.isdecimal():
        raise ValueError("it takes two numbers, as in --ngram-range 1 2")
    return word


def shared_options(takes_config: bool, gates: bool, cluster: bool) -> list[click.Option]:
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
