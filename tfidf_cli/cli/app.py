"""The typer application. A command's module is imported only when that command is needed."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Annotated

import typer
from typer.core import TyperCommand, TyperGroup

from tfidf_cli import __version__
from tfidf_cli.cli.commands import COMMAND_NAMES, COMMANDS
from tfidf_cli.cli.hints import unknown_command
from tfidf_cli.cli.plain_values import use_plain_conversion
from tfidf_cli.cli.typer_command import write_examples

if TYPE_CHECKING:
    from typer._click import Command, Context, HelpFormatter

EXAMPLES = (
    "tfidf train train.csv -o model.npz",
    "tfidf evaluate test.csv -m model.npz",
    'tfidf predict -m model.npz --text "Oil prices climb"',
    "tfidf train --help",
)


class LazyGroup(TyperGroup):
    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        use_plain_conversion(self.get_params(ctx))
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: Context) -> list[str]:
        return COMMAND_NAMES

    def get_command(self, ctx: Context, cmd_name: str) -> TyperCommand | None:
        if cmd_name not in COMMAND_NAMES:
            return None
        name = cmd_name.replace("-", "_")
        return getattr(importlib.import_module(f"tfidf_cli.cli.commands.{name}"), name)

    def resolve_command(self, ctx: Context, args: list[str]) -> tuple[str | None, Command | None, list[str]]:
        if args[0] not in COMMAND_NAMES and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(unknown_command(args))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Context, formatter: HelpFormatter) -> None:
        longest = max(map(len, COMMAND_NAMES))
        for heading, names in COMMANDS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{command.name:{longest}}", command.get_short_help_str(formatter.width)) for command in commands]
                )

    def format_epilog(self, ctx: Context, formatter: HelpFormatter) -> None:
        write_examples(formatter, EXAMPLES)


# Plain help and errors, because importing rich to draw them would take longer than most commands do.
app = typer.Typer(
    cls=LazyGroup,
    rich_markup_mode=None,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(is_given: bool) -> None:
    if is_given:
        typer.echo(f"tfidf {__version__}")
        raise typer.Exit


@app.callback()
def tfidf(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Fast TF-IDF text classification."""
