"""A fitted vectorizer: one or more blocks of features, side by side."""

from __future__ import annotations

import hashlib
import json
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tfidf_cli import artifacts
from tfidf_cli.arrays.matrix import Matrix
from tfidf_cli.arrays.ragged import new_numbers, offsets_of
from tfidf_cli.arrays.strings import Strings
from tfidf_cli.corpus.batch import JOINED, Batch, Texts, in_batches
from tfidf_cli.features.block import Block
from tfidf_cli.features.tokens import Tokens, tokenize
from tfidf_cli.files import StrPath
from tfidf_cli.native import Doubles, Flags
from tfidf_cli.parallel.workers import R, Workers
from tfidf_cli.settings.config import Config, changed
from tfidf_cli.settings.schema import DataSettings, VectorizerSettings


def columns_read_by(blocks: Sequence[VectorizerSettings]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(block.column or JOINED for block in blocks))


def tokenize_batch(batch: Batch[Texts], blocks: Sequence[VectorizerSettings]) -> Batch[Sequence[Tokens]]:
    return batch.holding(tuple(tokenize(batch.content.columns[block.column or JOINED], block) for block in blocks))


@dataclass(frozen=True, repr=False)
class Vectorizer:
    blocks: tuple[Block, ...]
    habit: DataSettings = field(default_factory=DataSettings)  # see `Request`
    unicode_version: str = unicodedata.unidata_version
    origin: str = "the vectorizer"  # for messages

    def remembering_labels(self, data: DataSettings) -> Vectorizer:
        label = (
            data.label_column if data.label_column and not data.label_column.isdecimal() else self.habit.label_column
        )
        separator = self.habit.label_separator if data.label_separator is None else data.label_separator
        return replace(self, habit=replace(self.habit, label_column=label, label_separator=separator))

    @property
    def settings(self) -> tuple[VectorizerSettings, ...]:
        return tuple(block.settings for block in self.blocks)

    @property
    def widths(self) -> list[int]:
        return [block.width for block in self.blocks]

    @property
    def block_norms(self) -> list[tuple[int, str]]:
        return [(block.width, block.settings.norm) for block in self.blocks]

    @property
    def width(self) -> int:
        return sum(self.widths)

    @property
    def idf(self) -> Doubles:
        return np.concatenate([block.idf for block in self.blocks])

    def terms(self) -> Strings:
        """The term of each column."""
        return Strings.concatenate([block.terms() for block in self.blocks])

    def rows(self, batch: Batch[Any]) -> Batch[Matrix]:
        """Take a batch of texts or tokens the rest of the way to a matrix."""
        if isinstance(batch.content, Matrix):
            return batch
        if isinstance(batch.content, Texts):
            batch = tokenize_batch(batch, self.settings)
        parts = [block.transform(tokens) for block, tokens in zip(self.blocks, batch.content, strict=True)]
        return batch.holding(Matrix.side_by_side(parts, self.widths))

    def transform(self, texts: Any) -> Any:
        """A `scipy.sparse.csr_matrix` for a list of texts, or for a mapping of column names to lists."""
        return Matrix.concatenate(list(self.map_rows(lambda rows: rows, texts))).to_scipy(self.width)

    def map_rows(self, function: Callable[[Matrix], R], texts: Any) -> Iterator[R]:
        """Vectorise texts from Python a batch at a time, on all cores, and apply the function to each."""
        parts = in_batches(Batch(Texts.of(texts, columns_read_by(self.settings))))
        return Workers().map(lambda part: function(self.rows(part()).content), parts)

    def subset(self, kept: Flags) -> Vectorizer:
        masks = np.split(kept, offsets_of(self.widths)[1:-1])
        return replace(self, blocks=tuple(block.subset(mask) for block, mask in zip(self.blocks, masks, strict=True)))

    def subset_rows(self, rows: Matrix, kept: Flags) -> Matrix:
        """What `subset(kept)` would give for the texts that gave these rows."""
        return rows.masked(kept, self.block_norms).renumbered(new_numbers(kept))

    @cached_property
    def _saved_blocks(self) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        saved = [block.saved(f"block{at}_") for at, block in enumerate(self.blocks)]
        return [header for header, _ in saved], {name: array for _, arrays in saved for name, array in arrays.items()}

    @cached_property
    def fingerprint(self) -> str:
        """Equal for vectorizers that give equal features."""
        headers, arrays = self._saved_blocks
        digest = hashlib.sha256(json.dumps([(each["settings"], each["documents"]) for each in headers]).encode())
        for array in arrays.values():
            digest.update(array)
        return digest.hexdigest()[:16]

    def saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Its part of an artifact's header and arrays."""
        headers, arrays = self._saved_blocks
        header = {"blocks": headers, "data": changed(self.habit), "unicode_version": self.unicode_version}
        return {"fingerprint": self.fingerprint, "vectorizer": header}, arrays

    def save(self, path: StrPath) -> None:
        artifacts.save(path, "vectorizer", *self.saved())

    @classmethod
    def read(cls, archive: artifacts.Archive) -> Vectorizer:
        header = archive.header["vectorizer"]
        blocks = tuple(Block.load(archive, f"block{at}_", each) for at, each in enumerate(header["blocks"]))
        artifacts.require(blocks, "the list of blocks")
        vectorizer = cls(blocks, Config().updated(**header["data"]).data, header["unicode_version"], str(archive.path))
        vars(vectorizer)["fingerprint"] = archive.header["fingerprint"]  # as saved, so old pairs always match
        return vectorizer

    @classmethod
    def load(cls, path: StrPath) -> Vectorizer:
        """From any artifact, since each carries its vectorizer."""
        with artifacts.open_artifact(path, "vectorizer", "features", "model") as archive:
            return cls.read(archive)
