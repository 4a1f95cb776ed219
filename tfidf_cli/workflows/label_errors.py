"""The part of `audit` that ranks rows by how likely they are to be mislabelled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field, fields

import numpy as np

from tfidf_cli.data.batch import Batch
from tfidf_cli.data.correction_sheets import OLD_LABEL
from tfidf_cli.data.records import Records
from tfidf_cli.data.texts import DetailColumn, Texts
from tfidf_cli.errors import DataError
from tfidf_cli.features.fitting import fit_transform
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import OMITTED_IF_NONE
from tfidf_cli.models.decisions.fitting import fit_decision
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.scorers.choosing import check_scorer_suits, with_scorer
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.notes import warn
from tfidf_cli.runtime.array_types import Floats, Longs
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.handles import InMemory
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.class_table import ClassTable
from tfidf_cli.selection.choosing_c import SPARSE_C
from tfidf_cli.selection.fitted_terms import FittedTerms
from tfidf_cli.selection.folds import Fold, score_rough_fits
from tfidf_cli.selection.groups import Copies
from tfidf_cli.selection.splits import assign_folds, random_splits
from tfidf_cli.selection.training import FOLDS
from tfidf_cli.settings.blocks import NgramSettings
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import MANY_CLASSES

# The model whose held-out probabilities rank the rows, except for what the user sets.
DEFAULT_MODEL = Config.of(tokens="all", ngram_range=(1, 2), min_df=2, tf="log", term_weights="nb", C=3, calibrate=True)
DEFAULT_SPARSE_MODEL = Config.of(ngram_range=(1, 2), tf="log", scorer="sparse", C=SPARSE_C)
# With so many rows, neither half of them, nor the rare terms, nor a third pass adds much to a model.
MANY_ROWS, MANY_ROWS_PER_CLASS = 250_000, 25_000
FOLDS_IF_MANY_ROWS, MIN_DF_IF_MANY_ROWS, TOL_IF_MANY_ROWS = 2, 10, 0.05


@frozen
class Suspect:
    row: int
    id: str | None = field(metadata=OMITTED_IF_NONE)
    label: str
    label_probability: float
    suggested: str
    suggested_probability: float
    text: str


@frozen
class LabelErrors:
    suspect_rows: int
    ranked: list[Suspect]  # most suspect first

    def records(self, data: Batch[Texts]) -> Records:
        """A sheet to edit. It has the rows' details, and each label once more, so that edits can be told."""
        names = [own.name for own in fields(Suspect) if own.name != "id" or data.ids is not None]
        sheet = {name: [getattr(suspect, name) for suspect in self.ranked] for name in names}
        for name, cells in data.content[np.array(sheet["row"], np.int64) - 1].columns.items():
            if isinstance(name, DetailColumn):
                sheet.setdefault(name, cells.tolist())
        return sheet | {OLD_LABEL: sheet["label"]}


def find_label_errors(
    workers: Workers,
    whole: Batch[Texts],
    rows: Longs,
    get_copies: Callable[[], Copies],
    config: Config,
    top: int | None,
) -> LabelErrors:
    """Rank these rows by the held-out probability of their own label. Without `top`, only the suspect ones."""
    batch = whole[rows]
    try:
        labels = LabelSpace.choose([batch.true_labels.summary()], config.data)
        is_sparse = with_scorer(config.classifier, labels).is_sparse
        default = DEFAULT_SPARSE_MODEL if is_sparse else DEFAULT_MODEL
        if _has_many_rows(len(batch), labels):
            default = default.updated(min_df=MIN_DF_IF_MANY_ROWS, tol=TOL_IF_MANY_ROWS)
        if any(block.is_embedding for block in config.blocks):
            default = default.without("term_weights")
        if any(isinstance(block, NgramSettings) and block.analyzer != "word" for block in config.blocks):
            default = default.without("tokens")
        config = Config(default.given | config.given)
        vectorizer, matrix = fit_transform(workers, batch.content, config.blocks)
        check_scorer_suits(config.classifier, labels, vectorizer, workers.memory_limit)
    except DataError as error:
        warn(f"Labels were not checked. {error}")
        return LabelErrors(0, [])
    settings = config.classifier
    training = TrainingSet.in_memory(
        workers, Shard.of(Batch(matrix, batch.labels), labels.classes), labels, vectorizer.width
    )
    groups, terms = get_copies().among(rows).groups(batch.origins), FittedTerms.of(vectorizer)
    fold_count = FOLDS_IF_MANY_ROWS if _has_many_rows(len(batch), labels) else FOLDS
    # Even a class's only group gets a fold, as every row is to be scored.
    fold_of_row = np.maximum(assign_folds(groups, batch.true_labels.ids, fold_count, settings.seed), 0)
    folds = [
        Fold.of(training, [InMemory(split)], terms, terms.document_frequencies)
        for split in random_splits(groups, fold_of_row)
        if split.trains.any()
    ]
    if not (held_out := score_rough_fits(folds, settings)):
        warn("Labels were not checked, as the rows cannot be split into folds.")
        return LabelErrors(0, [])
    decision, _ = fit_decision(held_out, labels, settings)
    predictions = decision.predict(held_out.scores, held_out.no_known_terms, labels)

    if labels.multi_label:
        label_probability = _least_likely_yes_or_no(predictions.probabilities, held_out.labels)
        is_contradicted = predictions.confidence > 1 / 2
    else:
        label_probability = predictions.probabilities.at_labels(held_out.labels)
        is_contradicted = label_probability < 1 / len(labels)  # a weak model errs often, but is seldom this sure
    is_suspect = is_contradicted & ~held_out.labels.holds(predictions.best) & ~held_out.no_known_terms
    if len(labels) >= MANY_CLASSES:  # a class's only row cannot be predicted, which then says nothing of its label
        is_only_row = np.bincount(batch.true_labels.positions_in(labels.classes).items)[held_out.labels.items] == 1
        has_lone_label = np.bincount(held_out.labels.row_of_each_item(), is_only_row, len(held_out)) > 0
        is_suspect &= ~has_lone_label
    order = np.lexsort((held_out.positions, label_probability))
    order = order[:top] if top else order[is_suspect[order]]
    chosen = batch[held_out.positions[order]]
    ranked = map(
        Suspect,
        (rows[held_out.positions[order]] + 1).tolist(),
        [None] * len(order) if chosen.ids is None else chosen.ids.tolist(),
        [(config.data.label_separator or ",").join(names) for names in chosen.true_labels.tolist()],
        label_probability[order].tolist(),
        [labels.classes[position] for position in predictions.best[order].tolist()],
        predictions.confidence[order].tolist(),
        chosen.content.joined().tolist(),
        strict=True,
    )
    return LabelErrors(int(is_suspect.sum()), list(ranked))


def _has_many_rows(rows: int, labels: LabelSpace) -> bool:
    return rows > max(MANY_ROWS, MANY_ROWS_PER_CLASS * len(labels))


def _least_likely_yes_or_no(probabilities: ClassTable, labels: IntLists) -> Floats:
    """For each row, the lowest probability of having one of its labels or of lacking another."""
    of_truth = 1 - probabilities.values
    of_truth[probabilities.cells_of(labels)] = probabilities.at_labels(labels)
    return of_truth.min(axis=1)
