"""Reports as tables for a terminal. Users' text never passes through rich's markup."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from tfidf_cli.report.text import printable

Report = Mapping[str, Any]
WIDEST_CONFUSION = 10
HEADLINES = ("macro_f1", "log_loss", "calibration_error", "roc_auc", "average_precision")


def cell(value: Any) -> Text:
    if isinstance(value, Text):
        return value
    if isinstance(value, float):
        return Text(f"{value:.4f}" if not value or abs(value) >= 1e-3 else f"{value:.1e}")
    return Text("-" if value is None else f"{value:,}" if type(value) is int else printable(str(value)))


def table(headings: Sequence[str] | None, rows: Iterable[Sequence[Any]], title: str = "") -> Table:
    rows = list(rows)
    drawn = Table(
        title=cell(title) if title else None,
        box=box.SIMPLE_HEAD if headings else None,
        show_header=bool(headings),
        show_edge=False,
        pad_edge=False,
        title_justify="left",
        title_style="bold",
        min_width=len(title),
    )
    for at, heading in enumerate(headings or ("", "")):
        is_numeric = headings and any(type(row[at]) in (int, float) for row in rows)
        drawn.add_column(cell(heading), justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        drawn.add_row(*map(cell, row))
    return drawn


def evaluation(report: Report) -> Iterator[Any]:
    multi_label, classes = "precision_at_1" in report, report["classes"]
    abstains = report.get("coverage", 1) < 1
    accuracy = f"{report['accuracy']:.4f} ± {report['standard_error']:.4f} (standard error)"
    names = ["precision_at_1", "micro_f1"] if multi_label else ["coverage", "answered_accuracy"] if abstains else []
    yield table(
        None,
        [("rows", report["rows"]), ("accuracy", accuracy), *((name, report[name]) for name in (*names, *HEADLINES))],
    )
    figures = ("precision", "recall", "f1", "support")
    yield table(["class", *figures], ([name, *map(each.get, figures)] for name, each in classes.items()))
    if multi_label:
        return
    confusion = report["confusion"]
    if len(classes) <= WIDEST_CONFUSION:
        answers = next(iter(confusion.values()))
        yield table(["true \\ predicted", *answers], ([name, *row.values()] for name, row in confusion.items()))
    else:
        yield table(["true", "predicted", "rows"], confused_pairs(report)[:15], "Most confused")
    if abstains:
        curve = report["coverage_curve"]
        yield table(list(curve[0]), (list(point.values()) for point in curve[:: -(-len(curve) // 10)]))


def confused_pairs(report: Report) -> list[tuple[str, str, int]]:
    pairs = [(true, other, rows) for true, row in report["confusion"].items() for other, rows in row.items()]
    return sorted((pair for pair in pairs if pair[2] and pair[0] != pair[1]), key=lambda pair: -pair[2])


def artifact(report: Report) -> Iterator[Any]:
    def rows(prefix: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, Mapping) and len(value) <= 20:
            for name, inner in value.items():
                yield from rows(f"{prefix}.{name}".removeprefix(".").removeprefix("settings."), inner)
        elif prefix.endswith("blocks"):
            yield from rows(prefix, dict(enumerate(value, 1)))
        elif isinstance(value, list | tuple | Mapping):
            if value:
                yield (
                    prefix,
                    ", ".join(map(str, list(value)[:10])) + f", ... ({len(value):,} in all)" * (len(value) > 10),
                )
        elif value is not None:
            yield prefix, f"{value:.6g}" if isinstance(value, float) and value % 1 else str(value)

    yield table(None, rows("", report))


def experiments(reports: Sequence[Report]) -> Iterator[Any]:
    figures = ("train_rows", "test_rows", "vocabulary", "train_accuracy", "test_accuracy")
    rows = []
    for report in reports:
        rows.append([report["name"], *map(report.get, figures)])
        if report["expected"]:
            verdict = "NOT MET" if report["unmet"] else "met"
            rows.append([f"  expected: {verdict}", *map(report["expected"].get, figures)])
    yield table(["config", "train rows", "test rows", "vocabulary", "train", "test"], rows)
    for report in reports:
        if "comparison" in report:
            yield cell(paired_sentence(report["name"], report["comparison"]["baseline"], report["comparison"]))


def paired_sentence(name: str, baseline: str, paired: Report) -> str:
    low, high = paired["interval"]
    verdict = {"better": "is better than", "worse": "is worse than"}.get(
        paired["verdict"], "is within sampling error of"
    )
    return (
        f"{name} {verdict} {baseline}: accuracy {paired['difference']:+.4f} "
        f"(95% interval {low:+.4f} to {high:+.4f}; McNemar p = {paired['p_value']:.2g})."
    )
