"""Print docs/commands.md, from the commands' own help. Run it with `make docs`."""

import typer

from tfidf_cli.cli.app import app
from tfidf_cli.cli.commands import COMMAND_NAMES

INTRODUCTION = """# Commands

Generated from `--help` by `make docs`. Flags that several commands share are described at the end.

To complete commands, flags and their choices with the Tab key, run `tfidf --install-completion` once and open a new
shell. It works in bash, zsh, fish and PowerShell. `tfidf --show-completion` prints the script instead.
"""
OWN_GROUPS = ("Arguments", "Options")


def reference():
    group = typer.main.get_command(app)
    parent = typer.Context(group, info_name="tfidf", terminal_width=116, **group.context_settings)
    text, shared_groups = INTRODUCTION, {}
    for name in COMMAND_NAMES:
        command = group.get_command(parent, name)
        context = typer.Context(command, parent, name)
        groups = command.help_groups(context)
        shared = {heading: rows for heading, rows in groups.items() if heading not in OWN_GROUPS}
        own_help = command.get_help(context).split(f"\n\n{next(iter(shared))}:\n")[0]
        text += f"\n## {name}\n\n```text\n{own_help}\n```\n\n"
        for heading, rows in shared.items():
            text += f"- {heading}: {' '.join(f'`{last_flag(usage)}`' for usage, _ in rows)}\n"
            shared_groups.setdefault(heading, {}).update(rows)
    for heading, rows in shared_groups.items():
        formatter = parent.make_formatter()
        formatter.write_dl(list(rows.items()))
        text += f"\n## {heading}\n\n```text\n{formatter.getvalue()}```\n"
    return text


def last_flag(usage):
    """`--jobs` from "-j, --jobs N"."""
    return usage.split(", ")[-1].split()[0]


if __name__ == "__main__":
    print(reference(), end="")
