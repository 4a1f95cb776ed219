"""Every setting, declared once. Each is a flag, a YAML key and a keyword of the Python functions."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tfidf_cli.errors import SettingError
from tfidf_cli.settings import values

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "arrow", "xlsx", "fasttext", "lines")


def setting(default: Any, parse: values.Parser, metavar: str, help: str, **traits: Any) -> Any:
    """Traits: `repeat` (the flag can be repeated), `path` (relative to its YAML file), `flag` (another name)."""
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help, **traits})


def one_of(default: str | None, names: tuple[str, ...], help: str, **traits: Any) -> Any:
    return setting(default, values.choice(*names), "|".join(names), help, **traits)


@dataclass(frozen=True)
class DataSettings:
    train: tuple[str, ...] = setting((), values.texts, "DATA", "Training data.", path=True, repeat=True)
    test: tuple[str, ...] = setting((), values.texts, "DATA", "Test data.", path=True, repeat=True)
    holdout: float | None = setting(None, values.share, "SHARE", "With no test data, test on this share of the rows.")
    cv: int | None = setting(None, values.whole(2, 100), "K", "With no test data, cross-validate in K folds.")
    text_column: tuple[str, ...] = setting(
        (), values.texts, "COLUMN", "Name or 1-based position of the text. Repeat to join columns.", repeat=True
    )
    label_column: str | None = setting(None, values.text, "COLUMN", "Name or position of the label.")
    id_column: str | None = setting(None, values.text, "COLUMN", "Name or position of an id to carry along.")
    weight_column: str | None = setting(None, values.text, "COLUMN", "Name or position of a training weight.")
    label_separator: str | None = setting(None, values.text, "TEXT", "Split each label cell into several labels.")
    input_format: str | None = setting(
        None, values.choice(*FORMATS), "FORMAT", f"Override the guess: {', '.join(FORMATS)}."
    )
    delimiter: str | None = setting(None, values.delimiter, "CHAR", "Override the guessed delimiter ('tab' for a tab).")
    quoting: str | None = one_of(None, ("csv", "none"), 'Whether " encloses cells or is ordinary text.')
    header: bool | None = setting(None, values.boolean, "", "Override the guess of whether row 1 names the columns.")
    encoding: str = setting("utf-8", values.encoding, "NAME", "Encoding of text files.")
    sheet: str | None = setting(None, values.text, "NAME", "Sheet of a workbook.")


@dataclass(frozen=True)
class VectorizerSettings:
    """One block of features. A vectorizer has one block unless `blocks` lists several."""

    analyzer: str = one_of("word", ("word", "char", "char_wb"), "N-grams of words, characters, or characters in words.")
    ngram_range: tuple[int, int] = setting((1, 1), values.ngram_range, "MIN MAX", "Shortest and longest n-gram.")
    tokens: str = one_of("words", ("words", "all"), "'all' also keeps single characters, punctuation and emoji.")
    token_pattern: str | None = setting(None, values.token_pattern, "REGEX", "Find tokens with this pattern instead.")
    lowercase: bool = setting(True, values.boolean, "", "Lower-case the text.")
    strip_accents: str | None = one_of(None, ("unicode", "ascii"), "Remove accents.", bare="unicode")
    stop_words: tuple[str, ...] = setting((), values.stop_words, "english|FILE", "Words to leave out.", path=True)
    stem: str | None = setting(None, values.language, "LANGUAGE", "Reduce words to their Snowball stems.")
    min_df: float = setting(1, values.count_or_share, "N", "Drop terms in fewer documents: a count, or a share.")
    max_df: float = setting(1.0, values.count_or_share, "N", "Drop terms in more documents: a count, or a share.")
    max_features: int | None = setting(None, values.whole(1), "N", "Keep only the most frequent terms.")
    tf: str = one_of("count", ("count", "relative", "log", "binary"), "Term frequency.")
    idf: str = one_of("smooth", ("smooth", "unsmoothed", "plain", "none"), "Inverse document frequency.")
    norm: str = one_of("l2", ("l2", "l1", "none"), "Row normalisation.")
    column: str | None = setting(None, values.text, "COLUMN", "Read this column, not the joined text.", in_block=True)


@dataclass(frozen=True)
class ClassifierSettings:
    classifier: str = one_of("logistic", ("logistic", "svm", "nb"), "Logistic regression, linear SVM or naive Bayes.")
    C: float = setting(1.0, values.positive, "NUMBER", "Inverse strength of regularisation.", flag="-C")
    nb_variant: str = one_of("multinomial", ("multinomial", "complement"), "Kind of naive Bayes.")
    alpha: float = setting(1.0, values.positive, "NUMBER", "Smoothing of naive Bayes and its term weights.")
    term_weights: str = one_of("none", ("none", "nb"), "Scale terms by their naive Bayes log-count ratios.")
    class_weight: str | dict[str, float] | None = setting(
        None, values.class_weight, "balanced|LABEL=W", "Weigh classes in training.", repeat=True
    )
    calibrate: bool | None = setting(
        None, values.boolean, "", "Fit probabilities to held-out folds. Default: for svm, nb and multi-label."
    )
    target_accuracy: float | None = setting(
        None, values.share, "SHARE", "Abstain below the confidence that makes answers this accurate."
    )
    abstain_label: str | None = setting(None, values.text, "LABEL", "What an abstention says. Default: ABSTAIN.")
    target_precision: dict[str, float] | None = setting(
        None, values.label_share, "LABEL=SHARE", "Store the threshold that gives a label this precision.", repeat=True
    )
    target_recall: dict[str, float] | None = setting(
        None, values.label_share, "LABEL=SHARE", "Store the threshold that gives a label this recall.", repeat=True
    )
    threshold: dict[str, float] | None = setting(
        None, values.label_share, "LABEL=P", "Answer this label exactly when its probability reaches P.", repeat=True
    )
    max_size: int | None = setting(None, values.byte_size, "SIZE", "Drop terms until the model file fits, as in 1MB.")
    seed: int = setting(0, values.whole(0, 2**32 - 1), "N", "Seed of row order and folds.")

    def __post_init__(self) -> None:
        if sum(map(bool, (self.target_precision, self.target_recall, self.threshold))) > 1:
            raise SettingError("Give only one of --target-precision, --target-recall and --threshold.")


@dataclass(frozen=True)
class Expectations:
    train_rows: int | None = setting(None, values.whole(0), "N", "Training rows, exactly.")
    test_rows: int | None = setting(None, values.whole(0), "N", "Test rows, exactly.")
    vocabulary: int | None = setting(None, values.whole(0), "N", "Terms, exactly.")
    train_accuracy: float | None = setting(None, values.share, "SHARE", "Accuracy on the training rows.")
    test_accuracy: float | None = setting(None, values.share, "SHARE", "Accuracy on the test rows.")
    tolerance: float = setting(0.003, values.share, "SHARE", "How far either accuracy may be from its figure.")


SECTIONS: dict[str, Any] = {
    "data": DataSettings,
    "vectorizer": VectorizerSettings,
    "classifier": ClassifierSettings,
    "expect": Expectations,
}
