"""Training on one side of a division, and testing on the other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from tfidf_cli.data.batch import Batch, LazyBatch, as_lazy, cut_into_smaller_batches
from tfidf_cli.data.labels import Labels
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.frozen import frozen
from tfidf_cli.models.model import Model
from tfidf_cli.models.training_set import Shard, TrainingSet
from tfidf_cli.runtime.handles import Item, load
from tfidf_cli.runtime.threads import map_in_order
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.selection.training import train_model
from tfidf_cli.settings.config import SECTION_KEYS, Config
from tfidf_cli.workflows.evaluate import TestedRows, evaluate, open_test_data, predict_labelled
from tfidf_cli.workflows.inputs import Data, TextsOrRows, to_rows
from tfidf_cli.workflows.run.shared_features import ReadyFeatures, SharedFeatures
from tfidf_cli.workflows.training_data import load_training_set, load_validation

MAX_FITS_AT_ONCE = 4  # each holds its own features in memory


def map_fits[T, R](workers: Workers, fit: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Side by side, as one fit seldom keeps every core busy. Under --memory-limit, they take turns."""
    if workers.memory_limit:
        return map(fit, items)
    return map_in_order(fit, items, min(workers.jobs, MAX_FITS_AT_ONCE))


@frozen
class TrainedAndTested:
    model: Model
    train_accuracy: float
    tested: Iterator[Batch[TestedRows]]

    def tested_as(self, classes: list[str]) -> Iterator[Batch[TestedRows]]:
        """As if the model knew all these classes. One that was trained on part of the data may lack some."""
        for batch in self.tested:
            yield batch.with_content(replace(batch.content, predictions=batch.content.predictions.widened_to(classes)))


@frozen
class Fitter:
    workers: Workers
    config: Config
    shared: SharedFeatures | None = None
    with_mistakes: bool = False

    def train_and_test(self, train_data: Data, test_data: Data | None) -> TrainedAndTested:
        """The vectorizer too is fitted on the training data alone."""
        workers, config = self.workers, self.config
        ready = self._ready_features(train_data, test_data)
        if ready:
            for_features = config.without(*SECTION_KEYS["vectorizer"])
            vectorizer, training = load_training_set(workers, ready.training, for_features, ready.vectorizer)
        else:
            vectorizer, training = load_training_set(workers, train_data, config)
        batches: Iterable[Item[LazyBatch[TextsOrRows]]]
        if test_data is None:
            model, batches = self._train(training, vectorizer), []
        elif self.with_mistakes or config.classifier.max_size:  # the test needs the text, or the final vectorizer
            model = self._train(training, vectorizer)
            batches = open_test_data(workers, test_data, config, model.vectorizer)
        elif ready:
            model, batches = self._train(training, vectorizer), ready.test.batches
        else:  # the solver may use only one core, so another transforms the test rows meanwhile
            get_batches = workers.in_background(partial(self._transform, test_data, vectorizer))
            model = self._train(training, vectorizer)
            batches = get_batches()
        if config.classifier.max_size:  # the training set has more columns than the model
            train_accuracy = evaluate(workers, train_data, config, model, expects_new_rows=False).metrics.accuracy
        else:
            train_accuracy = sum(training.map(partial(_count_correct, model=model))) / training.rows
        tested = predict_labelled(workers, batches, config, model, self.with_mistakes)
        return TrainedAndTested(model, train_accuracy, tested)

    def _ready_features(self, train_data: Data, test_data: Data | None) -> ReadyFeatures | None:
        if self.shared and isinstance(train_data, Batch) and isinstance(test_data, Batch | None):
            return self.shared.features(train_data, test_data, self.config)
        return None

    def _train(self, training: TrainingSet, vectorizer: Vectorizer) -> Model:
        validation = load_validation(
            self.workers, self.config.data.validation, self.config, vectorizer, training.labels
        )
        return train_model(training, vectorizer, self.config.classifier, validation)[0]

    def _transform(self, data: Data, vectorizer: Vectorizer) -> Iterable[Item[LazyBatch[TextsOrRows]]]:
        batches = open_test_data(self.workers, data, self.config, vectorizer)
        return self.workers.store(partial(_transform_batch, vectorizer=vectorizer), batches, temporary=True)


def _transform_batch(lazy: LazyBatch[TextsOrRows], vectorizer: Vectorizer) -> LazyBatch[TextsOrRows]:
    return as_lazy(to_rows(lazy(), vectorizer))


def _count_correct(shard: Shard, model: Model) -> int:
    whole = as_lazy(Batch(shard.rows, Labels(model.labels.classes, shard.labels)))
    parts = (load(part)() for part in cut_into_smaller_batches(model.rows_at_a_time, [whole]))
    return sum(int(model.predict_rows(part.content).are_correct(part.true_labels).sum()) for part in parts)
