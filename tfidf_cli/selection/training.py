"""From a training set to a finished model: fit the scorer on all rows, and the decision on held-out scores."""

from __future__ import annotations

from functools import partial

from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.models.decisions.cutoffs import check_targets
from tfidf_cli.models.decisions.decision import Decision
from tfidf_cli.models.decisions.fitting import fit_decision, needs_held_out_scores
from tfidf_cli.models.decisions.held_out_scores import HeldOutScores
from tfidf_cli.models.label_space import LabelSpace
from tfidf_cli.models.model import Model, TrainingRecord
from tfidf_cli.models.pruning import fit_pruned
from tfidf_cli.models.scorers import fit_scorer
from tfidf_cli.models.scorers.protocol import Fit
from tfidf_cli.models.training_set import TrainingSet
from tfidf_cli.notes import note, warn
from tfidf_cli.selection.cross_validation import Score, cross_val_scores
from tfidf_cli.selection.held_out_vocabulary import HeldOutVocabulary
from tfidf_cli.settings.schema import ClassifierSettings

UNCONVERGED_GAP = 1e-3
FOLDS = 5
FOLDS_FOR_A_TARGET = 10  # a cut-off is applied to a fit on all rows, so the fits that choose it should see nearly all


def train_model(training: TrainingSet, vectorizer: Vectorizer, settings: ClassifierSettings) -> Model:
    if settings.max_size:
        vectorizer, fit, decision = _fit_to_size(training, vectorizer, settings)
    else:
        fit, decision = fit_classifier(training, HeldOutVocabulary.of(vectorizer), settings)
    record = TrainingRecord(training.rows, fit.gap, fit.passes)
    return Model(vectorizer, fit.scorer, decision, training.labels, settings, record)


def fit_classifier(
    training: TrainingSet, vocabulary: HeldOutVocabulary | None, settings: ClassifierSettings
) -> tuple[Fit, Decision]:
    _check(settings, training.labels)
    if needs_held_out_scores(settings, training.labels):
        final_fit = training.workers.in_background(partial(fit_scorer, training, settings))
        fit_fold = partial(fit_roughly, settings=settings)
        held_out = cross_val_scores(training, vocabulary, fit_fold, settings.seed, _fold_count(settings))
        decision, fit = _decide(held_out, training.labels, settings), final_fit()
    else:
        decision, fit = _decide(None, training.labels, settings), fit_scorer(training, settings)
    if fit.gap > UNCONVERGED_GAP:
        warn(
            "Training did not fully converge, so the model may be less accurate. A smaller -C or --norm l2 would help."
        )
    return fit, decision


def fit_roughly(training: TrainingSet, settings: ClassifierSettings) -> Score:
    return fit_scorer(training, settings, rough=True).scorer.scores


def _fit_to_size(
    training: TrainingSet, vectorizer: Vectorizer, settings: ClassifierSettings
) -> tuple[Vectorizer, Fit, Decision]:
    """Terms are chosen by their weights, which come from labels, so each fold prunes for itself."""
    _check(settings, training.labels)
    cross_validate = partial(
        cross_val_scores,
        training,
        HeldOutVocabulary.of(vectorizer),
        seed=settings.seed,
        fold_count=_fold_count(settings),
    )
    pruned = fit_pruned(training, vectorizer, settings)
    held_out = cross_validate(lambda fold: fit_pruned(fold, vectorizer, settings, rough=True).scores)
    if len(held_out) and not pruned.kept.all():
        unpruned = cross_validate(partial(fit_roughly, settings=settings))
        note(
            f"--max-size kept {pruned.kept.sum():,} of {training.width:,} terms. Held-out accuracy of the top label is "
            f"{top_label_accuracy(held_out, training.labels):.4f}, against "
            f"{top_label_accuracy(unpruned, training.labels):.4f} with all of them."
        )
    return vectorizer.subset(pruned.kept), pruned.fit, _decide(held_out, training.labels, settings)


def top_label_accuracy(held_out: HeldOutScores, labels: LabelSpace) -> float:
    best = labels.class_scores(held_out.scores).argmax(axis=1)
    return float(held_out.labels.to_indicator(len(labels))[range(len(held_out)), best].mean())


def _decide(held_out: HeldOutScores | None, labels: LabelSpace, settings: ClassifierSettings) -> Decision:
    decision, notes = fit_decision(held_out, labels, settings)
    for message in notes:
        note(message)
    return decision


def _fold_count(settings: ClassifierSettings) -> int:
    return FOLDS_FOR_A_TARGET if settings.has_target else FOLDS


def _check(settings: ClassifierSettings, labels: LabelSpace) -> None:
    check_targets(settings, labels)
    if settings.classifier == "nb" and settings.C != 1:
        warn("-C has no effect with --classifier nb. Its smoothing is --alpha.")
    if settings.classifier != "nb" and settings.nb_variant != "multinomial":
        warn("--nb-variant has no effect without --classifier nb.")
    if settings.alpha != 1 and "nb" not in (settings.classifier, settings.term_weights):
        warn("--alpha has no effect without --classifier nb or --term-weights nb.")
