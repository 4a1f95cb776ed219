"""A block of sentence embeddings. It learns nothing from the data, and carries the whole encoder with it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tfidf_cli.artifacts.reader import Artifact, known_kind, require, require_count
from tfidf_cli.artifacts.writer import Contents
from tfidf_cli.data.batch_notes import BatchNotes, note_for_rows
from tfidf_cli.errors import DataError
from tfidf_cli.features.blocks.encoder.cache import EMBEDDING_CACHE
from tfidf_cli.features.blocks.encoder.encoder import POOLING_FUNCTIONS, Encoder
from tfidf_cli.features.blocks.encoder.repository import Repository
from tfidf_cli.features.blocks.protocol import PreparedCorpus
from tfidf_cli.features.blocks.vector import MAX_WIDTH, embedding_rows
from tfidf_cli.frozen import frozen
from tfidf_cli.notes import progress
from tfidf_cli.runtime.array_types import Floats
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.threads import map_within_task
from tfidf_cli.settings.blocks import TOKEN_LIMITS, EncoderSettings

TEXTS_AT_A_TIME = 128  # between two reports of progress
SPECIAL_TOKENS = 4  # that a tokenizer may add


@frozen
class EncoderBlock:
    settings: EncoderSettings
    encoder: Encoder
    revision: str | None  # the commit on the Hub
    width: int

    @staticmethod
    def prepare(cells: Strings, settings: EncoderSettings) -> Strings:
        return cells.strip().compact()

    @staticmethod
    def summarize(prepared: Strings) -> None:
        return None

    @classmethod
    def fit(cls, corpus: PreparedCorpus[Strings, None], settings: EncoderSettings) -> EncoderBlock:
        return cls.from_repository(Repository(settings.encoder or ""), settings)

    @classmethod
    def from_repository(cls, repository: Repository, settings: EncoderSettings) -> EncoderBlock:
        encoder = repository.encoder(settings)
        longest_text = "a " * encoder.max_tokens  # so that a limit which the network cannot take fails now
        width = len(encoder.encode(longest_text))
        return cls(replace(settings, encoder=repository.name), encoder, repository.revision, width)

    @property
    def full_name(self) -> str:
        return f"{self.encoder.name}@{self.revision}" if self.revision else self.encoder.name

    def transform(self, prepared: Strings) -> SparseMatrix:
        self.encoder.load()
        index = HashIndex(prepared)
        texts, vectors = index.distinct.tolist(), np.zeros((len(index.distinct), self.width), np.float32)
        for start in range(0, len(texts), TEXTS_AT_A_TIME):
            progress("Encoding texts", start, len(texts))
            end = start + TEXTS_AT_A_TIME
            vectors[start:end] = list(map_within_task(self._vector, texts[start:end]))
        return embedding_rows(vectors[index.ids], self.settings.weight)

    def _vector(self, text: str) -> Floats:
        if not text.strip():
            return np.zeros(self.width, np.float32)
        if (vector := EMBEDDING_CACHE.get((self.encoder, text))) is None:
            vector = self.encoder.encode(text)
            EMBEDDING_CACHE.put_if_room((self.encoder, text), vector)
        if len(vector) != self.width:
            raise DataError(f"The encoder {self.encoder.name} gives {len(vector)} numbers, and not {self.width}.")
        return vector

    def notes(self, prepared: Strings) -> BatchNotes:
        limit = self.encoder.max_tokens
        # A token takes at least one byte, so most texts need not be tokenised again.
        most_tokens = prepared.lengths + len(self.encoder.prefix.encode()) + SPECIAL_TOKENS
        cut = sum(map(self.encoder.truncates, prepared[most_tokens > limit].tolist()))
        return note_for_rows(f"The encoder read only the first {limit} tokens of {{rows}}.", cut)

    def saved(self) -> Contents:
        encoder = self.encoder
        header = {name: getattr(encoder, name) for name in ("name", "pooling", "max_tokens", "prefix", "lowercase")}
        files = {"onnx": encoder.onnx_file, "tokenizer": encoder.tokenizer_file}
        return Contents(
            header | {"revision": self.revision, "width": self.width},
            {name: np.frombuffer(file, np.uint8) for name, file in files.items()},
        )

    @classmethod
    def load(cls, saved: Artifact, settings: EncoderSettings) -> EncoderBlock:
        header = saved.header
        if header["pooling"] is not None:
            known_kind(POOLING_FUNCTIONS, header["pooling"], "pooling")
        width, max_tokens = require_count(header["width"], "the width", least=1), header["max_tokens"]
        require(width <= MAX_WIDTH, "the width")
        require(require_count(max_tokens, "max_tokens", TOKEN_LIMITS[0]) <= TOKEN_LIMITS[1], "max_tokens")
        require(isinstance(header["prefix"], str) and isinstance(header["revision"], str | None), "the encoder")
        onnx_file, tokenizer_file = (saved.array(name, np.uint8).tobytes() for name in ("onnx", "tokenizer"))
        encoder = Encoder(
            str(header["name"]),
            onnx_file,
            tokenizer_file,
            header["pooling"],
            max_tokens,
            header["prefix"],
            bool(header["lowercase"]),
        )
        return cls(settings, encoder, header["revision"], width)
