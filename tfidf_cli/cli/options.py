"""The arguments and flags that several commands declare for themselves."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Annotated

import typer

from tfidf_cli.scoring.gates import Limits
from tfidf_cli.settings import values

# A command's parameters with these names are paths, and no output may be one of its inputs.
INPUT_PARAMETERS = ("data", "model", "models", "vectorizer", "config", "configs", "test", "labelled")
OUTPUT_PARAMETERS = ("output", "html", "config_out", "findings", "output_dir", "table", "plots")


def parsed_by[T](parse: Callable[[object], T]) -> Callable[[str], T]:
    """A parser for typer, from one of `settings.values`."""

    def parse_flag(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise typer.BadParameter(f"{text!r}: {error}") from None

    return parse_flag


def parse_limits(flag: str, texts: Iterable[str] | None) -> Limits:
    """The values of a repeated NAME=VALUE flag. A name may have several limits."""
    limits: list[tuple[str, float]] = []
    for text in texts or ():
        try:
            limits += values.named_values(values.number)(text).items()
        except ValueError as error:
            raise typer.BadParameter(f"{text!r}: {error}", param_hint=f"'{flag}'") from None
    return limits


def data_argument(help: str) -> object:
    return typer.Argument(
        metavar="DATA...", help=f"{help} Files, folders, URLs, hf:OWNER/NAME:SPLIT, or - for standard input."
    )


def output_option(help: str) -> object:
    return typer.Option("-o", "--output", metavar="FILE", help=help)


def count_option(metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, parser=parsed_by(values.integer(1)), show_default=False, help=help)


ModelFile = Annotated[str, typer.Option("-m", "--model", metavar="FILE", help="A model from `train` or `tune`.")]
HtmlFile = Annotated[str | None, typer.Option(metavar="FILE", help="Also write a report as one self-contained page.")]
PlotsFolder = Annotated[str | None, typer.Option(metavar="FOLDER", help="Also save the report's charts here, as SVG.")]
MinConfidence = Annotated[
    float | None,
    typer.Option(
        metavar="P", parser=parsed_by(values.share), help="Abstain below this probability; 0 answers every row."
    ),
]
AbstainLabel = Annotated[
    str | None, typer.Option(metavar="LABEL", help="Override the model's answer when it abstains.")
]
