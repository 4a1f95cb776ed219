"""Learning a vocabulary and its idf."""

from __future__ import annotations

from tfidf_cli.features.fitting import fit_blocks
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.inputs import Data, open_texts, request_for


def fit_vectorizer(workers: Workers, data: Data, config: Config) -> Vectorizer:
    vectorizer, _ = fit_blocks(workers, open_texts(workers, data, request_for(config, "unused")), config.blocks)
    return vectorizer
