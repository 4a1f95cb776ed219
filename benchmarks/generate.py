"""A seeded corpus of any size whose vocabulary keeps growing, as that of real text does."""

import numpy as np

from tfidf_cli.files import atomic_write
from tfidf_cli.runtime.arrays.ragged import hash_integers

CLASSES, COMMON_WORDS, LONGEST_WORD, ROWS_AT_ONCE = 4, 8000, 12, 20_000
RARE, TOPICAL, COLLOCATED = 0.12, 0.12, 0.3  # shares of the words


def generate(path, rows, seed):
    with atomic_write(path) as file:
        file.write(b"text,label\n")
        for start in range(0, rows, ROWS_AT_ONCE):
            file.write(_lines(np.random.default_rng([seed, start]), min(ROWS_AT_ONCE, rows - start)))


def _ranks(random, count):
    """Zipf's law, with the steeper and endless tail that rare words have."""
    common = COMMON_WORDS ** random.random(count)
    rare = np.minimum(COMMON_WORDS * (1 - random.random(count)) ** -1.25, 1e15)
    return np.where(random.random(count) < RARE, rare, common).astype(np.int64)


def _lines(random, rows):
    labels, lengths = random.integers(CLASSES, size=rows), random.integers(20, 55, size=rows)
    count, owners = lengths.sum(), np.repeat(labels, lengths)
    ranks = _ranks(random, count)
    topical = (ranks + 40) // CLASSES * CLASSES + hash_integers(ranks) % 200 * CLASSES + owners
    ranks = np.where(random.random(count) < TOPICAL, topical, ranks)
    companions = COMMON_WORDS ** (hash_integers(np.roll(ranks, 1) * 8 + random.zipf(2, count) % 8) % 10**6 / 10**6)
    ranks = np.where(random.random(count) < COLLOCATED, companions.astype(np.int64), ranks)

    distinct, places = np.unique(ranks, return_inverse=True)
    letters = np.stack(
        [hash_integers(distinct * 32 + place) % 26 + ord("a") for place in range(LONGEST_WORD + 4)], axis=1
    )
    sizes = np.minimum(2 + np.log2(distinct) * 0.45 + hash_integers(distinct, 99) % 2, LONGEST_WORD).astype(int)
    words, ends, lasts = letters.astype(np.uint8)[places], sizes[places], np.cumsum(lengths) - 1
    words[np.arange(count), ends] = ord(" ")
    for step, mark in enumerate((ord(","), ord("c"), ord("0") + labels, ord("\n"))):
        words[lasts, ends[lasts] + step] = mark
    ends[lasts] += 3
    return words[np.arange(LONGEST_WORD + 4) <= ends[:, None]].tobytes()


def generate_catalogue(path, rows, classes, seed):
    """Short texts in classes of uneven size. A class has some words of its own, and shares others with its family."""
    words_per_text, words_per_class, family_size = 10, 12, 30
    with atomic_write(path) as file:
        file.write(b"text,label\n")
        for start in range(0, rows, ROWS_AT_ONCE):
            random, shape = np.random.default_rng([seed, start]), (min(ROWS_AT_ONCE, rows - start), words_per_text)
            labels = (classes * random.random(shape[0]) ** 2).astype(np.int64)
            owners = np.where(random.random(shape) < 0.5, labels[:, None], classes + labels[:, None] // family_size)
            topical = hash_integers(owners * words_per_class + random.integers(words_per_class, size=shape)) % (
                4 * classes
            )
            words = np.where(random.random(shape) < 0.5, topical, _ranks(random, shape))
            lines = (
                f"w{' w'.join(map(str, row))},c{label}\n" for row, label in zip(words.tolist(), labels, strict=True)
            )
            file.write("".join(lines).encode())
