"""Searching for the best settings, and training with them."""

from __future__ import annotations

import math
import time
from dataclasses import field, replace
from functools import partial
from typing import cast

from tfidf_cli.data.batch import LazyBatch, as_lazy
from tfidf_cli.data.batch_notes import BatchNotes, show_notes
from tfidf_cli.data.origins import Origins
from tfidf_cli.data.request import ReadRequest
from tfidf_cli.data.texts import Texts
from tfidf_cli.errors import no_rows_error
from tfidf_cli.features.blocks.encoder.cache import EMBEDDING_CACHE
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import FLATTENED, OMITTED, OMITTED_IF_NONE
from tfidf_cli.models.decisions.cutoffs import check_targets
from tfidf_cli.models.decisions.decision import Decision
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.model import Model
from tfidf_cli.models.scorers.choosing import refuse_naive_bayes_on_embeddings
from tfidf_cli.notes import note
from tfidf_cli.runtime.handles import Gathered, Handle, Pair
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.scoring.metrics import MultiLabelMetrics, SingleLabelMetrics
from tfidf_cli.selection.tuning.corpus import Corpus, CorpusSummary, for_search, gather_corpus
from tfidf_cli.selection.tuning.recipes import describe_classifier, describe_features
from tfidf_cli.selection.tuning.search import FEW_LABELS, Search, Trial, choose_metric, trial_metrics
from tfidf_cli.selection.tuning.trials import TrialRunner
from tfidf_cli.settings.blocks import ENGLISH_ENCODER, EncoderSettings
from tfidf_cli.settings.config import Config, Values
from tfidf_cli.settings.schema import MANY_CLASSES
from tfidf_cli.workflows.corrections import CorrectionReport
from tfidf_cli.workflows.evaluate import Evaluation, evaluate
from tfidf_cli.workflows.inputs import Data, StoredBatches, open_texts, request_for
from tfidf_cli.workflows.train import train
from tfidf_cli.workflows.training_data import corrected, for_validation

MAX_SEARCH_BYTES = 50_000_000  # of text; a larger corpus is searched on a sample
MAX_CUT_BYTES = 2_000_000  # see `_without_lone_terms_if_huge`
SPARSE_TRIAL_BYTES_PER_SECOND = 1_500_000


@frozen
class LeaderboardEntry:
    score: float | None
    features: str
    model: str
    settings: dict[str, Values]

    @classmethod
    def of(cls, trial: Trial) -> LeaderboardEntry:
        settings = {section: trial.config.section(section) for section in ("vectorizer", "classifier")}
        return cls(trial.score, describe_features(trial.config), describe_classifier(trial.config), settings)


@frozen
class Tuned:
    model: Model = field(metadata=OMITTED)
    config: Config = field(metadata=OMITTED)
    first_fold: Evaluation | None = field(metadata=OMITTED)  # of the winner, if it was asked for
    metrics: SingleLabelMetrics | MultiLabelMetrics | None = field(metadata=FLATTENED)  # of the winner on held-out rows
    describes_final_fit: bool = field(metadata=OMITTED)  # the metrics do, and not the winning trial
    metric: str
    score: float | None
    scored_on: str
    rows: int  # that the winner was refitted on
    vocabulary: int
    settings: dict[str, Values]
    leaderboard: list[LeaderboardEntry]
    corrections: CorrectionReport | None = field(metadata=OMITTED_IF_NONE)
    seconds: float


def tune(
    workers: Workers,
    data: Data,
    config: Config,
    metric: str | None = None,
    time_budget: float | None = None,
    with_mistakes: bool = False,
    validation_data: Data | None = None,
) -> Tuned:
    """`validation_data` replaces the config's."""
    refuse_naive_bayes_on_embeddings(config.classifier, config.blocks)
    with EMBEDDING_CACHE.enabled(workers.memory_limit):
        tuned = _tune(workers, data, _with_pinned_encoder(config), metric, time_budget, with_mistakes, validation_data)
    _advise_on_encoder(tuned, config)
    return tuned


def _with_pinned_encoder(config: Config) -> Config:
    """Trying it first finds a wrong name before the search, and lets the winning config name the exact revision."""
    if not config.adds_encoder:
        return config
    from tfidf_cli.features.blocks.encoder.block import EncoderBlock
    from tfidf_cli.features.blocks.encoder.repository import Repository

    repository = Repository(config.given["encoder"])
    EncoderBlock.from_repository(repository, cast(EncoderSettings, config.blocks[-1]))  # raises if it is unusable
    return config.updated(encoder=repository.pinned_name)


def _advise_on_encoder(tuned: Tuned, user: Config) -> None:
    if any(block.is_embedding for block in tuned.config.blocks):
        return
    if user.adds_encoder:
        note("The encoder did not help on held-out rows, so the model leaves it out.")
    elif tuned.rows <= FEW_LABELS and "nb" not in (user.classifier.classifier, user.classifier.term_weights):
        note(f"With so few rows, a pretrained encoder often helps. For English text, try --encoder {ENGLISH_ENCODER}.")


def _tune(
    workers: Workers,
    data: Data,
    config: Config,
    metric: str | None,
    time_budget: float | None,
    with_mistakes: bool,
    validation_data: Data | None,
) -> Tuned:
    started = time.monotonic()
    data, corrections = corrected(workers, data, config)
    texts, sizes = _read_once(workers, data, request_for(config, "required"))
    validation = None
    if validation_data := validation_data or config.data.validation:
        validation, _ = _read_once(workers, validation_data, request_for(for_validation(config), "required"))
    config, share = _without_lone_terms_if_huge(config, sizes), _searched_share(sizes, time_budget)
    corpus, summary = _search_corpus(workers, texts, share, validation, config)
    metric = choose_metric(metric, summary, config)
    runner = TrialRunner(workers, corpus, summary, config.classifier)
    search = Search(runner, metric, deadline=math.inf if time_budget is None else started + time_budget)
    search.run(config)

    best, leaderboard = search.trials[0], [LeaderboardEntry.of(trial) for trial in search.trials]
    assert search.best_scores is not None
    metrics = trial_metrics(search.best_scores, summary.labels, best.config.classifier)
    scored_on = "the latest rows" if config.data.time_column else f"{runner.folds} of {summary.fold_count} folds"
    if validation:
        scored_on = "the validation data"
    first_fold_rows = corpus if with_mistakes else None
    del search, runner, corpus  # frees their counts before the final fit

    trained = train(workers, texts, best.config.without("corrections"), validation=validation)
    model = trained.model
    describes_final_fit = config.classifier.has_target or share < 1  # its cut-offs, or its many more rows
    if describes_final_fit:
        metrics = trained.held_out or metrics
    first_fold = None
    if first_fold_rows:
        task = partial(
            _evaluate_first_fold,
            config=best.config,
            labels=model.labels,
            decision=model.decision,
            threads=workers.threads_per_task,
        )
        first_fold = next(workers.map(task, [first_fold_rows]))
    return Tuned(
        model,
        best.config,
        first_fold,
        metrics,
        describes_final_fit,
        metric,
        best.score,
        scored_on,
        rows=model.training.rows,
        vocabulary=model.vectorizer.width,
        settings=leaderboard[0].settings,
        leaderboard=leaderboard,
        corrections=corrections,
        seconds=round(time.monotonic() - started, 3),
    )


def _search_corpus(
    workers: Workers, texts: StoredBatches, share: float, validation: StoredBatches | None, config: Config
) -> tuple[Handle[Corpus], CorpusSummary]:
    gather = partial(
        gather_corpus,
        settings=config.data,
        sample_share=share,
        seed=config.classifier.seed,
        threads=workers.threads_per_task,
    )
    batches = Pair(Gathered(texts.batches), Gathered(validation.batches if validation else []))
    (corpus,), (summary,) = workers.store_with_summaries(gather, [batches])
    if share < 1:
        note(f"Searching on a sample of {summary.training_rows:,} rows. The winner is fitted on all of them.")
    check_targets(config.classifier, summary.labels)
    return corpus, summary


@frozen
class _BatchSize:
    rows: int
    text_bytes: int  # that the search sees
    cut_bytes: int  # of very long texts, which only the final fit sees
    labels: list[str]
    notes: BatchNotes


def _without_lone_terms_if_huge(config: Config, sizes: list[_BatchSize]) -> Config:
    """A huge text can have millions of n-grams of its own. The search would not see what they cost the final fit."""
    if "min_df" in config.given or sum(size.cut_bytes for size in sizes) <= MAX_CUT_BYTES:
        return config
    note("Some texts are huge, so a term must be in two texts. --min-df 1 keeps the others, but can take far longer.")
    return config.updated(min_df=2)


def _searched_share(sizes: list[_BatchSize], time_budget: float | None) -> float:
    """With many classes, even the first trial is slow enough to overrun a budget, unless it has fewer rows."""
    limit: float = MAX_SEARCH_BYTES
    if time_budget is not None and len({label for size in sizes for label in size.labels}) >= MANY_CLASSES:
        limit = min(limit, max(time_budget, 1) * SPARSE_TRIAL_BYTES_PER_SECOND)
    return min(limit / max(sum(size.text_bytes for size in sizes), 1), 1)


def _read_once(workers: Workers, data: Data, request: ReadRequest) -> tuple[StoredBatches, list[_BatchSize]]:
    """Leave the labelled rows with the workers, for both the search and the final fit."""
    batches = open_texts(workers, data, request)
    stored, sizes = workers.store_with_summaries(_read_batch, batches, "Reading")
    show_notes(size.notes for size in sizes)
    if not sum(size.rows for size in sizes):
        raise no_rows_error(labelled=True)
    return StoredBatches(stored), sizes


def _read_batch(lazy: LazyBatch[Texts]) -> tuple[LazyBatch[Texts], _BatchSize]:
    batch = lazy().labelled_rows()
    searched = for_search(batch).content.text_bytes()
    size = _BatchSize(len(batch), searched, batch.content.text_bytes() - searched, batch.true_labels.names, batch.notes)
    return as_lazy(replace(batch, notes=BatchNotes())), size


def _evaluate_first_fold(
    corpus: Corpus, config: Config, labels: LabelSpace, decision: Decision, threads: int
) -> Evaluation:
    """Refit without the fold, and answer with the saved model's calibration and cut-offs."""
    workers, rows = Workers(threads), corpus.summary.training_rows
    if corpus.splits:
        trained_on, tested = corpus.batch[corpus.splits[0].trains], corpus.batch[corpus.splits[0].is_tested]
    else:
        trained_on, tested = corpus.batch[:rows], corpus.batch[rows:]
    only_scores = config.updated(
        validation=None,
        corrections=None,
        threshold=None,
        calibrate=False,
        target_accuracy=None,
        target_precision=None,
        target_recall=None,
    )
    model = train(workers, replace(trained_on, origins=Origins()), only_scores).model
    if model.labels.classes == labels.classes:
        model = replace(model, decision=decision)
    return evaluate(workers, tested, config, model, with_mistakes=True)
