"""The entry point: finds the command, and turns errors into messages and exit statuses."""

from __future__ import annotations

import errno
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence

import click

from tfidf_cli import __version__
from tfidf_cli.cli import console
from tfidf_cli.cli.process import tune_process
from tfidf_cli.errors import TargetError, TfidfError

COMMANDS = (
    *("fit-vectorizer", "transform", "train", "evaluate", "predict"),
    *("run", "tune", "explain", "audit", "compare", "inspect", "export"),
)
DONE, NOT_MET, BAD_INPUT, FAULT, INTERRUPTED = 0, 1, 2, 70, 130


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        return getattr(importlib.import_module(f"tfidf_cli.cli.commands.{name}"), name)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="tfidf %(version)s")
def tfidf() -> None:
    """Fast TF-IDF text classification.

    \b
    tfidf train train.csv -o model.npz
    tfidf evaluate test.csv --model model.npz
    tfidf predict --model model.npz --text "Oil prices climb"
    """


def run(arguments: Sequence[str]) -> int:
    try:
        return tfidf.main(arguments, "tfidf", standalone_mode=False) or DONE
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except click.Abort:
        return INTERRUPTED
    except TfidfError as error:
        console.say(f"error: {error}")
        return NOT_MET if isinstance(error, TargetError) else BAD_INPUT
    except MemoryError:
        console.say(
            "error: Out of memory. Set a lower --memory-limit, or keep fewer terms with --min-df or --max-features."
        )
        return BAD_INPUT
    except OSError as error:
        console.say(f"error: {_explained(error)}")
        return BAD_INPUT


def _explained(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        import tempfile

        return (
            f"The disk is full ({error.strerror}). Free space where the output goes, or in {tempfile.gettempdir()}; "
            "set TMPDIR to keep temporary files elsewhere."
        )
    return f"{error.filename}: {error.strerror}. Check the path." if error.filename else str(error)


def main() -> None:
    tune_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:])
    except Exception:
        sys.excepthook(*sys.exc_info())
        status = FAULT  # not Python's usual 1, which here means a gate that was not met
    if status > NOT_MET:
        sys.stderr.flush()
        os._exit(status)  # without waiting for threads whose work is no longer wanted
    gc.freeze()  # spares the collector a last pass over everything
    sys.exit(status)
