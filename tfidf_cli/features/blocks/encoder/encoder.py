"""A whole sentence encoder, as plain data that a model file can hold, and how it turns texts into vectors."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from tfidf_cli.errors import DataError, TfidfError
from tfidf_cli.features.blocks.encoder.libraries import library
from tfidf_cli.features.blocks.encoder.network import Network
from tfidf_cli.runtime.array_types import Array, Floats

POOLING_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}
CHARACTERS_PER_TOKEN = 50  # far more than any has, so the rest of a huge text need not even be tokenised
LOADED_ENCODERS = 2  # that stay ready in a process


@dataclass(frozen=True)
class Encoder:
    """Equal encoders give equal vectors. Nothing is imported or run until the first text."""

    name: str = field(compare=False)  # for messages
    onnx_file: bytes = field(compare=False, repr=False)
    tokenizer_file: bytes = field(compare=False, repr=False)
    pooling: str | None  # None if the network does it, along with any further layers
    max_tokens: int
    prefix: str
    lowercase: bool
    digest: str = field(init=False)  # of the two files

    def __post_init__(self) -> None:
        digests = (hashlib.sha256(file).hexdigest() for file in (self.onnx_file, self.tokenizer_file))
        object.__setattr__(self, "digest", "".join(digests))

    def encode(self, text: str) -> Floats:
        loaded = _load(self)
        with _explaining_failure(self.name):
            vectors = loaded.network.run(loaded.tokenizer.encode(self._as_input(text)).ids or [0])
            if vectors.ndim != 2 or not np.isfinite(vectors).all():
                raise ValueError("its network does not give a vector for each token")
        return POOLING_FUNCTIONS[self.pooling or "mean"](vectors.astype(np.float32, copy=False))

    def truncates(self, text: str) -> bool:
        """Whether the text has more tokens than the encoder reads."""
        loaded = _load(self)
        with _explaining_failure(self.name):
            return len(loaded.uncut_tokenizer.encode(self._as_input(text)).ids) > self.max_tokens

    def load(self) -> None:
        """Do now what the first text would, so that several threads do not all do it."""
        _load(self)

    def _as_input(self, text: str) -> str:
        text = self.prefix + text.strip()[: CHARACTERS_PER_TOKEN * self.max_tokens]
        return text.lower() if self.lowercase else text


class _Loaded:
    def __init__(self, encoder: Encoder) -> None:
        self._description = json.loads(encoder.tokenizer_file)
        cut = {"direction": "Right", "max_length": encoder.max_tokens, "strategy": "LongestFirst", "stride": 0}
        self.network = Network(encoder.onnx_file, pools_itself=encoder.pooling is None)
        self.tokenizer = self._tokenizer(truncation=cut)

    @cached_property
    def uncut_tokenizer(self) -> Any:
        return self._tokenizer(truncation=None)

    def _tokenizer(self, truncation: object) -> Any:
        description = self._description | {"truncation": truncation, "padding": None}
        tokenizer = library("tokenizers").Tokenizer.from_str(json.dumps(description))
        # tokenizers 1 has this extra step. Earlier versions are still common, as transformers requires them.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


@lru_cache(LOADED_ENCODERS)
def _load(encoder: Encoder) -> _Loaded:
    with _explaining_failure(encoder.name):
        return _Loaded(encoder)


@contextmanager
def _explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except TfidfError:
        raise
    except Exception as error:  # the libraries' errors share no other base
        reason = " ".join(str(error).split()).removesuffix(".")
        raise DataError(f"The encoder {name} cannot be used: {reason}. Choose another model.") from None
