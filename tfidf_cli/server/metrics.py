"""What /metrics reports. It holds labels and counts, and never any text."""

from __future__ import annotations

import collections
import os
from collections.abc import Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.scoring.predictions import Predictions
from tfidf_cli.server.settings import SHARED_FOLDER_VARIABLE

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
LATENCY_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)  # seconds


class Answered(NamedTuple):
    """What the metrics need from one answered batch."""

    predictions: Predictions
    vectorizer: Vectorizer
    prepared: Sequence[object]  # the texts, as its blocks prepared them


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"tfidf_{name}", meaning, labels, registry=self._registry)

        latency = Histogram(
            "tfidf_request_seconds",
            "Time to answer POST /predict.",
            ["status"],
            registry=self._registry,
            buckets=LATENCY_BUCKETS,
        )
        self._latency_of_status = cache(latency.labels)
        self._answers_with_label = cache(counter("answers", "Labels given, without abstentions.", "label").labels)
        self._texts = counter("texts", "Texts answered or abstained on.")
        self._abstentions = counter("abstentions", "Texts on which the model abstained.")
        self._without_known_terms = counter("texts_without_known_terms", "Texts in which the model knew nothing.")
        self._words = counter("words", "Words read.")
        self._unknown_words = counter("unknown_words", "Words read that the vocabulary lacks.")
        self._reloads = counter("reloads", "Attempts to load a changed model file.", "result")

    def count_request(self, status: int, seconds: float) -> None:
        self._latency_of_status(status).observe(seconds)

    def count_reload(self, worked: bool) -> None:
        self._reloads.labels("loaded" if worked else "failed").inc()

    def count_answers(self, batch: Answered) -> None:
        predictions, vectorizer, prepared = batch
        answers = (predictions.best if predictions.label_sets is None else predictions.label_sets.items).tolist()
        if predictions.abstained is not None:
            answers = list(compress(answers, ~predictions.abstained))
            self._abstentions.inc(len(predictions) - len(answers))
        for position, count in collections.Counter(answers).items():
            self._answers_with_label(predictions.classes[position]).inc(count)
        self._texts.inc(len(predictions))
        if without_known_terms := sum(predictions.no_known_terms.tolist()):
            self._without_known_terms.inc(without_known_terms)
        words, unknown_words = vectorizer.count_words(prepared)
        self._words.inc(words)
        self._unknown_words.inc(unknown_words)

    def exposition(self) -> bytes:
        if SHARED_FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        MultiProcessCollector(of_all_processes := CollectorRegistry())
        return generate_latest(of_all_processes)
