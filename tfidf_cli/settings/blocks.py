"""The settings of each kind of block. A vectorizer has one block of n-grams unless `blocks` lists others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from tfidf_cli.settings import values
from tfidf_cli.settings.declaration import one_of, setting, switch


@dataclass(frozen=True, kw_only=True)
class BlockSettings:
    kind: ClassVar[str]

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


BLOCK_SETTINGS: dict[str, type[BlockSettings]] = {settings.kind: settings for settings in [NgramSettings]}
DEFAULT_KIND = NgramSettings.kind
