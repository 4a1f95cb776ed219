"""The entry point: runs the command, and turns errors into messages and exit statuses."""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Sequence

import typer

from tfidf_cli.cli import console
from tfidf_cli.cli.app import app
from tfidf_cli.cli.process import configure_process
from tfidf_cli.errors import TargetError, TfidfError
from tfidf_cli.files import DISK_FULL

DONE, NOT_MET, BAD_INPUT, FAULT, INTERRUPTED, BROKEN_PIPE = 0, 1, 2, 70, 130, 141
OUT_OF_MEMORY = "Out of memory. Set a lower --memory-limit, or keep fewer terms with --min-df or --max-features."


def main() -> None:
    configure_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = run(sys.argv[1:])
    except Exception:
        sys.excepthook(*sys.exc_info())
        status = FAULT  # not Python's usual 1, which here means a gate that was not met
    if status > NOT_MET:
        os._exit(status)  # without waiting for threads whose work is no longer wanted
    gc.freeze()  # spares the collector a last pass over everything
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        return typer.main.get_command(app).main(list(arguments), "tfidf", standalone_mode=False) or DONE
    except typer.TyperException as error:
        console.print_message(_usage_message(error))
    except typer.Abort, KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as exit:
        if isinstance(exit.__context__, BrokenPipeError):  # typer would exit with 1
            return BROKEN_PIPE
        raise
    except TfidfError as error:
        console.print_message(f"error: {error}")
        if isinstance(error, TargetError):
            return NOT_MET
    except MemoryError:
        console.print_message(f"error: {OUT_OF_MEMORY}")
    except OSError as error:
        console.print_message(f"error: {_os_error_message(error)}")
    return BAD_INPUT


def _usage_message(error: typer.TyperException) -> str:
    message, context = error.format_message(), getattr(error, "ctx", None)
    if message.startswith("Usage:"):  # the help, for a call without arguments
        return message
    return f"error: {message}" + (f"\nSee `{context.command_path} --help`." if context else "")


def _os_error_message(error: OSError) -> str:
    if error.errno in DISK_FULL:
        import tempfile

        return (
            f"The disk is full ({error.strerror}). Free space where the output goes, or in {tempfile.gettempdir()}; "
            "set TMPDIR to keep temporary files elsewhere."
        )
    return f"{error.filename}: {error.strerror}. Check the path." if error.filename else str(error)
