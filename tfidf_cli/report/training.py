"""What a person is shown after `train`: the model, how it does on held-out rows, and what to do next."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from tfidf_cli.phrases import plural
from tfidf_cli.report.elements import Element, Table
from tfidf_cli.workflows.train import Trained

SHOWN_WEAKEST = 3


def training(trained: Trained, path: str) -> Iterator[Element]:
    model = trained.model
    sizes = (
        plural(model.training.rows, "row"),
        plural(model.vectorizer.width, "term"),
        plural(len(model.labels), "class"),
    )
    kind = "sparse logistic" if model.settings.is_sparse else model.settings.classifier
    chosen = f", with C = {model.settings.C:g}" if trained.chose_C else ""
    yield f"{path}: {kind} on {', '.join(sizes)}{chosen}"
    if (metrics := trained.held_out) is None:
        return
    from tfidf_cli.report.evaluation import headline, weakest_classes

    title = f"On rows held out by {trained.held_out_by}" if trained.held_out_by else "On held-out rows"
    yield Table(None, [*headline(metrics), ("macro_f1", metrics.macro_f1)], title)
    yield weakest_classes(metrics, SHOWN_WEAKEST)
    yield f"Next: `tfidf predict -m {shlex.quote(path)} NEW_DATA` labels text. `tfidf tune` may find a better model."
