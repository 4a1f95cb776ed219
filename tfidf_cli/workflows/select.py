"""Picking the unlabelled rows that are most worth labelling, as a sheet to fill in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, replace
from functools import partial

import numpy as np

from tfidf_cli.data.batch import Batch, LazyBatch, cut_into_smaller_batches, showing_notes
from tfidf_cli.data.cells import TypedCells
from tfidf_cli.data.columns.names import simplified
from tfidf_cli.data.matching import NO_HASH, combined, detail_hashes, id_hashes, text_hashes
from tfidf_cli.data.records import Cells, Records
from tfidf_cli.data.request import Keep, ReadRequest
from tfidf_cli.data.texts import JOINED_TEXT, Texts
from tfidf_cli.errors import DataError, SettingError
from tfidf_cli.files import holds_anything
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import OMITTED
from tfidf_cli.models.model import Model
from tfidf_cli.notes import warn
from tfidf_cli.phrases import plural
from tfidf_cli.runtime.array_types import Longs, Mask
from tfidf_cli.runtime.arrays.ragged import hash_integers
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.handles import load
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.labelling.candidates import Candidates, Priorities, Quota, best_candidates, uncertainty_of
from tfidf_cli.selection.labelling.coverage import pick_for_coverage
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.schema import MAX_SELECTED, DataSettings
from tfidf_cli.workflows.inputs import Data, open_texts, to_rows

UNCERTAIN_PER_PICK, RANDOM_PER_PICK = 8, 3  # candidates
FEWEST_PICKS_PLANNED, MOST_PICKS_PLANNED = 200, 2000  # comparing candidates takes the square of their number
COMPARED_LABELLED_ROWS = 10_000
USUAL_LABEL_COLUMNS = ("label", "labels")


@frozen
class Selected:
    sheet: Records = field(metadata=OMITTED)
    pool_rows: int
    already_labelled: int  # rows of the pool
    selected: int
    label_columns: Sequence[str]


@frozen
class _Labelled:
    texts: Strings
    ids: Longs  # see `id_hashes`
    details: Longs  # see `_details`


@frozen
class _Screening:
    """How a worker cuts one batch of the pool down to its candidates."""

    model: Model | None
    labelled_id_hashes: Longs
    labelled_row_hashes: Longs  # of their exact text and their details
    label_columns: Sequence[str]
    quota: Quota
    seed: int


def select(workers: Workers, pool: Data, labelled: Data, config: Config, model: Model | None, top: int) -> Selected:
    if top > MAX_SELECTED:
        raise SettingError(f"--top can be at most {MAX_SELECTED:,}. Smaller rounds, with training between, do better.")
    remembered = model.vectorizer.remembered_columns if model else DataSettings()
    columns = model.vectorizer.columns_read if model else (JOINED_TEXT,)
    request = ReadRequest(config.data, "unused", columns, Keep(all=True), remembered)
    known = _read_labelled(workers, labelled, request)
    label_columns = _label_columns(config, model)
    quota, seed = _quota(top, has_model=model is not None), config.classifier.seed
    screening = _Screening(
        model, known.ids, combined(known.texts.signatures(), known.details), label_columns, quota, seed
    )

    batches = cut_into_smaller_batches(model.rows_at_a_time if model else None, open_texts(workers, pool, request))
    counts: Counter[str] = Counter()
    screened = showing_notes(workers.map(partial(_screen, screening=screening), batches, "Reading"))
    parts = best_candidates(_counting(screened, counts), quota)
    picks = _pick(workers, parts, known, top) if parts else []
    if not picks:
        raise DataError(
            "There is nothing to select: each row of the pool is empty, has a label, or is among those of --labelled. "
            "Give rows that have text and no label."
        )
    if len(picks) < top:
        warn(f"The pool has only {plural(len(picks), 'different row')} without a label.")
    return Selected(_sheet(picks, label_columns, model), counts["rows"], counts["labelled"], len(picks), label_columns)


def _label_columns(config: Config, model: Model | None) -> Sequence[str]:
    """Named as in training, so that one `train` command reads both the earlier data and the sheet."""
    named = config.data.label_column or (model.vectorizer.remembered_columns.label_column if model else ())
    return [name for name in named if not name.isdecimal()] or USUAL_LABEL_COLUMNS[:1]


def _quota(top: int, has_model: bool) -> Quota:
    planned = min(max(top, FEWEST_PICKS_PLANNED), MOST_PICKS_PLANNED)
    uncertain, random = UNCERTAIN_PER_PICK * planned, RANDOM_PER_PICK * planned
    return Quota(uncertain, random) if has_model else Quota(0, uncertain + random)


def _read_labelled(workers: Workers, data: Data, pool: ReadRequest) -> _Labelled:
    request = replace(pool, labels="optional", keep=Keep())
    parts = [_Labelled(Strings.of([]), np.zeros(0, np.int64), np.zeros(0, np.int64))]
    parts += workers.map(_labelled_rows, open_texts(workers, data, request)) if data else []
    ids = np.concatenate([part.ids for part in parts])
    details = np.concatenate([part.details for part in parts])
    return _Labelled(Strings.concatenate([part.texts for part in parts]), ids[ids != NO_HASH], details)


def _details(rows: Texts) -> Longs:
    details = detail_hashes(rows.columns)
    return np.full(len(rows), NO_HASH) if details is None else details


def _labelled_rows(lazy: LazyBatch[Texts]) -> _Labelled:
    """A row that was left blank in an earlier sheet may be picked again."""
    batch = lazy()
    batch = batch if batch.labels is None else batch.labelled_rows()
    ids = np.zeros(0, np.int64) if batch.ids is None else id_hashes(batch.ids)
    return _Labelled(batch.content.joined().compact(), ids, _details(batch.content))


def _screen(lazy: LazyBatch[Texts], screening: _Screening) -> Batch[tuple[Candidates, Counter[str]]]:
    batch = lazy()
    texts, notes = batch.content.joined(), batch.notes
    signatures = combined(texts.signatures(), _details(batch.content))
    is_labelled = _has_label(batch, screening.label_columns) | np.isin(signatures, screening.labelled_row_hashes)
    if batch.ids is not None:
        is_labelled |= np.isin(id_hashes(batch.ids), screening.labelled_id_hashes)
    uncertainty, feature_hashes = np.ones(len(batch), np.float32), signatures
    if model := screening.model:
        rows = to_rows(batch, model.vectorizer)
        uncertainty, notes = uncertainty_of(model.predict_rows(rows.content)), rows.notes
        feature_hashes = np.where(rows.content.lengths > 0, rows.content.row_hashes(), signatures)
    priorities = Priorities(uncertainty, hash_integers(signatures, screening.seed), feature_hashes)
    eligible = np.flatnonzero(~is_labelled & (texts.strip().lengths > 0))
    candidates = Candidates(batch, priorities)[eligible[priorities[eligible].within(screening.quota)]]
    return Batch((candidates.compact(), Counter(rows=len(batch), labelled=int(is_labelled.sum()))), notes=notes)


def _counting(batches: Iterable[Batch[tuple[Candidates, Counter[str]]]], totals: Counter[str]) -> Iterator[Candidates]:
    for batch in batches:
        candidates, counts = batch.content
        totals.update(counts)
        yield candidates


def _is_label_column(name: str, label_columns: Sequence[str]) -> bool:
    return simplified(name) in (*USUAL_LABEL_COLUMNS, *map(simplified, label_columns))


def _has_label(batch: Batch[Texts], label_columns: Sequence[str]) -> Mask:
    has_label = np.zeros(len(batch), bool)
    for name, cells in batch.kept.items():
        if _is_label_column(name, label_columns):
            has_label |= (cells if isinstance(cells, Strings) else Strings.of(cells.texts())).strip().lengths > 0
    return has_label


def _pick(workers: Workers, parts: list[Candidates], known: _Labelled, top: int) -> list[Batch[Texts]]:
    """A batch of one row for each pick."""
    rows = Texts.concatenate([part.batch.content for part in parts])
    texts = rows.joined()
    uncertainty = np.concatenate([part.priorities.uncertainty for part in parts])
    keys = combined(text_hashes(texts), _details(rows))  # unlike screening, this ignores case and spacing
    distinct = np.sort(np.unique(keys, return_index=True)[1])
    new = distinct[~np.isin(keys[distinct], combined(text_hashes(known.texts), known.details))]
    if not len(new):
        return []
    compared = known.texts[np.argsort(hash_integers(known.texts.signatures()))[:COMPARED_LABELLED_ROWS]]
    picked = new[pick_for_coverage(Workers(workers.jobs), texts[new], uncertainty[new], compared, top)]
    places = [(part, row) for part in parts for row in range(len(part))]
    return [part.batch[row : row + 1] for part, row in (places[position] for position in picked)]


def _sheet(picks: list[Batch[Texts]], label_columns: Sequence[str], model: Model | None) -> Records:
    guesses = _guesses(model, Texts.concatenate([pick.content for pick in picks])) if model else {}
    names = dict.fromkeys(name for pick in picks for name in pick.kept if not _is_label_column(name, label_columns))
    copied = {
        name: TypedCells([pick.kept[name].tolist()[0] if name in pick.kept else None for pick in picks])
        for name in names
        if name not in guesses
    }
    return {**copied, **{name: [""] * len(picks) for name in label_columns}, **guesses}


def _guesses(model: Model, texts: Texts) -> dict[str, Cells]:
    top, probabilities = model.predict_rows(model.vectorizer.transform_texts(texts)).probabilities.top(2)
    labels = np.array(model.labels.classes, object)[top]
    guesses = {"guess": labels[:, 0].tolist(), "guess_probability": probabilities[:, 0].tolist()}
    return guesses | ({"second_guess": labels[:, 1].tolist()} if top.shape[1] > 1 else {})


def require_replaceable(path: str, config: Config, model: Model | None) -> None:
    """Only a sheet that is still blank may be replaced, as any other file may hold someone's work."""
    if not holds_anything(path):
        return
    label_columns, settings = _label_columns(config, model), DataSettings(text_column=("1",))
    try:
        request = ReadRequest(settings, "unused", keep=Keep(all=True))
        batches = (load(lazy)() for lazy in open_texts(Workers(), [path], request))
        if all(label_columns[0] in batch.kept and not _has_label(batch, label_columns).any() for batch in batches):
            return
    except DataError:
        pass
    raise SettingError(f"{path} is not a blank sheet, so it may hold labels. Choose another name, or delete it.")
