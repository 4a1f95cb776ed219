import random
import re
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

from tfidf_cli.features.blocks.ngrams.normalizing import normalize
from tfidf_cli.features.blocks.ngrams.tokens import tokenize
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.settings.blocks import NgramSettings
from tfidf_cli.settings.config import Config


def tokens_of(text, **settings):
    tokens = tokenize(Strings.of([text]), Config.of(**settings).blocks[0])
    return tokens.distinct[tokens.units.items].tolist()


PLAIN = r"(?u)\b\w\w+\b"


@pytest.mark.parametrize(
    ("text", "settings", "tokens"),
    [
        ("It's a CO-OP, x_1 42", {}, ["it", "co", "op", "x_1", "42"]),
        ("किताब अच्छी है", {}, ["किताब", "अच्छी", "है"]),
        ("किताब अच्छी है", {"token_pattern": PLAIN}, ["अच"]),
        ("这家餐厅", {}, ["这", "这家", "家", "家餐", "餐", "餐厅", "厅"]),
        ("อร่อย ดี", {}, ["อ", "อร่", "ร่", "ร่อ", "อ", "อย", "ย", "ดี"]),
        ("iPhone很好 2024年", {}, ["iphone", "很", "很好", "好", "2024", "年"]),
        ("café cafe\u0301", {}, ["café", "café"]),
        ("❤️thanks", {}, ["thanks"]),
        ("İstanbul", {}, ["i\u0307stanbul"]),
        ("ΟΔΟΣ ΟΔΟΣ.Α", {}, ["οδος", "οδοσ"]),
        ("I ❤️ it!! 😀", {"tokens": "all"}, ["i", "❤", "it", "!", "!", "😀"]),
        ("Running runs ran", {"stem": "english"}, ["run", "run", "ran"]),
        ("The Über cats", {"stop_words": ["The", "ÜBER"]}, ["cats"]),
        ("cut \ud83d off", {}, ["cut", "off"]),
    ],
)
def test_golden_tokens(text, settings, tokens):
    """Saved artifacts depend on these. Changing one needs a new format version."""
    assert tokens_of(text, **settings) == tokens


def test_default_tokens_are_scikit_learns_on_text_without_marks_or_spaceless_scripts():
    characters = [chr(code) for code in [*range(0xE00), *range(0x1E00, 0x2C00), *range(0x1F300, 0x1F700)]]
    lowered = [(character, character.lower()) for character in characters]
    text = " ".join(
        f"a{character}b"
        for character, lower in lowered
        if unicodedata.is_normalized("NFC", lower) and not any(unicodedata.category(c)[0] == "M" for c in lower)
    )
    assert tokens_of(text) == re.findall(PLAIN, text.lower())


@pytest.mark.parametrize("seed", range(20))
def test_only_documents_that_would_not_change_skip_normalising(seed):
    choose = random.Random(seed)
    alphabet = "aEé ΣИऩ्क\u0301\u0323\u0334\u1100\u1161\u11a8가\u0958\u09c7\u09be\u212bか\u3099"
    texts = ["".join(choose.choices(alphabet, k=choose.randint(0, 4))) for _ in range(300)]
    tokens = tokenize(Strings.of(texts), Config.of(analyzer="char").blocks[0])
    ours = ["".join(tokens.distinct[np.array(ids, int)].tolist()) for ids in tokens.units.tolist()]
    assert ours == [re.sub(r"\s\s+", " ", unicodedata.normalize("NFC", text.lower())) for text in texts]


def test_every_character_that_has_parts_is_composed_from_them():
    characters = [chr(code) for code in range(0x20000) if not 0xD800 <= code < 0xE000]
    composites = [own for own in characters if unicodedata.normalize("NFD", own) != own]
    texts = [unicodedata.normalize("NFD", own) for own in composites]
    texts += [unicodedata.normalize("NFC", text[:-1]) + text[-1] for text in texts]
    texts += [text[0] + unicodedata.normalize("NFC", text[1:]) for text in texts]
    texts += [text[0] + "\u0334" + text[1:] for text in texts]  # a mark of the lowest order blocks no other
    normalised, _ = normalize(Strings.of(texts), NgramSettings(lowercase=False), "characters")
    assert normalised.tolist() == [unicodedata.normalize("NFC", text) for text in texts]


@pytest.mark.parametrize(
    "first_code", [0x600, 0x900, 0x980, 0xB80, 0xC80, 0xD80, 0xE00, 0xF00, 0x1000, 0x3080, 0x11380]
)
def test_random_letters_and_marks_of_one_script_are_normalised(first_code):
    choose, alphabet = random.Random(first_code), [chr(first_code + step) for step in range(128)]
    texts = ["".join(choose.choices(alphabet, k=3)) for _ in range(20_000)]
    normalised, _ = normalize(Strings.of(texts), NgramSettings(), "words")
    assert normalised.tolist() == [unicodedata.normalize("NFC", text.lower()) for text in texts]


def test_threads_that_meet_new_characters_at_once_all_know_them():
    """In a process of its own, where no character has been classified yet."""
    script = """if True:
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor
        from tfidf_cli.runtime.arrays.strings import Strings
        from tfidf_cli.features.blocks.ngrams.tokens import tokenize
        from tfidf_cli.settings.blocks import NgramSettings

        def count(letter, settings, together=threading.Barrier(8)):
            together.wait()
            return len(tokenize(Strings.of([letter * 2] * 1000), settings).units.items)

        sys.setswitchinterval(1e-6)
        for settings in ({}, {"tokens": "all"}, {"analyzer": "char_wb"}):
            print(*set(ThreadPoolExecutor(8).map(count, "βγδζбджз", [NgramSettings(**settings)] * 8)))
    """
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120).split() == [b"1000", b"1000", b"4"]
