"""A short hash that is equal for vectorizers that give equal features, in this release and in any other."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from tfidf_cli.artifacts.writer import Contents
from tfidf_cli.settings.blocks import BlockSettings, NgramSettings
from tfidf_cli.settings.declaration import non_default

# Released fingerprints hash these settings in this order, so never change the list. Any other setting counts only
# where it is not at its default, so adding one changes no fingerprint.
ALWAYS_HASHED = (
    *("analyzer", "ngram_range", "tokens", "token_pattern", "lowercase", "strip_accents", "stop_words", "stem"),
    *("min_df", "max_df", "max_features", "tf", "idf", "norm", "column"),
)
HEX_DIGITS = 16


def compute_fingerprint(settings: Sequence[BlockSettings], saved_blocks: Sequence[Contents]) -> str:
    descriptions = [_describe(*block) for block in zip(settings, saved_blocks, strict=True)]
    digest = hashlib.sha256(json.dumps(descriptions).encode())
    for saved in saved_blocks:
        for array in saved.arrays.values():
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:HEX_DIGITS]


def _describe(settings: BlockSettings, saved: Contents) -> list[object]:
    if isinstance(settings, NgramSettings):
        always = {name: getattr(settings, name) for name in ALWAYS_HASHED}
        return [always | non_default(settings), saved.header["documents"]]
    return [settings.kind, sorted(non_default(settings).items()), saved.header]
