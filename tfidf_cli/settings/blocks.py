"""The settings of each kind of block. A vectorizer has one block of n-grams unless `blocks` lists others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from tfidf_cli.settings import values
from tfidf_cli.settings.declaration import one_of, setting, switch

ENGLISH_ENCODER = "Xenova/all-MiniLM-L6-v2"  # small, quick and good
POOLINGS = ("mean", "cls", "max", "lasttoken")
TOKEN_LIMITS = (4, 8192)


@dataclass(frozen=True, kw_only=True)
class BlockSettings:
    kind: ClassVar[str]
    reads_text: ClassVar[bool] = True  # or else values, from a column that it must name
    is_embedding: ClassVar[bool] = False  # so its rows are dense, and have negative values too

    column: str | None = setting(None, values.text, "COLUMN", "Read this column, not the joined text.", block_only=True)


@dataclass(frozen=True, kw_only=True)
class NgramSettings(BlockSettings):
    kind = "ngrams"

    analyzer: str = one_of("word", ("word", "char", "char_wb"), "N-grams of words, characters, or characters in words.")
    ngram_range: tuple[int, int] = setting((1, 1), values.ngram_range, "MIN MAX", "Shortest and longest n-gram.")
    tokens: str = one_of("words", ("words", "all"), "'all' also keeps single characters, punctuation and emoji.")
    token_pattern: str | None = setting(None, values.token_pattern, "REGEX", "Find tokens with this pattern instead.")
    lowercase: bool = switch(True, "Lower-case the text. Default: yes.")
    strip_accents: str | None = one_of(None, ("unicode", "ascii"), "Remove accents.", value_if_bare="unicode")
    stop_words: tuple[str, ...] = setting((), values.stop_words, "english|FILE", "Words to leave out.", is_path=True)
    stem: str | None = setting(None, values.language, "LANGUAGE", "Reduce words to their Snowball stems.")
    min_df: float = setting(1, values.count_or_share, "N", "Drop terms in fewer documents: a count, or a share.")
    max_df: float = setting(1.0, values.count_or_share, "N", "Drop terms in more documents: a count, or a share.")
    max_features: int | None = setting(None, values.integer(1), "N", "Keep only the most frequent terms.")
    tf: str = one_of("count", ("count", "relative", "log", "binary"), "Term frequency.")
    idf: str = one_of("smooth", ("smooth", "unsmoothed", "plain", "none"), "Inverse document frequency.")
    norm: str = one_of("l2", ("l2", "l1", "none"), "Row normalisation.")


@dataclass(frozen=True, kw_only=True)
class WeightedSettings(BlockSettings):
    weight: float = setting(1.0, values.positive, "W", "Multiply the block's values by this.", block_only=True)


@dataclass(frozen=True, kw_only=True)
class EncoderSettings(WeightedSettings):
    kind = "encoder"
    is_embedding = True

    encoder: str | None = setting(
        None,
        values.text,
        "NAME|FOLDER",
        f"Add sentence embeddings from this pretrained model, such as {ENGLISH_ENCODER}. NAME@REVISION pins it.",
        is_path=True,
    )
    onnx_file: str | None = setting(None, values.text, "PATH", "The network, within the model.", block_only=True)
    pooling: str | None = one_of(None, POOLINGS, "How the tokens' vectors become the text's.", block_only=True)
    prefix: str | None = setting(None, values.text, "TEXT", "Put this before each text.", block_only=True)
    max_tokens: int | None = setting(None, values.integer(*TOKEN_LIMITS), "N", "Cut texts here.", block_only=True)


@dataclass(frozen=True, kw_only=True)
class VectorSettings(WeightedSettings):
    kind = "vector"
    reads_text, is_embedding = False, True


@dataclass(frozen=True, kw_only=True)
class NumberSettings(WeightedSettings):
    kind = "number"
    reads_text = False

    bins: int = setting(10, values.integer(2, 1000), "N", "Ranges to cut the numbers into.", block_only=True)
    decimal: str | None = one_of(None, ("point", "comma"), "The decimal mark, where it is not clear.", block_only=True)


@dataclass(frozen=True, kw_only=True)
class CategorySettings(WeightedSettings):
    kind = "category"
    reads_text = False


_ALL: list[type[BlockSettings]] = [NgramSettings, EncoderSettings, VectorSettings, NumberSettings, CategorySettings]
BLOCK_SETTINGS = {settings.kind: settings for settings in _ALL}
DEFAULT_KIND = NgramSettings.kind
