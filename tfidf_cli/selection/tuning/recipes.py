"""What `tune` tries: a starting recipe, and changes to the best so far, in order of their usual worth."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

from tfidf_cli.selection.choosing_c import SPARSE_C
from tfidf_cli.settings.blocks import BlockSettings, EncoderSettings, NgramSettings, WeightedSettings
from tfidf_cli.settings.config import Config, Values
from tfidf_cli.settings.declaration import non_default

USUAL_C = {"svm": (0.15, 0.5, 1.5), "logistic": (8.0, 30.0)}
EMBEDDING_C = {"svm": 1.5, "logistic": 40.0}  # for rows of unit length
# Each step multiplies the best weight so far, so a repeated step goes further only if the first one helped.
EMBEDDING_WEIGHT_STEPS, DETAIL_WEIGHT_STEPS = (2, 2, 0.7, 0.7), (0.5, 0.5, 2)
TERM_WEIGHT_SMOOTHING = 0.25
TOL_IF_LARGE = 0.05  # a closer fit takes several times as long, and was no more accurate in cross-validation
FEW_ROWS = 1000  # below this, terms seen once are worth keeping from the start
FEW_ROWS_IF_SPARSE = 200_000  # there such a term costs one weight, and is much of what a small class has
CHARACTER_NGRAMS, LONGEST_SHORT_NGRAM = (2, 5), 3
# A user who sets one of these has decided which blocks there are.
FIXES_BLOCKS = {"analyzer", "blocks", "ngram_range", "token_pattern", "stop_words", "stem"}
WORDS, CHARACTERS = ("word",), ("char", "char_wb")  # analyzers


@dataclass(frozen=True)
class Recipe:
    """The search's own choices. Whatever the user set overrides them."""

    user: Config
    blocks: tuple[Values, ...]
    classifier: Values
    C_values: tuple[float, ...]
    tol: float | None = None

    def config(self, C: float = 1) -> Config:
        given = self.user.given
        users_blocks = given.get("blocks") or ()
        blocks = [
            {name: value for name, value in ours.items() if name not in given} | users
            for ours, users in zip_longest(self.blocks, users_blocks, fillvalue=Values())
        ]
        tol = {"tol": self.tol} if self.tol and given.get("classifier") != "nb" else {}
        classifier = {**self.classifier, "C": C, **tol, "calibrate": True} | self.user.section("classifier")
        classifier["C"] = classifier["C"] or C
        if classifier["classifier"] == "nb" and given.get("C") is None:
            del classifier["C"]
        vectorizer = blocks[0] if len(blocks) == 1 and "blocks" not in given else {"blocks": blocks}
        return self.user.updated(**classifier, **vectorizer)

    def path(self) -> list[Config]:
        """A config for each C that is to be tried."""
        if self.user.given.get("C") or self.config().classifier.classifier == "nb":
            return [self.config(self.C_values[0])]
        return [self.config(C) for C in self.C_values]

    def with_ngrams(self, analyzers: tuple[str, ...] = WORDS + CHARACTERS, **settings: object) -> Recipe:
        """With other settings for the blocks that have one of these analyzers."""
        blocks = [
            ours | settings if isinstance(block, NgramSettings) and block.analyzer in analyzers else ours
            for ours, block in zip(self.blocks, self.config().blocks, strict=True)
        ]
        return replace(self, blocks=tuple(blocks))

    def with_classifier(self, classifier: str, **settings: object) -> Recipe:
        """With another classifier at its usual values of C, unless the user has set a different one."""
        if self.user.given.get("classifier", classifier) != classifier:
            return self
        return replace(self, classifier={"classifier": classifier, **settings}, C_values=_usual_C(classifier))

    def with_character_block(self) -> Recipe:
        if len(self.blocks) > 1 or FIXES_BLOCKS & set(self.user.given):
            return self
        like_the_words = {name: self.blocks[0][name] for name in ("tf", "min_df")}
        return replace(
            self, blocks=(*self.blocks, {"analyzer": "char_wb", "ngram_range": CHARACTER_NGRAMS, **like_the_words})
        )

    def with_weight_times(self, factor: float, block_number: int) -> Recipe:
        """A longer row acts like a higher C, so C changes to make up for it."""
        block = self.config().blocks[block_number]
        assert isinstance(block, WeightedSettings)
        blocks = list(self.blocks)
        blocks[block_number] = blocks[block_number] | {"weight": round(block.weight * factor, 4)}
        changed = replace(self, blocks=tuple(blocks))
        return changed.with_C_times(self.squared_length() / changed.squared_length())

    def squared_length(self) -> float:
        """The squared L2 norm of a row of features."""
        return sum(block.weight**2 if isinstance(block, WeightedSettings) else 1 for block in self.config().blocks)

    def with_C_times(self, *factors: float) -> Recipe:
        return replace(self, C_values=tuple(_to_two_digits(self.C_values[0] * factor) for factor in factors))

    def with_plain_classifier(self) -> Recipe:
        """Without term weights or class weights."""
        return replace(self, classifier={"classifier": self.classifier["classifier"]})

    def with_other_min_df(self) -> Recipe:
        uses_2 = any(block.get("min_df") == 2 for block in self.blocks)
        return self.with_ngrams(min_df=1 if uses_2 else 2)


def first_recipe(user: Config, rows: int, is_sparse: bool, is_large: bool) -> Recipe:
    """Words alone, which is quick, so that even a short time budget gives a good model."""
    if is_sparse:
        words = tuple(_starting_block(block, min_df=1 if rows < FEW_ROWS_IF_SPARSE else 2) for block in user.blocks)
        return Recipe(user, words, {"classifier": "logistic", "scorer": "sparse"}, (SPARSE_C / len(words),))
    blocks = tuple(_starting_block(block, min_df=1 if rows < FEW_ROWS else 2) for block in user.blocks)
    classifier = {"classifier": "svm", **_term_weights(user)}
    return Recipe(
        user, blocks, classifier, _usual_C(user.given.get("classifier", "svm")), TOL_IF_LARGE if is_large else None
    )


def _starting_block(block: BlockSettings, min_df: int) -> Values:
    if not isinstance(block, NgramSettings):
        return {}
    weighting = {"tf": "log", "min_df": min_df}
    if block.analyzer in CHARACTERS:
        return {"ngram_range": CHARACTER_NGRAMS, **weighting}
    return {"ngram_range": (1, 2), **({} if block.token_pattern else {"tokens": "all"}), **weighting}


def _usual_C(classifier: str) -> tuple[float, ...]:
    return USUAL_C.get(classifier, (1.0,))


def _term_weights(user: Config) -> Values:
    smoothing = {} if user.given.get("term_weights") == "none" else {"alpha": TERM_WEIGHT_SMOOTHING}
    return {"term_weights": "nb", **smoothing}


def changes(user: Config, metric: str, multi_label: bool) -> Iterator[Callable[[Recipe], Recipe]]:
    """Each is applied to the best recipe so far, which has only its best C."""
    yield lambda best: best.with_ngrams(WORDS, ngram_range=(1, 3))
    yield lambda best: best.with_ngrams(WORDS, ngram_range=(1, 2)).with_character_block().with_C_times(1, 2.5)
    yield lambda best: best.with_ngrams(WORDS, ngram_range=(1, 3))
    yield lambda best: best.with_classifier("logistic", **_term_weights(user))
    yield lambda best: best.with_plain_classifier().with_C_times(0.5)
    yield lambda best: best.with_ngrams(WORDS, tokens="words")
    yield from _balancing(metric)
    yield lambda best: best.with_ngrams(tf="binary")
    yield lambda best: best.with_C_times(0.45, 2)
    yield lambda best: best.with_other_min_df()
    yield lambda best: best.with_ngrams(CHARACTERS, lowercase=False)
    yield lambda best: best.with_ngrams(CHARACTERS, ngram_range=(3, 6))
    yield lambda best: best.with_ngrams(CHARACTERS, ngram_range=(1, 4))
    yield lambda best: best.with_ngrams(WORDS, ngram_range=(1, 1))
    if not multi_label or user.given.get("classifier") == "nb":
        yield lambda best: best.with_classifier("nb", nb_variant="complement", alpha=0.3)
        yield lambda best: best.with_classifier("nb", nb_variant="multinomial", alpha=0.05)


def changes_if_large(metric: str) -> Iterator[Callable[[Recipe], Recipe]]:
    """With many rows, the other `changes` gain less than the sampling error. These go from quickest to slowest."""
    yield lambda best: best.with_plain_classifier().with_C_times(0.5)
    yield from _balancing(metric)
    yield lambda best: best.with_ngrams(WORDS, ngram_range=(1, 3)).with_C_times(1, 2)
    yield Recipe.with_character_block


def _balancing(metric: str) -> Iterator[Callable[[Recipe], Recipe]]:
    if metric.startswith(("macro", "recall", "f1")):
        yield lambda best: replace(best, classifier=best.classifier | {"class_weight": "balanced"})


def weight_changes(first: Recipe) -> Iterator[Callable[[Recipe], Recipe]]:
    """For each block that has a weight and is not an embedding."""
    for number, block in enumerate(first.config().blocks):
        if isinstance(block, WeightedSettings) and not block.is_embedding:
            for factor in DETAIL_WEIGHT_STEPS:
                yield partial(Recipe.with_weight_times, factor=factor, block_number=number)


def with_encoder(best: Recipe, user: Config) -> Recipe:
    """Character n-grams join too. They catch the names and misspellings that an encoder blurs."""
    best = best.with_character_block()
    encoder = {"kind": EncoderSettings.kind} | ({"column": column} if (column := user.blocks[-1].column) else {})
    return replace(best, user=user, blocks=(*best.blocks, encoder))


def first_embedding_recipe(base: Recipe, is_sparse: bool, multi_label: bool) -> Recipe:
    """Naive Bayes, and its term weights, cannot take embeddings.

    With few rows, how many each class has is mostly chance, so the classes start balanced.
    """
    if is_sparse:
        return replace(base, C_values=(SPARSE_C,)).with_C_times(1 / base.squared_length())
    classifier = base.user.given.get("classifier", "logistic")
    balance = {} if multi_label else {"class_weight": "balanced"}
    return _with_embedding_classifier(replace(base, classifier=balance), classifier)


def _with_embedding_classifier(recipe: Recipe, classifier: str) -> Recipe:
    if recipe.user.given.get("classifier", classifier) != classifier:
        return recipe
    changed = replace(recipe, classifier=recipe.classifier | {"classifier": classifier})
    C = EMBEDDING_C.get(classifier, 1.0) / changed.squared_length()
    return replace(changed, C_values=(_to_two_digits(C),))


def embedding_changes(first: Recipe, is_sparse: bool) -> Iterator[Callable[[Recipe], Recipe]]:
    """Like `changes`, for a recipe that has embeddings."""
    for number, block in enumerate(first.config().blocks):
        if block.is_embedding:
            for factor in EMBEDDING_WEIGHT_STEPS:
                yield partial(Recipe.with_weight_times, factor=factor, block_number=number)
    yield lambda best: best.with_C_times(0.3, 3)
    if not is_sparse:
        yield Recipe.with_plain_classifier
        yield partial(_with_embedding_classifier, classifier="svm")


def _to_two_digits(number: float) -> float:
    return float(f"{number:.2g}")


def sparse_changes() -> Iterator[Callable[[Recipe], Recipe]]:
    """Like `changes`, for the sparse scorer."""
    yield _with_characters_for_sparse
    yield lambda best: best.with_ngrams(CHARACTERS, ngram_range=(3, 5))
    yield lambda best: best.with_ngrams(WORDS, idf="none")
    yield lambda best: best.with_ngrams(CHARACTERS, min_df=best.blocks[0].get("min_df", 2))
    yield _with_characters_split
    yield lambda best: best.with_C_times(1.6)
    yield lambda best: best.with_ngrams(WORDS, ngram_range=(1, 1))
    yield from [lambda best: best.with_C_times(0.6)] * 2  # noisy labels may want both steps
    yield lambda best: best.with_ngrams(tf="binary")


def _with_characters_for_sparse(best: Recipe) -> Recipe:
    """A second block doubles a row's squared length, which acts like doubling C."""
    joined = best.with_character_block()
    return best if joined is best else joined.with_ngrams(CHARACTERS, min_df=2).with_C_times(0.5)


def _with_characters_split(best: Recipe) -> Recipe:
    """Short and long character n-grams as two blocks, so that together they count twice as much as the words."""
    if len(best.blocks) != 2 or FIXES_BLOCKS & set(best.user.given):
        return best
    words, characters = best.blocks
    shortest, longest = characters["ngram_range"]
    halves = (
        characters | {"ngram_range": own}
        for own in ((shortest, LONGEST_SHORT_NGRAM), (LONGEST_SHORT_NGRAM + 1, longest))
    )
    return replace(best, blocks=(words, *halves)).with_C_times(2 / 3)


def describe_features(config: Config) -> str:
    blocks = " + ".join(map(_describe_block, config.blocks))
    ngrams = [block for block in config.blocks if isinstance(block, NgramSettings)]
    min_dfs = " and ".join(dict.fromkeys(str(block.min_df) for block in ngrams))
    return f"{blocks}; {ngrams[0].tf} tf, min_df {min_dfs}" if ngrams else blocks


def _describe_block(block: BlockSettings) -> str:
    if not isinstance(block, NgramSettings):
        return f"{block.kind} × {block.weight:.2g}" if isinstance(block, WeightedSettings) else block.kind
    symbols = " with symbols" if block.analyzer == "word" and block.tokens == "all" else ""
    idf = " without idf" if block.idf == "none" else ""
    case = "" if block.lowercase else " cased"
    return f"{block.analyzer} {block.ngram_range[0]}-{block.ngram_range[1]}{symbols}{case}{idf}"


def describe_classifier(config: Config) -> str:
    settings = config.classifier
    strength = f"alpha {settings.alpha:g}" if settings.classifier == "nb" else f"C {settings.fixed_C:g}"
    shown = ("scorer", "nb_variant", "term_weights", "class_weight")
    others = [f"{name} {value}" for name, value in non_default(settings).items() if name in shown]
    return ", ".join([settings.classifier, strength, *others])
