"""A fitted block of n-grams: its vocabulary, and how counts become TF-IDF weights."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from tfidf_cli.artifacts.reader import Artifact, require, require_count
from tfidf_cli.artifacts.writer import Contents
from tfidf_cli.features.blocks.ngrams import stemming
from tfidf_cli.features.blocks.ngrams.explaining import trace_to_words, unknown_tokens
from tfidf_cli.features.blocks.ngrams.selecting import select_vocabulary
from tfidf_cli.features.blocks.ngrams.tokens import Tokens, TokenSummary, tokenize
from tfidf_cli.features.blocks.ngrams.vocabulary import Vocabulary
from tfidf_cli.features.blocks.protocol import BlockExplanation, Contributions, PreparedCorpus, SpanContributions, Words
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Doubles, Floats, Longs, Mask
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import all_in_range
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings.blocks import NgramSettings

ONE = np.ones((), np.float32)  # NumPy adds this to a short array much more quickly than it does a Python number


@frozen
class NgramBlock:
    settings: NgramSettings
    vocabulary: Vocabulary
    documents: int  # that it was fitted on
    differs_from_sklearn: bool  # scikit-learn would have found other tokens in them
    stemmer_version: str | None

    @staticmethod
    def prepare(cells: Strings, settings: NgramSettings) -> Tokens:
        return tokenize(cells, settings)

    @staticmethod
    def summarize(prepared: Tokens) -> TokenSummary:
        return TokenSummary.of(prepared)

    @classmethod
    def fit(cls, corpus: PreparedCorpus[Tokens, TokenSummary], settings: NgramSettings) -> NgramBlock:
        return cls(
            settings,
            select_vocabulary(corpus, settings),
            documents=corpus.rows,
            differs_from_sklearn=any(summary.differs_from_sklearn for summary in corpus.summaries),
            stemmer_version=stemming.installed_version() if stemming.is_used(settings) else None,
        )

    def transform(self, prepared: Tokens) -> SparseMatrix:
        lengths = prepared.document_lengths() if self.settings.tf == "relative" else None
        return self.weigh(self.vocabulary.count(prepared), lengths)

    def weigh(self, counts: SparseMatrix, document_lengths: Longs | None) -> SparseMatrix:
        """From counts to normalised TF-IDF. Only relative tf needs the lengths."""
        return self._term_frequencies(counts, document_lengths).scaled(self._idf_as_float32, self.norm)

    def _term_frequencies(self, counts: SparseMatrix, document_lengths: Longs | None) -> SparseMatrix:
        values = counts.values
        if self.settings.tf == "relative":
            assert document_lengths is not None
            values = np.divide(values, np.repeat(document_lengths, counts.lengths), dtype=np.float32)
        elif self.settings.tf == "log":
            values = np.log(values, dtype=np.float32)
            values += ONE
        elif self.settings.tf == "binary":
            values = np.ones_like(values)
        return SparseMatrix(values, counts.columns, counts.offsets)

    def idf(self) -> Doubles:
        documents, frequencies = self.documents, self.document_frequencies
        if self.settings.idf == "smooth":
            return np.log((documents + 1) / (frequencies + 1)) + 1
        if self.settings.idf == "unsmoothed":
            return np.log(documents / frequencies) + 1
        if self.settings.idf == "plain":
            return np.log(documents / frequencies)
        return np.ones(self.width)

    @cached_property
    def _idf_as_float32(self) -> Floats:
        return self.idf().astype(np.float32)

    @property
    def width(self) -> int:
        return self.vocabulary.width

    @property
    def document_frequencies(self) -> Longs:
        return self.vocabulary.document_frequencies

    @property
    def min_documents(self) -> int:
        # A share of the documents shrinks along with them, so it asks only that the term still occurs.
        return self.settings.min_df if isinstance(self.settings.min_df, int) else 1

    @property
    def norm(self) -> str:
        return self.settings.norm

    def terms(self) -> Strings:
        return self.vocabulary.terms(separator=" " if self.settings.analyzer == "word" else "")

    def subset(self, kept: Mask) -> NgramBlock:
        return replace(self, vocabulary=self.vocabulary.subset(kept))

    def count_words(self, prepared: Tokens) -> tuple[int, int]:
        if self.settings.analyzer != "word":
            return 0, 0
        ids = self.vocabulary.trie.token_ids(prepared)
        return len(ids), int(np.count_nonzero(ids < 0))

    def explain(self, prepared: Tokens) -> BlockExplanation:
        counts = self.vocabulary.count(prepared)
        frequencies = self._term_frequencies(counts, prepared.document_lengths())
        unknown = unknown_tokens(self.vocabulary, prepared) if self.settings.analyzer == "word" else []
        return BlockExplanation(counts.values.astype(int).tolist(), frequencies.values.tolist(), unknown)

    def trace(self, prepared: Tokens, words: Words, contributions: Contributions) -> SpanContributions:
        return trace_to_words(self.vocabulary, self.settings, prepared, words, contributions)

    def saved(self) -> Contents:
        header = {
            "documents": self.documents,
            "differs_from_sklearn": self.differs_from_sklearn,
            "stemmer_version": self.stemmer_version,
        }
        return Contents(header, self.vocabulary.saved_arrays())

    @classmethod
    def load(cls, saved: Artifact, settings: NgramSettings) -> NgramBlock:
        vocabulary = Vocabulary.load(saved, longest_ngram=settings.ngram_range[1])
        documents = require_count(saved.header["documents"], "the number of documents", least=1)
        require(all_in_range(vocabulary.document_frequencies, 1, documents + 1), "a document frequency")
        stemmer_version = saved.header["stemmer_version"]
        if stemming.is_used(settings):
            stemming.warn_if_changed(stemmer_version, saved.path)
        return cls(settings, vocabulary, documents, bool(saved.header["differs_from_sklearn"]), stemmer_version)
