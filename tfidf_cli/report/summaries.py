"""What a person is shown of each command's result."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

from tfidf_cli.json_form import Json, to_json
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.report.elements import SHOWN_ROWS, Element, HighlightedText, Table
from tfidf_cli.report.evaluation import headline
from tfidf_cli.report.text import shown_term

if TYPE_CHECKING:  # so that a command imports only its own workflow
    from tfidf_cli.scoring.statistics import PairedDifference
    from tfidf_cli.workflows.audit import Audit
    from tfidf_cli.workflows.compare import Comparison
    from tfidf_cli.workflows.explain import Explanation, TopTerms
    from tfidf_cli.workflows.inspect import Inspection
    from tfidf_cli.workflows.tune import Tuned

ROUTER_METRICS = ("coverage", "answered_accuracy", "best_guess_accuracy", "log_loss")
SHOWN_CHARACTERS = 80  # of a text in a table


def inspection(result: Inspection) -> Iterator[Element]:
    fields = to_json(result)
    settings = fields.pop("settings")
    yield Table(None, list(_flattened(fields | settings)))


def _flattened(fields: Mapping[str, Json], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A dotted name and a short text for each value that is set."""
    for key, value in fields.items():
        name = f"{prefix}{key}"
        if key == "blocks":
            value = {str(number): block for number, block in enumerate(value, 1)}
        if isinstance(value, dict) and len(value) <= 2 * SHOWN_ROWS:
            yield from _flattened(value, f"{name}.")
        elif isinstance(value, list | dict) and value:
            rest = f", ... ({len(value):,} in all)" if len(value) > SHOWN_ROWS else ""
            yield name, ", ".join(map(str, list(value)[:SHOWN_ROWS])) + rest
        elif value is not None and value != []:
            yield name, f"{value:.6g}" if isinstance(value, float) and not value.is_integer() else str(value)


def verdict(name: str, baseline: str, paired: PairedDifference) -> str:
    low, high = paired.interval
    relation = f"{paired.verdict} than" if paired.verdict in ("better", "worse") else "within sampling error of"
    return (
        f"{name} is {relation} {baseline}: accuracy {paired.difference:+.4f} "
        f"(95% interval {low:+.4f} to {high:+.4f}; McNemar p = {paired.p_value:.2g})."
    )


def comparison(result: Comparison) -> Iterator[Element]:
    abstains = any(getattr(model.metrics, "coverage", 1) < 1 for model in result.models)
    wanted = ROUTER_METRICS if abstains else ("accuracy", "macro_f1", "micro_f1", "log_loss")
    names = [name for name in wanted if hasattr(result.models[0].metrics, name)]
    rows = [[model.name, *(getattr(model.metrics, name, None) for name in names)] for model in result.models]
    yield Table(["model", *names], rows)
    if abstains:
        yield "Where a model abstains, what follows compares its best guess."
    for model in result.models:
        if (change := model.change) is None:
            continue
        yield verdict(model.name, result.baseline, change.accuracy)
        yield f"Of {result.rows:,} rows, it gains {change.accuracy.gained:,} and loses {change.accuracy.lost:,}."
        if change.vanished_labels:
            yield f"Vanished labels: {quoted_list(change.vanished_labels)}."
        if change.new_labels:
            yield f"New labels: {quoted_list(change.new_labels)}."
        if change.changed_classes:
            yield Table(["class", "F1 before", "F1 after", "support"], list(map(astuple, change.changed_classes)))


def leaderboard(tuned: Tuned) -> Iterator[Element]:
    best = enumerate(tuned.leaderboard[:SHOWN_ROWS], 1)
    yield Table(
        ["", tuned.metric, "features", "classifier"], [(rank, t.score, t.features, t.model) for rank, t in best]
    )
    yield (
        f"Best of {plural(len(tuned.leaderboard), 'trial')}, scored on {tuned.scored_on}, and refitted on "
        f"{plural(tuned.rows, 'row')} with {plural(tuned.vocabulary, 'term')}."
    )
    if tuned.metrics and tuned.describes_final_fit:
        yield Table(None, headline(tuned.metrics), "On held-out rows")


def top_terms(result: TopTerms) -> Iterator[Element]:
    rows = [
        (label, ", ".join(shown_term(t.term, t.analyzer) for t in terms)) for label, terms in result.classes.items()
    ]
    yield Table(["class", "strongest terms"], rows)


def explanation(result: Explanation) -> Iterator[Element]:
    answer = result.predicted if isinstance(result.predicted, str) else ", ".join(result.predicted) or "(no label)"
    if answer != result.label:
        yield f"The answer is {answer}."
    yield f"{result.label}: probability {result.probability:.4f}, score {result.score:+.4f}"
    yield highlighted(result)
    shown, rest = result.terms[: result.top], result.terms[result.top :]
    shown += [term for term in rest if term.count is None]  # a whole block always has its line
    rest = [term for term in rest if term.count is not None]
    rows: list[Sequence[object]] = [
        (shown_term(t.term, t.analyzer), t.count, t.tf, t.idf, t.weight, t.contribution) for t in shown
    ]
    sums = {f"({plural(len(rest), 'other term')})": sum(term.contribution for term in rest)} if rest else {}
    sums |= {"(intercept)": result.intercept, "(score)": result.score}
    rows += [(name, "", "", "", "", value) for name, value in sums.items()]
    yield Table(["term", "count", "tf", "idf", "weight", "contribution"], rows)
    if result.unknown:
        yield f"Dropped as unknown: {', '.join(result.unknown)}"


def highlighted(result: Explanation) -> HighlightedText:
    strongest = max((abs(piece.contribution) for piece in result.highlights), default=0) or 1
    return HighlightedText([(piece.text, piece.contribution / strongest) for piece in result.highlights])


def audit(result: Audit) -> Iterator[Element]:
    yield Table(None, [(name, value) for name, value in to_json(result).items() if isinstance(value, int | float)])
    by_size = sorted(result.classes.items(), key=lambda item: -item[1].rows)
    classes: list[Sequence[object]] = [(name, size.rows, size.share) for name, size in by_size]
    if (hidden := len(classes) - 2 * SHOWN_ROWS) > 0:
        classes[SHOWN_ROWS:-SHOWN_ROWS] = [(f"({hidden} more)", "", "")]
    yield Table(["class", "rows", "share"], classes)
    if result.suspects:
        rows = [(s.row, s.label, s.label_probability, s.suggested, s.text[:SHOWN_CHARACTERS]) for s in result.suspects]
        yield Table(["row", "label", "probability", "suggested", "text"], rows, "Most likely mislabelled")
