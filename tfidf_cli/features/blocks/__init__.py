"""The kinds of block. Each turns one column of the data into some columns of the feature matrix."""

from functools import cache
from importlib import import_module

from tfidf_cli.features.blocks.protocol import AnyBlock

BLOCKS = {  # from the `kind` of their settings to their module in this package, and their class
    "ngrams": ("ngrams.block", "NgramBlock"),
    "encoder": ("encoder.block", "EncoderBlock"),
    "vector": ("vector", "VectorBlock"),
    "number": ("number", "NumberBlock"),
    "category": ("category", "CategoryBlock"),
}


@cache
def block_class(kind: str) -> type[AnyBlock]:
    """Imported on first use, as most commands need only one kind."""
    module, name = BLOCKS[kind]
    return getattr(import_module(f"{__name__}.{module}"), name)
