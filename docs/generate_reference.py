"""Print docs/commands.md, from the commands' own help. Run it with `make docs`."""

import click

from tfidf_cli.cli.main import COMMANDS, tfidf


def reference():
    parent, groups = click.Context(tfidf, info_name="tfidf", terminal_width=116), {}
    text = "# Commands\n\nGenerated from `--help` by `make docs`. Shared options are described at the end.\n"
    for name in COMMANDS:
        command = tfidf.get_command(parent, name)
        context = click.Context(command, parent, name)
        own = command.get_help(context).split("\n\nOptions:")[0]
        shared = {}
        formatter = context.make_formatter()
        records = []
        for option in (param for param in command.params if isinstance(param, click.Option)):
            if heading := getattr(option, "heading", None):
                shared.setdefault(heading, []).append(option.opts[-1])
                groups.setdefault(heading, {})[option.name] = option.get_help_record(context)
            else:
                records.append(option.get_help_record(context))
        with formatter.section("Options"):
            formatter.write_dl(records)
        text += f"\n## {name}\n\n```text\n{own}\n\n{formatter.getvalue()}```\n\n"
        text += "".join(
            f"- {heading}: {' '.join(f'`{flag}`' for flag in flags)}\n" for heading, flags in shared.items()
        )
    for heading, records in groups.items():
        formatter = parent.make_formatter()
        formatter.write_dl(list(records.values()))
        text += f"\n## {heading}\n\n```text\n{formatter.getvalue()}```\n"
    return text


if __name__ == "__main__":
    print(reference(), end="")
