"""What `predict` writes: lines of labels, or records. These functions run on the workers."""

from __future__ import annotations

from itertools import groupby, islice, pairwise

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.cells import TypedCells
from tfidf_cli.data.records import FLOAT_FORMAT, Cells, Records
from tfidf_cli.frozen import frozen
from tfidf_cli.report.text import one_line
from tfidf_cli.runtime.array_types import Array
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.scoring.predictions import Predictions, Reasons

CONTRIBUTION_DECIMALS = 4
REASON_SEPARATOR = " | "  # in a cell of a table


@frozen
class AnswerLayout:
    top_k: int = 0
    probability_of: tuple[str, ...] = ()
    label_separator: str = ","
    nested: bool = False  # a cell may hold a list, as in JSON
    has_error_records: bool = False  # or else a line that could not be read gets empty cells
    explained_label: str | None = None  # that the reasons are for, if not for each answer

    def lines(self, batch: Batch[Predictions]) -> bytes:
        """One for each row. That of a row which could not be read is empty."""
        text = self._answer_lines(batch.content)
        unread_rows = np.flatnonzero(batch.errors.lengths).tolist() if batch.errors else []
        if not unread_rows and batch.content.reasons is None:
            return text
        lines = text.decode().split("\n")[:-1]
        if reasons := batch.content.reasons:
            shown = _reason_lists(
                reasons,
                list(map("{} {:+.2f}".format, reasons.texts.tolist(), reasons.contributions.tolist(), strict=True)),
            )
            start = f"for {self.explained_label}: " if self.explained_label else ""
            lines = [f"{line}\t{one_line(start + ', '.join(own))}" for line, own in zip(lines, shown, strict=True)]
        for row in unread_rows:
            lines[row] = ""
        return "".join([line + "\n" for line in lines]).encode()

    def _answer_lines(self, predictions: Predictions) -> bytes:
        answers = predictions.answers
        names = list(map(one_line, answers.names))
        if self.top_k:
            rows, separator = predictions.probabilities.top(self.top_k)[0].tolist(), "\t"
        elif predictions.label_sets is not None:
            rows, separator = answers.ids.tolist(), self.label_separator
        else:
            return Strings.of(name + "\n" for name in names)[answers.ids.items].to_buffer()[0].tobytes()
        return "".join([separator.join([names[label] for label in row]) + "\n" for row in rows]).encode()

    def tables(self, batch: Batch[Predictions]) -> list[Records]:
        """The records, in several parts if some rows could not be read."""
        records = self.records(batch)
        if not batch.errors:
            return [records]
        tables: list[Records] = []
        start = 0
        for error, same in groupby(batch.errors.tolist()):
            end = start + len(list(same))
            if not error:
                tables.append({name: cells[start:end] for name, cells in records.items()})
            elif self.has_error_records:
                tables.append({"error": [error] * (end - start)})
            else:
                tables.append(dict.fromkeys(records, TypedCells([None] * (end - start))))
            start = end
        return tables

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
        if predictions.reasons:
            columns |= self._reason_columns(predictions.reasons)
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

    def _reason_columns(self, reasons: Reasons) -> dict[str, Cells]:
        contributions = reasons.contributions.astype(np.float64).round(CONTRIBUTION_DECIMALS).tolist()
        columns = {"reasons": reasons.texts.tolist(), "contributions": contributions}
        if self.nested:
            return {name: _reason_lists(reasons, items) for name, items in columns.items()}
        return {
            name: list(map(REASON_SEPARATOR.join, _reason_lists(reasons, list(map(str, items)))))
            for name, items in columns.items()
        }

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


def _reason_lists[T](reasons: Reasons, items: list[T]) -> list[list[T]]:
    """Something for each reason, as a list for each row."""
    return [items[start:end] for start, end in pairwise(reasons.offsets.tolist())]


def _rounded(probabilities: Array) -> list[float]:
    return [float(FLOAT_FORMAT % probability) for probability in probabilities.tolist()]
