"""What our commands add to typer's: help with examples and grouped flags, and hints for stray arguments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from typer.core import TyperCommand

from tfidf_cli.cli.hints import mistyped_flag, unexpected_arguments
from tfidf_cli.cli.plain_values import use_plain_conversion
from tfidf_cli.cli.setting_flags import with_bare_values

if TYPE_CHECKING:
    from typer._click import Context, HelpFormatter

HelpRows = list[tuple[str, str]]  # a flag, and what it does


class TfidfCommand(TyperCommand):
    """Its epilog has one example on each line. A flag's group is its `rich_help_panel`."""

    def help_groups(self, ctx: Context) -> dict[str, HelpRows]:
        groups: dict[str, HelpRows] = {}
        for param in self.get_params(ctx):
            if param.param_type_name == "argument":
                groups.setdefault("Arguments", []).append((param.metavar or "", getattr(param, "help", "")))
            elif row := param.get_help_record(ctx):
                groups.setdefault(getattr(param, "rich_help_panel", None) or "Options", []).append(row)
        return dict(sorted(groups.items(), key=lambda group: group[0] not in ("Arguments", "Options")))

    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        use_plain_conversion(self.get_params(ctx))
        if not ctx.resilient_parsing and (slip := mistyped_flag(args, [flag for p in self.params for flag in p.opts])):
            ctx.fail(slip)
        ctx.allow_extra_args = True  # so that they are refused here, with a hint
        args = with_bare_values(args, {param.name for param in self.params})
        if not ctx.resilient_parsing:
            self._refuse_repeats(ctx, args)
        extra = super().parse_args(ctx, args)
        if extra and not ctx.resilient_parsing:
            ctx.fail(unexpected_arguments(extra, takes_text=any("--text" in param.opts for param in self.params)))
        return extra

    def _refuse_repeats(self, ctx: Context, args: list[str]) -> None:
        """typer would keep only the last value."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for param, count in Counter(given).items():
            has_one_value = getattr(param, "is_flag", False) and not param.secondary_opts
            if count > 1 and not param.multiple and not has_one_value:
                ctx.fail(f"{param.opts[-1]} was given {count} times, but takes one value. Give it once.")

    def collect_usage_pieces(self, ctx: Context) -> list[str]:
        arguments = [param for param in self.params if param.param_type_name == "argument"]
        return [
            "[OPTIONS]",
            *(argument.metavar or "" if argument.required else f"[{argument.metavar}]" for argument in arguments),
        ]

    def format_options(self, ctx: Context, formatter: HelpFormatter) -> None:
        write_examples(formatter, (self.epilog or "").splitlines())  # first, as the list of flags is long
        for heading, rows in self.help_groups(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(rows)

    def format_epilog(self, ctx: Context, formatter: HelpFormatter) -> None:
        """The examples have been written already."""


def write_examples(formatter: HelpFormatter, examples: Sequence[str]) -> None:
    """They are not wrapped, so that they can be copied."""
    with formatter.section("Examples" if len(examples) > 1 else "Example"):
        for example in examples:
            formatter.write(" " * formatter.current_indent + example + "\n")
