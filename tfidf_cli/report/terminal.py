"""Reports as tables for a terminal. Users' text never passes through rich's markup."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from tfidf_cli.errors import listing
from tfidf_cli.report.text import printable

Report = Mapping[str, Any]
WIDEST_CONFUSION = 10
LABEL_CHANGES = ("vanished_labels", "new_labels")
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
    mistaken = [
        (true, other, rows) for true, other, rows in pairs if rows and true != other and other in report["classes"]
    ]
    return sorted(mistaken, key=lambda pair: -pair[2])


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


def comparison(report: Report) -> Iterator[Any]:
    models = report["models"]
    figures = [name for name in ("accuracy", "macro_f1", "micro_f1", "log_loss", "coverage") if name in models[0]]
    yield table(["model", *figures], ([each["name"], *map(each.get, figures)] for each in models))
    for each in models[1:]:
        lines = [paired_sentence(each["name"], report["baseline"], each)]
        lines.append(f"Of {report['rows']:,} rows, it gains {each['gained']:,} and loses {each['lost']:,}.")
        lines += [
            f"{name.replace('_', ' ').capitalize()}: {listing(each[name])}." for name in LABEL_CHANGES if each[name]
        ]
        yield Text("\n").join(map(cell, lines))
        if changes := each["changed_classes"]:
            yield table(["class", "F1 before", "F1 after", "support"], (list(change.values()) for change in changes))


def leaderboard(report: Report) -> Iterator[Any]:
    trials = report["leaderboard"]
    rows = ([rank, trial["score"], trial["features"], trial["model"]] for rank, trial in enumerate(trials[:10], 1))
    yield table(["", report["metric"], "features", "classifier"], rows)
    yield cell(
        f"Best of {len(trials)} trials, scored on {report['scored_on']}, and refitted on {report['rows']:,} rows "
        f"with {report['vocabulary']:,} terms."
    )


def shown_term(term: Report) -> str:
    """Brackets mark character n-grams, and show their spaces."""
    return term["term"] if term["analyzer"] == "word" else f"[{term['term']}]"


def top_terms(report: Report) -> Iterator[Any]:
    classes = report["classes"].items()
    yield table(["class", "strongest terms"], ((label, ", ".join(map(shown_term, terms))) for label, terms in classes))


def explanation(report: Report) -> Iterator[Any]:
    yield cell(f"{report['label']}: probability {report['probability']:.4f}, score {report['score']:+.4f}")
    strongest, text = max((abs(span["contribution"]) for span in report["highlights"]), default=0) or 1, Text()
    for span in report["highlights"]:
        strength = span["contribution"] / strongest
        colour = "green" if strength > 0 else "red"
        style = f"bold reverse {colour}" if abs(strength) > 0.5 else colour if abs(strength) > 0.1 else ""
        text.append(printable(span["text"], keep="\n"), style)
    yield text
    shown, rest = report["terms"][: report["top"]], report["terms"][report["top"] :]
    figures = ("count", "tf", "idf", "weight", "contribution")
    rows = [[shown_term(term), *map(term.get, figures)] for term in shown]
    sums = {f"({len(rest):,} other terms)": sum(term["contribution"] for term in rest)} if rest else {}
    sums |= {"(intercept)": report["intercept"], "(score)": report["score"]}
    yield table(["term", *figures], [*rows, *([name, "", "", "", "", value] for name, value in sums.items())])
    if report["unknown"]:
        yield cell(f"Dropped as unknown: {', '.join(report['unknown'])}")


def audit(report: Report) -> Iterator[Any]:
    yield table(None, ((name, value) for name, value in report.items() if isinstance(value, int | float)))
    classes = sorted(report["classes"].items(), key=lambda item: -item[1]["rows"])
    ends = classes if len(classes) <= 20 else [*classes[:10], (f"({len(classes) - 20} more)", {}), *classes[-10:]]
    yield table(
        ["class", "rows", "share"], ((name, each.get("rows", ""), each.get("share", "")) for name, each in ends)
    )
    if suspects := report["suspects"]:
        rows = (
            [each["row"], each["label"], each["label_probability"], each["suggested"], each["text"][:80]]
            for each in suspects
        )
        yield table(["row", "label", "probability", "suggested", "text"], rows, "Most likely mislabelled")
