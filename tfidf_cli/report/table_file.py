"""Writing the results of `run` as Markdown, LaTeX or CSV. Names and labels stay plain text in each."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Sequence

from tfidf_cli.data.formats.delimited import writer as csv_writer
from tfidf_cli.errors import SettingError
from tfidf_cli.files import atomic_write
from tfidf_cli.report.results import Cell, ResultRow, Results
from tfidf_cli.report.text import printable

HEADINGS = ("config", "tested on")
MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$#@!]|(?<![^\W_])_|_(?![^\W_])")  # an underscore inside a word is plain
LATEX_SPELLINGS = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # at the start of a row, these would be options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "≥": r"$\geq$", "†": r"\dag{}", "‡": r"\ddag{}"}
)


def write_table(path: str, results: Results) -> None:
    content = format_of(path)(results)
    with atomic_write(path) as stream:
        stream.write(content.encode(errors="replace"))


def format_of(path: str) -> Callable[[Results], str]:
    formats = {".md": as_markdown, ".tex": as_latex, ".csv": as_csv}
    if (extension := os.path.splitext(path)[1].lower()) not in formats:
        raise SettingError(f"--table {path} must end in .md, .tex or .csv, for Markdown, LaTeX or CSV.")
    return formats[extension]


def as_markdown(results: Results) -> str:
    def escaped(text: str) -> str:
        return MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))

    headings, *rows = _lines(results, escaped, bold="**{}**")
    alignments = ["---"] * len(HEADINGS) + ["---:"] * len(results.metrics)
    table = "".join(f"| {' | '.join(line)} |\n" for line in (headings, alignments, *rows))
    return table + (f"\n{' '.join(results.notes)}\n" if results.notes else "")


def as_latex(results: Results) -> str:
    """A `table` environment that needs no LaTeX package."""

    def escaped(text: str) -> str:
        return printable(text).translate(LATEX_SPELLINGS)

    headings, *rows = (" & ".join(line) + r" \\" for line in _lines(results, escaped, bold=r"\textbf{{{}}}"))
    columns = "l" * len(HEADINGS) + "r" * len(results.metrics)
    tabular = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", headings, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    caption = [rf"\caption{{{escaped(' '.join(results.notes))}}}"] if results.notes else []
    return "\n".join([r"\begin{table}", r"\centering", *tabular, *caption, r"\end{table}", ""])


def _lines(results: Results, escaped: Callable[[str], str], bold: str) -> list[Sequence[str]]:
    """The headings and then each row, as texts. `bold` is a template."""

    def shown(row: ResultRow, cell: Cell) -> str:
        text = escaped(cell.text + results.mark(row, cell))
        return bold.format(text) if results.is_best(row, cell) else text

    rows = [[escaped(row.name), row.tested_on, *(shown(row, cell) for cell in row.cells)] for row in results.rows]
    return [[*HEADINGS, *map(escaped, results.metrics)], *rows]


def as_csv(results: Results) -> str:
    """With plain numbers, for other programs. The marks become the column `accuracy_against_best`."""
    rows = results.rows
    columns = {
        "config": [row.name for row in rows],
        "tested_on": [row.tested_on for row in rows],
        "runs": [str(row.runs) for row in rows],
    }
    for position, metric in enumerate(results.metrics):
        cells = [row.cells[position] for row in rows]
        columns[metric] = [_number(cell.mean) for cell in cells]
        if results.has_folds or results.has_seeds:
            columns[f"{metric}_sd"] = [_number(cell.deviation) for cell in cells]
    columns["accuracy_against_best"] = [row.standing for row in rows]
    content = io.BytesIO()
    csv_writer.write(content, [columns], ",")
    return content.getvalue().decode()


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.10g}"
