"""What `tune` tries: a starting recipe, and changes to the best so far, in order of their usual worth."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tfidf_cli.settings.config import Config, changed
from tfidf_cli.settings.schema import VectorizerSettings

Settings = Mapping[str, Any]
WORD_SETTINGS = {"ngram_range", "token_pattern", "stop_words", "stem"}  # whoever sets these means words
USUAL_C = {"svm": (0.15, 0.5, 1.5), "logistic": (8.0, 30.0), "nb": (1.0,)}
FEW_ROWS = 1000  # below this, terms seen once are worth keeping from the start
CHARACTERS: Settings = {"analyzer": "char_wb", "ngram_range": (2, 5)}
SUMMARISED = ("term_weights", "class_weight", "nb_variant")


@dataclass(frozen=True)
class Recipe:
    """The search's own choices. Whatever the user set overrides them."""

    user: Config
    blocks: tuple[Settings, ...]
    classifier: Settings
    C_values: tuple[float, ...]

    def config(self, C: float) -> Config:
        given = self.user.given
        theirs = given.get("blocks") or [{}] * len(self.blocks)
        blocks = [
            {name: value for name, value in ours.items() if name not in given} | own
            for ours, own in zip(self.blocks, theirs, strict=True)
        ]
        classifier = {**self.classifier, "C": C, "calibrate": True} | self.user.section("classifier")
        if classifier["classifier"] == "nb" and "C" not in given:
            del classifier["C"]
        flat = len(blocks) == 1 and "blocks" not in given
        return self.user.updated(**classifier, **(blocks[0] if flat else {"blocks": blocks}))

    def configs(self) -> list[Config]:
        is_fixed = "C" in self.user.given or self.config(1).classifier.classifier == "nb"
        return [self.config(C) for C in self.C_values[: 1 if is_fixed else None]]

    def changing(self, kind: str, **settings: Any) -> Recipe:
        """With other settings for its "word" blocks, its "char" blocks, or "" for all."""
        pairs = zip(self.blocks, self.config(1).blocks, strict=True)
        return replace(
            self,
            blocks=tuple({**ours, **settings} if block.analyzer.startswith(kind) else ours for ours, block in pairs),
        )

    def using(self, **classifier: Any) -> Recipe:
        recipe = replace(self, classifier=classifier)
        used = recipe.config(1).classifier.classifier
        return (
            replace(recipe, C_values=USUAL_C[used]) if used == classifier["classifier"] or not self.C_values else self
        )

    def with_characters(self) -> Recipe:
        if len(self.blocks) > 1 or (WORD_SETTINGS | {"analyzer", "blocks"}) & set(self.user.given):
            return self
        common = {name: self.blocks[0][name] for name in ("tf", "min_df")}
        return replace(self, blocks=(*self.blocks, {**CHARACTERS, **common}))

    def around(self, *factors: float) -> Recipe:
        return replace(self, C_values=tuple(float(f"{self.C_values[0] * factor:.2g}") for factor in factors))


def first_recipe(user: Config, rows: int) -> Recipe:
    """Words alone, which is quick, so that even a short time budget gives a good model."""
    common = {"tf": "log", "min_df": 1 if rows < FEW_ROWS else 2}
    blocks = []
    for block in user.blocks:
        words = {"ngram_range": (1, 2)} | ({} if block.token_pattern else {"tokens": "all"})
        blocks.append((words if block.analyzer == "word" else {"ngram_range": CHARACTERS["ngram_range"]}) | common)
    return Recipe(user, tuple(blocks), {}, ()).using(**_weighted("svm", user))


def _weighted(classifier: str, user: Config) -> Settings:
    smoothing = {} if user.given.get("term_weights") == "none" else {"alpha": 0.25}
    return {"classifier": classifier, "term_weights": "nb", **smoothing}


def changes(user: Config, metric: str, multi_label: bool) -> Iterator[Callable[[Recipe], Recipe]]:
    """Each is applied to the best recipe so far, which has only its best C."""

    def unweighted(best: Recipe) -> Recipe:
        return replace(best, classifier={"classifier": best.classifier["classifier"]}).around(0.5)

    yield lambda best: best.changing("word", ngram_range=(1, 3))
    yield lambda best: best.changing("word", ngram_range=(1, 2)).with_characters().around(1, 2.5)
    yield lambda best: best.changing("word", ngram_range=(1, 3))
    yield lambda best: best.using(**_weighted("logistic", user))
    yield unweighted
    yield lambda best: best.changing("word", tokens="words")
    if metric.startswith(("macro", "recall", "f1")):
        yield lambda best: replace(best, classifier={**best.classifier, "class_weight": "balanced"})
    yield lambda best: best.changing("", tf="binary")
    yield lambda best: best.around(0.45, 2)
    yield lambda best: best.changing("", min_df=3 - best.blocks[0]["min_df"])
    yield lambda best: best.changing("char", lowercase=False)
    yield lambda best: best.changing("char", ngram_range=(3, 6))
    yield lambda best: best.changing("char", ngram_range=(1, 4))
    yield lambda best: best.changing("word", ngram_range=(1, 1))
    if user.given.get("classifier", "svm" if multi_label else "nb") == "nb":
        yield lambda best: best.using(classifier="nb", nb_variant="complement", alpha=0.3)
        yield lambda best: best.using(classifier="nb", nb_variant="multinomial", alpha=0.05)


def summary(config: Config) -> dict[str, str]:
    """A trial in a few words."""
    classifier, first = config.classifier, config.blocks[0]
    strength = f"alpha {classifier.alpha:g}" if classifier.classifier == "nb" else f"C {classifier.C:g}"
    extras = [f"{name} {value}" for name, value in changed(classifier).items() if name in SUMMARISED]
    return {
        "features": f"{' + '.join(map(_block_summary, config.blocks))}; {first.tf} tf, min_df {first.min_df}",
        "model": ", ".join([classifier.classifier, strength, *extras]),
    }


def _block_summary(block: VectorizerSettings) -> str:
    symbols = " with symbols" if block.analyzer == "word" and block.tokens == "all" else ""
    case = "" if block.lowercase else " cased"
    return f"{block.analyzer} {block.ngram_range[0]}-{block.ngram_range[1]}{symbols}{case}"
