"""The records that `predict` writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.batch import Batch, Texts
from tfidf_cli.report.records import Columns
from tfidf_cli.report.text import one_line
from tfidf_cli.scoring.predictions import Predictions


@dataclass(frozen=True)
class AnswerLayout:
    """Called on a worker with a batch of predictions; gives lines of labels, or columns."""

    format: str
    top_k: int = 0
    probability_of: tuple[str, ...] = ()
    separator: str = ","  # between the labels of one row

    def __call__(self, batch: Batch[Predictions], texts: Texts | None = None) -> Batch[Any]:
        content = self._lines(batch.content) if self.format == "labels" else self._columns(batch)
        return Batch(content, remarks=batch.remarks)

    def _lines(self, predictions: Predictions) -> bytes:
        answers = predictions.answers
        names = list(map(one_line, answers.names))
        if self.top_k or predictions.chosen is not None:
            rows = predictions.top(self.top_k).tolist() if self.top_k else answers.ids.tolist()
            join = ("\t" if self.top_k else self.separator).join
            return "".join([join([names[at] for at in row]) + "\n" for row in rows]).encode()
        return Strings.of(name + "\n" for name in names)[answers.ids.items].pack()[0].tobytes()

    def _columns(self, batch: Batch[Predictions]) -> Columns:
        predictions, nested = batch.content, self.format == "jsonl"
        names, answers = np.array(predictions.classes, object), predictions.answers
        own: dict[str, list[Any]] = {}
        if predictions.chosen is None:
            own["predicted"] = np.array(answers.names, object)[answers.ids.items].tolist()
            own["probability"] = predictions.confidence.tolist()
        else:
            found = iter(_rounded(predictions.probabilities[answers.ids.owners(), answers.ids.items]))
            own["predicted"] = answers.tolist()
            own["probability"] = [[next(found) for _ in labels] for labels in own["predicted"]]
            if not nested:
                own = {name: [self.separator.join(map(str, row)) for row in rows] for name, rows in own.items()}
        if predictions.abstained is not None:
            own |= {"abstained": predictions.abstained.tolist(), "best_guess": names[predictions.best].tolist()}
        for label in self.probability_of:
            own[f"probability_of_{label}"] = predictions.probabilities[:, predictions.classes.index(label)].tolist()
        if self.top_k:
            top = predictions.top(self.top_k)
            labels, probabilities = names[top], np.take_along_axis(predictions.probabilities, top, axis=1)
            if nested:
                found = iter(_rounded(probabilities.ravel()))
                own["top"] = [
                    [{"label": label, "probability": next(found)} for label in row] for row in labels.tolist()
                ]
            for rank in range(0 if nested else top.shape[1]):
                own[f"top_{rank + 1}"] = labels[:, rank].tolist()
                own[f"top_{rank + 1}_probability"] = probabilities[:, rank].tolist()
        own["no_known_terms"] = predictions.unknown.tolist()
        carried = {**({} if batch.ids is None else {"id": batch.ids}), **batch.kept}
        return {f"input_{name}" if name in own else name: column.tolist() for name, column in carried.items()} | own


def _rounded(probabilities: np.ndarray) -> list[float]:
    return [float(f"{probability:.7g}") for probability in probabilities.tolist()]
