"""Features for the combinations of a sweep, which count each text only once."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from tfidf_cli.data.batch import Batch, as_lazy
from tfidf_cli.data.batch_notes import show_notes
from tfidf_cli.data.matching import detail_hashes
from tfidf_cli.data.texts import Texts
from tfidf_cli.features.shared_blocks import SharedBlock, SharedRows, fit_shared_block, join_shared_blocks, sharing_key
from tfidf_cli.features.vectorizer import Vectorizer
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.arrays.matrix import SparseMatrix
from tfidf_cli.runtime.handles import InMemory
from tfidf_cli.runtime.workers import Workers
from tfidf_cli.settings.blocks import BlockSettings, NgramSettings
from tfidf_cli.settings.config import Config
from tfidf_cli.workflows.inputs import StoredBatches


@frozen
class ReadyFeatures:
    vectorizer: Vectorizer
    training: StoredBatches
    test: StoredBatches


def counting_key(config: Config) -> tuple[str, ...]:
    """Equal for configs that can use one `SharedFeatures`."""
    return tuple(sharing_key(_with_min_df(block, 1)) for block in config.blocks)


def _with_min_df(block: BlockSettings, min_df: float) -> BlockSettings:
    """The block with this `min_df`, if filtering shared counts would give its terms. Otherwise it is unchanged."""
    if isinstance(block, NgramSettings) and isinstance(block.min_df, int) and not block.max_features:
        return replace(block, min_df=min_df)
    return block


class SharedFeatures:
    """For configs with the same `counting_key`."""

    def __init__(self, workers: Workers, configs: Iterable[Config]) -> None:
        self._workers = workers
        alike = zip(*(config.blocks for config in configs), strict=True)
        self._with_lowest_min_df = [min(blocks, key=lambda block: getattr(block, "min_df", 0)) for blocks in alike]
        self._blocks: dict[tuple[Batch[Texts], Batch[Texts] | None], list[SharedBlock]] = {}

    def features(self, training: Batch[Texts], test: Batch[Texts] | None, config: Config) -> ReadyFeatures | None:
        """None if the config's `min_df` leaves a block without terms, which fitting it afresh will explain."""
        if (training, test) not in self._blocks:
            texts = training.content if test is None else Texts.concatenate([training.content, test.content])
            blocks = [
                fit_shared_block(self._workers, texts, len(training), block) for block in self._with_lowest_min_df
            ]
            show_notes(block.notes for block in blocks if isinstance(block, SharedRows))
            self._blocks[training, test] = blocks
        vectorizer, rows = join_shared_blocks(self._blocks[training, test], config.blocks, len(training))
        if not all(vectorizer.widths):
            return None
        return ReadyFeatures(
            replace(vectorizer, remembered_columns=training.remembered_columns),
            _stored(training, rows[: len(training)]),
            StoredBatches([]) if test is None else _stored(test, rows[len(training) :]),
        )


def _stored(batch: Batch[Texts], rows: SparseMatrix) -> StoredBatches:
    origins = replace(batch.origins, details=detail_hashes(batch.content.columns))
    return StoredBatches([InMemory(as_lazy(replace(batch, origins=origins).with_content(rows)))])
