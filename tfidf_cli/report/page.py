"""An evaluation as one HTML page, with no scripts and nothing to fetch."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jinja2

from tfidf_cli.corpus.batch import Texts
from tfidf_cli.files import StrPath, atomic_write
from tfidf_cli.models.model import Model
from tfidf_cli.report.terminal import confused_pairs, shown_term
from tfidf_cli.report.text import printable
from tfidf_cli.scoring.statistics import wilson_interval
from tfidf_cli.workflows.evaluation import Evaluation, Mistake
from tfidf_cli.workflows.explanation import Explainer, top_terms

TOP_TERMS, SHOWN_PIECES = 8, 300  # pieces are words and the spaces between them


@dataclass(frozen=True)
class Section:
    title: str
    model: Model
    evaluation: Evaluation


def write_page(path: StrPath, sections: Sequence[Section]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tfidf_cli.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value, keep="\n\t") if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": lambda share: "-" if share is None else f"{share:.1%}",
        "decimal": lambda value: "-" if value is None else f"{value:.3f}",
        "count": "{:,}".format,
        "term": shown_term,
    }
    page = environment.get_template("page.html").render(sections=list(map(_content, sections)))
    with atomic_write(path) as stream:
        stream.write(page.encode())


def _content(section: Section) -> dict[str, Any]:
    model, report = section.model, section.evaluation.report
    explainer = Explainer(model)
    answered = round(report.get("coverage", 0) * report["rows"])
    trials = {
        "accuracy": report["rows"],
        "precision_at_1": report["rows"],
        "coverage": report["rows"],
        "answered_accuracy": answered,
    }
    return {
        "title": os.path.basename(section.title),
        "model": model,
        "report": report,
        "intervals": {
            name: wilson_interval(report[name], rows) for name, rows in trials.items() if rows and name in report
        },
        "recall_intervals": {
            label: wilson_interval(each["recall"], each["support"])
            for label, each in report["classes"].items()
            if each["support"]
        },
        "weakest_first": sorted(report["classes"].items(), key=lambda item: (not item[1]["support"], item[1]["f1"])),
        "heat_map": None if model.multi_label else _heat_map(report["confusion"]),
        "confused": [] if model.multi_label else confused_pairs(report)[:12],
        "terms": top_terms(model, TOP_TERMS, model.classes),
        "mistakes": [_shown_mistake(mistake, explainer) for mistake in section.evaluation.mistakes],
    }


def _heat_map(confusion: dict[str, dict[str, int]]) -> dict[str, Any]:
    """Cells are shaded by the root of their share of the row, so that rare confusions still show."""
    columns = list(next(iter(confusion.values())))
    size = min(max(840 // len(columns), 11), 72)
    font = min(size - 2, 13)
    cells = [
        {
            "x": x,
            "y": y,
            "true": true,
            "answer": answer,
            "rows": rows,
            "shade": round(math.sqrt(rows / sum(row.values())), 2),
        }
        for y, (true, row) in enumerate(confusion.items())
        for x, (answer, rows) in enumerate(row.items())
        if rows
    ]
    margin = round(min(max(map(len, columns)), 32) * font * 0.62) + 12
    return {"rows": list(confusion), "columns": columns, "cells": cells, "size": size, "font": font, "margin": margin}


def _shown_mistake(mistake: Mistake, explainer: Explainer) -> dict[str, Any]:
    columns = {name: Texts.of(texts).whole for name, texts in mistake.texts.items()}
    spans = explainer.explain(Texts(columns), mistake.predicted)["highlights"]
    strongest = max((abs(span["contribution"]) for span in spans), default=0) or 1
    shown = [(span["text"][:500], round(span["contribution"] / strongest, 2)) for span in spans[:SHOWN_PIECES]]
    return {"mistake": mistake, "spans": shown, "cut": len(spans) > SHOWN_PIECES}
