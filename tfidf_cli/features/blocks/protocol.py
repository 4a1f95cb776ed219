"""What every kind of block must do, and what it may also offer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, Self, runtime_checkable

from tfidf_cli.artifacts.reader import Artifact
from tfidf_cli.artifacts.writer import Contents
from tfidf_cli.data.batch import Batch
from tfidf_cli.data.batch_notes import BatchNotes
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Doubles, Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.runtime.handles import Handle
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.blocks import BlockSettings

type PreparedBatch = Batch[tuple[Any, ...]]  # what `prepare` gave for each block of a vectorizer


class Block[Settings: BlockSettings, Prepared, Summary](Protocol):
    """The training data is read once: workers prepare and summarise each batch, and then the block is fitted."""

    @property
    def settings(self) -> Settings: ...

    @property
    def width(self) -> int:
        """The number of columns that it gives."""

    @staticmethod
    def prepare(cells: Strings, settings: Settings) -> Prepared:
        """Do the work on a batch that needs no fitting, such as tokenising. `fit` and `transform` share the result."""

    @staticmethod
    def summarize(prepared: Prepared) -> Summary:
        """Whatever `fit` needs to know of a batch. Keep it small: those of all batches are in memory at once."""

    @classmethod
    def fit(cls, corpus: PreparedCorpus[Prepared, Summary], settings: Settings) -> Self: ...

    def transform(self, prepared: Prepared) -> SparseMatrix: ...

    def saved(self) -> Contents:
        """Whatever `fit` learnt. The settings are saved for it."""

    @classmethod
    def load(cls, saved: Artifact, settings: Settings) -> Self:
        """The reverse of `saved`. It must `require` every length and index that `transform` relies on."""


type AnyBlock = Block[Any, Any, Any]


@frozen
class PreparedCorpus[Prepared, Summary]:
    """The training data, as one block sees it."""

    rows: int
    summaries: list[Summary]  # one for each batch
    workers: Workers
    batches: Sequence[Handle[PreparedBatch]]
    block_number: int

    def shuffle[R](self, split: Callable[[Prepared], Sequence[R]], pieces: int, activity: str) -> list[Handle[list[R]]]:
        """Pass over the batches again, for a block that needs more than the summaries. See `Workers.shuffle`."""
        return self.workers.shuffle(partial(_on_block, split, self.block_number), self.batches, pieces, activity)


def _on_block[Prepared, R](function: Callable[[Prepared], R], block_number: int, batch: PreparedBatch) -> R:
    return function(batch.content[block_number])


@runtime_checkable
class HasTerms(Protocol):
    """A block whose columns have names. Those of other blocks are numbered."""

    def terms(self) -> Strings: ...

    def idf(self) -> Doubles: ...


@runtime_checkable
class HasNotes(Protocol):
    """A block that may have to leave out some of what it is given."""

    def notes(self, prepared: Any) -> BatchNotes:
        """What the user should know of how this batch is transformed."""


@runtime_checkable
class CountsWords(Protocol):
    """A block that can tell how much of a text is new to it."""

    def count_words(self, prepared: Any) -> tuple[int, int]:
        """The number of words in a batch, and how many of them it does not know."""


@runtime_checkable
class Prunable(Protocol):
    """A block that can lose columns, to fit --max-size or to score held-out rows. Other blocks keep all of theirs."""

    @property
    def document_frequencies(self) -> Longs:
        """For each column, the number of training documents that have it."""

    @property
    def min_documents(self) -> int:
        """The document frequency that a term needs in order to be kept."""

    @property
    def norm(self) -> str:
        """How a row is normalised again once it has lost columns."""

    def subset(self, kept: Mask) -> Self:
        """The block with only these columns."""


@frozen
class BlockExplanation:
    counts: list[int]  # of each stored value in the row
    term_frequencies: list[float]
    unknown_words: list[str]


@frozen
class Contributions:
    """What each stored value of one block's rows adds to a score."""

    columns: IntLists
    values: Doubles


@frozen
class Words:
    """What stands between white space in a batch of texts."""

    spans: Strings  # every word, text after text
    distinct: Strings
    ids_by_row: IntLists  # positions in `distinct`


@frozen
class SpanContributions:
    """Contributions of stretches of words. Those of a traced row add up to the block's whole contribution."""

    rows: Longs
    first_words: Longs  # this and the next are positions in `Words.spans`
    last_words: Longs
    contributions: Doubles
    is_traced: Mask  # for each row of the batch, whether its terms could be matched to its words

    def only_rows(self, is_wanted: Mask) -> SpanContributions:
        if is_wanted.all():
            return self
        own = is_wanted[self.rows]
        parts = self.rows[own], self.first_words[own], self.last_words[own], self.contributions[own]
        return SpanContributions(*parts, self.is_traced)


@runtime_checkable
class ExplainsTerms(Protocol):
    """A block that can trace its columns back to the text. Any other block is explained as a whole."""

    def explain(self, prepared: Any) -> BlockExplanation:
        """For a batch of one text."""

    def trace(self, prepared: Any, words: Words, contributions: Contributions) -> SpanContributions: ...
