"""From a training set to a finished model: fit the scorer on all rows, and choose the rest on held-out rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from tfidf_cli.errors import DataError
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.frozen import frozen
from tfidf_cli.models.class_weights import ClassBalance
from tfidf_cli.models.decisions.cutoffs import check_targets
from tfidf_cli.models.decisions.decision import Decision
from tfidf_cli.models.decisions.fitting import fit_decision, needs_held_out_scores
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.model import Model, TrainingRecord
from tfidf_cli.models.pruning import fit_pruned
from tfidf_cli.models.row_sample import sample_rows
from tfidf_cli.models.scorers import fit_scorer
from tfidf_cli.models.scorers.choosing import check_scorer_suits, with_scorer
from tfidf_cli.models.scorers.protocol import Fit
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.notes import note, warn
from tfidf_cli.phrases import quoted_list
from tfidf_cli.runtime.handles import Handle
from tfidf_cli.selection.choosing_c import C_candidates, choose_C, choose_C_on_sample, usual_sparse_C
from tfidf_cli.selection.fitted_terms import FittedTerms
from tfidf_cli.selection.folds import Fold, score_folds, score_rough_fits
from tfidf_cli.selection.splitter import MAX_ROWS_IN_FOLDS, make_folds
from tfidf_cli.selection.validation import validation_fold, without_training_copies
from tfidf_cli.settings.schema import TOLERANCE, TOLERANCE_IF_C_CHOSEN, ClassifierSettings

UNCONVERGED_FACTOR = 10  # times the tolerance
FOLDS = 5
FEW_ROWS = 20_000
SPARSE_ROWS, MORE_SPARSE_ROWS = 1000, 10_000  # held out for the sparse scorer, if one fold has fewer
SLOW_FIT_ENTRIES, CALIBRATION_ROWS = 10_000_000, 2000  # see `_only_calibrates_a_slow_fit`
MAX_ROWS_FOR_TWO_FITS = 2_000_000  # at the same time; each keeps some numbers for every row in memory

GetFolds = Callable[[], Sequence[Fold]]  # makes them on its first call, since not every fit needs them


@frozen
class FittedClassifier:
    settings: ClassifierSettings  # with the C that was used
    fit: Fit
    decision: Decision
    held_out: HeldOutScores | None


def train_model(
    training: TrainingSet, vectorizer: Vectorizer, settings: ClassifierSettings, validation: Handle[Shard] | None = None
) -> tuple[Model, HeldOutScores | None]:
    """The model, and the held-out scores if there was a need for them."""
    terms, settings = FittedTerms.of(vectorizer), with_scorer(settings, training.labels)
    check_scorer_suits(settings, training.labels, vectorizer, training.workers.memory_limit)
    if settings.max_size:
        vectorizer, training, fitted = _fit_to_size(training, vectorizer, terms, settings, validation)
        row_sample = sample_rows(training, vectorizer.is_term)
    else:
        get_row_sample = training.workers.in_background(partial(sample_rows, training, vectorizer.is_term))
        fitted, row_sample = fit_classifier(training, terms, settings, validation), get_row_sample()
    record = TrainingRecord(training.rows, fitted.fit.gap, fitted.fit.passes, row_sample)
    model = Model(vectorizer, fitted.fit.scorer, fitted.decision, training.labels, fitted.settings, record)
    return model, fitted.held_out


def fit_classifier(
    training: TrainingSet, terms: FittedTerms, settings: ClassifierSettings, validation: Handle[Shard] | None = None
) -> FittedClassifier:
    get_folds = cache(partial(_make_folds, training, terms, settings, validation))
    settings, held_out = _with_C_and_calibration(training, terms, settings, validation, get_folds)
    if validation or training.origin_flags or needs_held_out_scores(settings, training.labels):
        final_fit: Callable[[], Fit] = partial(fit_scorer, training, settings)
        if training.rows <= MAX_ROWS_FOR_TWO_FITS:
            final_fit = training.workers.in_background(final_fit)
        held_out = held_out or score_rough_fits(get_folds(), settings)
        get_folds.cache_clear()  # frees their memory
        decision, fit = _decide(held_out, training.labels, settings), final_fit()
    else:
        decision, fit = _decide(None, training.labels, settings), fit_scorer(training, settings)
    if fit.gap > UNCONVERGED_FACTOR * max(settings.fixed_tol, TOLERANCE):
        warn(
            "Training did not fully converge, so the model may be less accurate. A smaller -C or --norm l2 would help."
        )
    return FittedClassifier(settings, fit, decision, held_out)


def _with_C_and_calibration(
    training: TrainingSet,
    terms: FittedTerms,
    settings: ClassifierSettings,
    validation: Handle[Shard] | None,
    get_folds: GetFolds,
) -> tuple[ClassifierSettings, HeldOutScores | None]:
    """The settings with C chosen, unless it was given, and any held-out scores that came of choosing it."""
    _check(settings, training.labels)
    if settings.calibrate is None and (settings.C is None or validation):
        settings = replace(settings, calibrate=True)
    if settings.C is not None or settings.classifier == "nb":
        return replace(settings, C=settings.fixed_C), None
    if settings.is_sparse:
        return replace(settings, C=usual_sparse_C(training)), None
    settings = replace(settings, tol=settings.tol or TOLERANCE_IF_C_CHOSEN)
    if training.rows > MAX_ROWS_IN_FOLDS and not validation:
        return replace(settings, C=choose_C_on_sample(training, terms, settings)), None
    C, held_out = choose_C(get_folds(), settings, C_candidates(training, settings))
    return replace(settings, C=C), held_out


def _make_folds(
    training: TrainingSet, terms: FittedTerms, settings: ClassifierSettings, validation: Handle[Shard] | None
) -> list[Fold]:
    if validation:
        return [validation_fold(training, terms, without_training_copies(training, terms, validation))]
    if settings.is_sparse:
        wanted_rows = MORE_SPARSE_ROWS if settings.has_target or training.origin_flags else SPARSE_ROWS
        folds = make_folds(training, terms, 2 * FOLDS, settings.seed, max(wanted_rows, training.rows // (2 * FOLDS)))
    else:
        enough = CALIBRATION_ROWS if _only_calibrates_a_slow_fit(training, settings) else None
        folds = make_folds(training, terms, _fold_count(settings, training.rows), settings.seed, enough)
    if not folds and training.origin_flags:
        raise DataError("No rows can be held out, as no class is in two groups. Check --group-column.")
    if "--time-column" in training.origin_flags:
        _check_earlier_classes(folds[0].training)
    if not folds:
        warn("No rows could be held out, as no class has two distinct ones, so probabilities are not calibrated.")
    return folds


def _only_calibrates_a_slow_fit(training: TrainingSet, settings: ClassifierSettings) -> bool:
    """A calibration has only a number or two to find, which takes few rows."""
    has_other_uses = settings.C is None or settings.has_target or training.labels.multi_label or training.origin_flags
    return not has_other_uses and training.entries > SLOW_FIT_ENTRIES and training.rows <= MAX_ROWS_IN_FOLDS


def _check_earlier_classes(earlier: TrainingSet) -> None:
    labels, totals = earlier.labels, ClassBalance.of(earlier, ClassifierSettings()).class_totals
    absent = [name for name, total in zip(labels.classes, totals, strict=True) if not total]
    if len(labels) - len(absent) < 2 and not labels.multi_label:
        raise DataError(
            "The earlier rows have only one class, so the later ones cannot be tested. Check --time-column."
        )
    if absent:
        warn(f"Classes that no earlier row has count as errors in the held-out scores: {quoted_list(absent)}.")


def _fold_count(settings: ClassifierSettings, rows: int) -> int:
    """With more folds, each fit is more like the final one. That matters for a cut-off, and most for a small set."""
    if settings.has_target:
        return 4 * FOLDS if rows < FEW_ROWS else 2 * FOLDS
    return 2 * FOLDS if rows < FEW_ROWS and settings.C is None else FOLDS


def _fit_to_size(
    training: TrainingSet,
    vectorizer: Vectorizer,
    terms: FittedTerms,
    settings: ClassifierSettings,
    validation: Handle[Shard] | None,
) -> tuple[Vectorizer, TrainingSet, FittedClassifier]:
    """Terms are chosen by their weights, which come from labels, so each fold prunes for itself."""
    get_folds, labels = cache(partial(_make_folds, training, terms, settings, validation)), training.labels
    settings, unpruned = _with_C_and_calibration(training, terms, settings, validation, get_folds)
    pruned = fit_pruned(training, vectorizer, settings)
    held_out = score_folds(get_folds(), lambda rest: fit_pruned(rest, vectorizer, settings, rough=True).scores)
    if held_out and not pruned.kept.all() and (unpruned := unpruned or score_rough_fits(get_folds(), settings)):
        note(
            f"--max-size kept {pruned.kept.sum():,} of {training.width:,} terms. Held-out accuracy of the top label is "
            f"{held_out.best_guess_is_correct().mean():.4f}, against "
            f"{unpruned.best_guess_is_correct().mean():.4f} with all of them."
        )
    fitted = FittedClassifier(settings, pruned.fit, _decide(held_out, labels, settings), held_out)
    return vectorizer.subset(pruned.kept), pruned.training, fitted


def _decide(held_out: HeldOutScores | None, labels: LabelSpace, settings: ClassifierSettings) -> Decision:
    decision, notes = fit_decision(held_out, labels, settings)
    for message in notes:
        note(message)
    return decision


def _check(settings: ClassifierSettings, labels: LabelSpace) -> None:
    check_targets(settings, labels)
    if settings.classifier == "nb" and settings.fixed_C != 1:
        warn("-C has no effect with --classifier nb. Its smoothing is --alpha.")
    if settings.classifier != "nb" and settings.nb_variant != "multinomial":
        warn("--nb-variant has no effect without --classifier nb.")
    if settings.tol and (settings.classifier == "nb" or settings.is_sparse):
        warn("--tol has no effect with --classifier nb or sparse weights.")
    if settings.alpha != 1 and "nb" not in (settings.classifier, settings.term_weights):
        warn("--alpha has no effect without --classifier nb or --term-weights nb.")
