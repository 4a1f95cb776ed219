"""The kinds of block. Each turns one column of text into some columns of the feature matrix."""

from tfidf_cli.features.blocks.ngrams.block import NgramBlock
from tfidf_cli.features.blocks.protocol import AnyBlock

BLOCKS: dict[str, type[AnyBlock]] = {"ngrams": NgramBlock}  # by the `kind` of their settings
