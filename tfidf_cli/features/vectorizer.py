"""A fitted vectorizer: one or more blocks of features, side by side."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tfidf_cli.artifacts.format import KINDS
from tfidf_cli.artifacts.reader import Artifact, known_kind, open_artifact, require, require_count
from tfidf_cli.artifacts.writer import Contents, GrowingArray, save_artifact
from tfidf_cli.data.batch import Batch, cut_into_smaller_batches, is_worth_splitting, split_into_batches
from tfidf_cli.data.matching import detail_hashes
from tfidf_cli.data.texts import JOINED_TEXT, DetailColumn, NumberColumn, Texts, TextsLike, ValueColumn
from tfidf_cli.errors import DataError
from tfidf_cli.features.blocks import BLOCKS, block_class
from tfidf_cli.features.blocks.protocol import AnyBlock, CountsWords, HasNotes, HasTerms, PreparedBatch, Prunable
from tfidf_cli.features.fingerprint import compute_fingerprint
from tfidf_cli.files import StrPath
from tfidf_cli.json_form import JsonObject
from tfidf_cli.phrases import plural
from tfidf_cli.runtime.array_types import Array, Doubles, Mask
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.ragged import offsets_of, positions_after_dropping
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.blocks import BlockSettings, NgramSettings, NumberSettings
from tfidf_cli.settings.config import Config
from tfidf_cli.settings.declaration import as_dict, non_default
from tfidf_cli.settings.schema import DataSettings

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def column_read_by(block: BlockSettings) -> str:
    """The block's key in `Texts`."""
    if block.reads_text:
        return block.column or JOINED_TEXT
    if isinstance(block, NumberSettings):
        return NumberColumn(block.column)
    return ValueColumn(block.column) if block.is_embedding else DetailColumn(block.column)


def columns_read_by(blocks: Sequence[BlockSettings]) -> tuple[str, ...]:
    """A column that is read both as text and as values counts as text."""
    return tuple(dict.fromkeys(map(column_read_by, sorted(blocks, key=lambda block: not block.reads_text))))


def prepare(texts: Texts, blocks: Sequence[BlockSettings]) -> tuple[object, ...]:
    """The texts as each block prepares them. See `Block.prepare`."""
    return tuple(block_class(block.kind).prepare(texts.columns[column_read_by(block)], block) for block in blocks)


def prepare_batch(batch: Batch[Texts], blocks: Sequence[BlockSettings]) -> PreparedBatch:
    if (details := detail_hashes(batch.content.columns)) is not None:  # features keep only the bin of a number
        batch = replace(batch, origins=replace(batch.origins, details=details))
    return batch.with_content(prepare(batch.content, blocks))


@dataclass(frozen=True, repr=False)
class Vectorizer:
    """Turns texts into a sparse matrix. Get one from `tfidf_cli.fit_vectorizer` or `tfidf_cli.load`."""

    blocks: tuple[AnyBlock, ...]
    documents: int  # that it was fitted on
    remembered_columns: DataSettings = field(default_factory=DataSettings)  # looked for first in later files
    unicode_version: str = unicodedata.unidata_version
    saved_fingerprint: str | None = None
    source: str = "the vectorizer"  # the file that it came from, for messages

    def __repr__(self) -> str:
        return f"<tfidf vectorizer: {plural(self.width, 'term')} from {plural(self.documents, 'document')}>"

    def transform(self, texts: TextsLike) -> csr_matrix:
        """One float32 row for each text. `texts` is a list, or a mapping or data frame of columns."""
        return SparseMatrix.concatenate(list(self.map_rows(lambda rows: rows, texts))).to_scipy(self.width)

    def terms(self) -> Array:
        """The term of each column, as an array of strings."""
        return np.array(self.term_strings().tolist(), object)

    @property
    def idf(self) -> Doubles:
        """The inverse document frequency of each column."""
        return np.concatenate([b.idf() if isinstance(b, HasTerms) else np.ones(b.width) for b in self.blocks])

    def save(self, path: StrPath) -> None:
        """Write it to one file, which `tfidf_cli.load` and the command line read."""
        save_artifact(path, "vectorizer", self.saved())

    @cached_property
    def settings(self) -> tuple[BlockSettings, ...]:
        return tuple(block.settings for block in self.blocks)

    @cached_property
    def widths(self) -> list[int]:
        return [block.width for block in self.blocks]

    @cached_property
    def columns_read(self) -> tuple[str, ...]:
        return columns_read_by(self.settings)

    @property
    def width(self) -> int:
        return sum(self.widths)

    @property
    def widths_and_norms(self) -> list[tuple[int, str]]:
        """For `SparseMatrix.masked`."""
        return [(block.width, block.norm if isinstance(block, Prunable) else "none") for block in self.blocks]

    @cached_property
    def is_term(self) -> Mask:
        """Whether each column is a term of the text, and not part of an embedding or a value of another column."""
        return np.repeat([isinstance(block, NgramSettings) for block in self.settings], self.widths)

    def term_strings(self) -> Strings:
        return Strings.concatenate(self.terms_of_blocks)

    @cached_property
    def terms_of_blocks(self) -> list[Strings]:
        return [_terms_of(block) for block in self.blocks]

    def transform_texts(self, texts: Texts) -> SparseMatrix:
        return self.transform_prepared(prepare(texts, self.settings))

    def transform_prepared(self, prepared: Sequence[object]) -> SparseMatrix:
        parts = [block.transform(own) for block, own in zip(self.blocks, prepared, strict=True)]
        return SparseMatrix.hstack(parts, self.widths)

    def transform_batch(self, batch: PreparedBatch) -> Batch[SparseMatrix]:
        """With the blocks' notes added."""
        pairs = zip(self.blocks, batch.content, strict=True)
        notes = sum((block.notes(own) for block, own in pairs if isinstance(block, HasNotes)), batch.notes)
        return replace(batch, notes=notes).with_content(self.transform_prepared(batch.content))

    def count_words(self, prepared: Sequence[object]) -> tuple[int, int]:
        """The words in a batch and how many are unknown, by the first block that reads words."""
        for number, block in self._blocks_that_count_words:
            if (counts := block.count_words(prepared[number]))[0]:
                return counts
        return 0, 0

    @cached_property
    def _blocks_that_count_words(self) -> list[tuple[int, CountsWords]]:
        return [(number, block) for number, block in enumerate(self.blocks) if isinstance(block, CountsWords)]

    def refused_cells(self, texts: Texts) -> Iterator[tuple[int, str, DataError]]:
        """The row, column and error of each value that its block refuses, such as an amount that is no number."""
        for block in self.blocks:
            key = column_read_by(block.settings)
            for row in range(0 if block.settings.reads_text else len(texts)):
                try:
                    block.transform(block.prepare(texts.columns[key][row : row + 1], block.settings))
                except DataError as error:
                    yield row, key, error

    def map_rows[R](
        self, function: Callable[[SparseMatrix], R], texts: TextsLike, max_rows: int | None = None
    ) -> Iterable[R]:
        """Transform texts from Python a batch at a time, on all cores, and apply the function to each batch."""
        whole = self.read_texts(texts)
        if not is_worth_splitting(whole, max_rows):
            return [function(self.transform_texts(whole))]
        batches = cut_into_smaller_batches(max_rows, split_into_batches(Batch(whole)))
        return Workers().map(lambda lazy: function(self.transform_texts(lazy().content)), batches)

    def read_texts(self, texts: TextsLike) -> Texts:
        """From a table, it takes the columns that it was fitted on."""
        return Texts.of(texts, self.columns_read, self.remembered_columns.text_column)

    def subset(self, kept: Mask) -> Vectorizer:
        """With only these columns. Those of a block that is not `Prunable` must all be among them."""
        masks = np.split(kept, offsets_of(self.widths)[1:-1])
        blocks = [b.subset(mask) if isinstance(b, Prunable) else b for b, mask in zip(self.blocks, masks, strict=True)]
        return replace(self, blocks=tuple(blocks), saved_fingerprint=None)

    def subset_rows(self, rows: SparseMatrix, kept: Mask) -> SparseMatrix:
        """What `subset(kept)` would give for the texts that gave these rows."""
        return rows.masked(kept, self.widths_and_norms).renumbered(positions_after_dropping(kept))

    def remembering_labels(self, data: DataSettings) -> Vectorizer:
        """One that also remembers what these settings say of labels, except for positions of columns."""
        remembered = self.remembered_columns
        if data.label_column and not any(map(str.isdecimal, data.label_column)):
            remembered = replace(remembered, label_column=data.label_column)
        if data.label_separator is not None:
            remembered = replace(remembered, label_separator=data.label_separator)
        if data.exact_labels is not None:
            remembered = replace(remembered, exact_labels=data.exact_labels)
        return replace(self, remembered_columns=remembered)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for vectorizers that give equal features."""
        return self.saved_fingerprint or compute_fingerprint(self.settings, self._saved_blocks)

    @cached_property
    def _saved_blocks(self) -> list[Contents]:
        return [block.saved() for block in self.blocks]

    def saved(self) -> Contents:
        headers = []
        arrays: dict[str, Array | GrowingArray] = {}
        for number, (settings, saved) in enumerate(zip(self.settings, self._saved_blocks, strict=True)):
            headers.append({"kind": settings.kind, "settings": as_dict(settings), **saved.header})
            arrays |= {_array_prefix(number) + name: array for name, array in saved.arrays.items()}
        header = {
            "blocks": headers,
            "documents": self.documents,
            "data": non_default(self.remembered_columns),
            "unicode_version": self.unicode_version,
        }
        return Contents({"fingerprint": self.fingerprint, "vectorizer": header}, arrays)

    @classmethod
    def read(cls, artifact: Artifact) -> Vectorizer:
        header = artifact.header["vectorizer"]
        blocks = tuple(_load_block(artifact, number, block) for number, block in enumerate(header["blocks"]))
        require(blocks, "the list of blocks")
        return cls(
            blocks,
            require_count(header["documents"], "the number of documents"),
            Config.of(**header["data"]).data,
            str(header["unicode_version"]),
            str(artifact.header["fingerprint"]),
            artifact.path,
        )

    @classmethod
    def load(cls, path: StrPath) -> Vectorizer:
        """From any artifact, since each carries its vectorizer."""
        with open_artifact(path, *KINDS) as artifact:
            return cls.read(artifact)


def _terms_of(block: AnyBlock) -> Strings:
    if isinstance(block, HasTerms):
        return block.terms()
    return Strings.of(f"{block.settings.kind}[{column}]" for column in range(block.width))


def _array_prefix(block_number: int) -> str:
    return f"block{block_number}_"


def _load_block(artifact: Artifact, number: int, header: JsonObject) -> AnyBlock:
    known_kind(BLOCKS, header["kind"], "block")
    require(isinstance(header["settings"].get("stop_words", []), list), "the stop list")  # a string would name a file
    (settings,) = Config.of(blocks=[{"kind": header["kind"], **header["settings"]}]).blocks
    return block_class(settings.kind).load(artifact.part(header, _array_prefix(number)), settings)
