"""What `predict` writes: lines of labels, or records. These functions run on the workers."""

from __future__ import annotations

from itertools import islice

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.cells import TypedCells
from tfidf_cli.data.records import FLOAT_FORMAT, Cells, Records
from tfidf_cli.frozen import frozen
from tfidf_cli.report.text import one_line
from tfidf_cli.runtime.array_types import Array
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.scoring.predictions import Predictions


@frozen
class AnswerLayout:
    top_k: int = 0
    probability_of: tuple[str, ...] = ()
    label_separator: str = ","
    nested: bool = False  # a cell may hold a list, as in JSON

    def lines(self, batch: Batch[Predictions]) -> bytes:
        predictions, answers = batch.content, batch.content.answers
        names = list(map(one_line, answers.names))
        if self.top_k:
            rows, separator = predictions.probabilities.top(self.top_k)[0].tolist(), "\t"
        elif predictions.label_sets is not None:
            rows, separator = answers.ids.tolist(), self.label_separator
        else:
            return Strings.of(name + "\n" for name in names)[answers.ids.items].to_buffer()[0].tobytes()
        return "".join([separator.join([names[label] for label in row]) + "\n" for row in rows]).encode()

    def records(self, batch: Batch[Predictions]) -> Records:
        predictions = batch.content
        columns = self._answer_columns(predictions)
        if predictions.abstained is not None:
            columns["abstained"] = predictions.abstained.tolist()
            columns["best_guess"] = np.array(predictions.classes, object)[predictions.best].tolist()
        for label in self.probability_of:
            columns[f"probability_of_{label}"] = predictions.probabilities.of_class(
                predictions.classes.index(label)
            ).tolist()
        if self.top_k:
            columns |= self._top_columns(predictions)
        columns["no_known_terms"] = predictions.no_known_terms.tolist()
        copied = batch.kept if batch.ids is None else {"id": batch.ids, **batch.kept}
        inputs: dict[str, Cells | TypedCells] = {}
        for name, cells in copied.items():
            while name in columns or name in inputs:
                name = f"input_{name}"
            inputs[name] = cells.tolist() if isinstance(cells, Strings) else cells
        return {**inputs, **columns}

    def _answer_columns(self, predictions: Predictions) -> dict[str, Cells]:
        names, label_sets = predictions.answer_names(), predictions.label_sets
        if label_sets is None:
            return {"predicted": names, "probability": predictions.confidence.tolist()}
        remaining = iter(_rounded(predictions.probabilities.at_labels(label_sets)))
        columns: dict[str, Cells] = {
            "predicted": names,
            "probability": [list(islice(remaining, len(row))) for row in names],
        }
        if self.nested:
            return columns
        return {name: [self.label_separator.join(map(str, row)) for row in rows] for name, rows in columns.items()}

    def _top_columns(self, predictions: Predictions) -> dict[str, Cells]:
        top, probabilities = predictions.probabilities.top(self.top_k)
        labels = np.array(predictions.classes, object)[top]
        if self.nested:
            remaining = iter(_rounded(probabilities.ravel()))
            return {
                "top": [[{"label": label, "probability": next(remaining)} for label in row] for row in labels.tolist()]
            }
        columns: dict[str, Cells] = {}
        for rank in range(top.shape[1]):
            columns[f"top_{rank + 1}"] = labels[:, rank].tolist()
            columns[f"top_{rank + 1}_probability"] = probabilities[:, rank].tolist()
        return columns


def _rounded(probabilities: Array) -> list[float]:
    return [float(FLOAT_FORMAT % probability) for probability in probabilities.tolist()]
