"""The settings for reading data, for the classifier, and for what `run` expects. Those of blocks are in `blocks`."""

from __future__ import annotations

from dataclasses import dataclass

from tfidf_cli.settings import values
from tfidf_cli.settings.declaration import one_of, setting, switch

INPUT_FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "arrow", "xlsx", "fasttext", "label-first", "lines")
OUTPUT_FORMATS = ("csv", "tsv", "jsonl", "xlsx", "parquet")
CLASSIFIERS = ("logistic", "svm", "nb")
MANY_CLASSES, MAX_CLASSES = 800, 200_000  # from the first, sparse weights pay; a class must fit 20 bits
# Of the duality gap, relative to the objective. The first agrees with scikit-learn; the second is as accurate.
TOLERANCE, TOLERANCE_IF_C_CHOSEN = 1e-4, 0.01
MAX_SELECTED = 10_000  # rows that `select` picks at a time
SHORTLIST_SIZE = 32  # classes that the sparse scorer ranks for each row; saved models rely on it


@dataclass(frozen=True)
class DataSettings:
    train: tuple[str, ...] = setting((), values.texts, "DATA", "Training data.", is_path=True, repeats=True)
    test: tuple[str, ...] = setting((), values.texts, "DATA", "Test data.", is_path=True, repeats=True)
    validation: tuple[str, ...] = setting(
        (), values.texts, "DATA", "Choose settings and cut-offs on this, not on folds.", is_path=True, repeats=True
    )
    corrections: tuple[str, ...] = setting(
        (), values.texts, "FILE", "Replace labels with those in this sheet, by id or text.", is_path=True, repeats=True
    )
    holdout: float | None = setting(None, values.share, "SHARE", "With no test data, test on this share of the rows.")
    cv: int | None = setting(None, values.integer(2, 100), "K", "With no test data, cross-validate in K folds.")
    text_column: tuple[str, ...] = setting(
        (), values.texts, "COLUMN", "Name or 1-based position of the text. Repeat to join columns.", repeats=True
    )
    label_column: tuple[str, ...] = setting(
        (), values.texts, "COLUMN", "Name or position of the label. Repeat for a column for each label.", repeats=True
    )
    id_column: str | None = setting(None, values.text, "COLUMN", "Name or position of an id to copy to the output.")
    weight_column: str | None = setting(None, values.text, "COLUMN", "Name or position of a training weight.")
    group_column: str | None = setting(
        None, values.text, "COLUMN", "Keep rows with one value here, such as a customer, in one fold."
    )
    time_column: str | None = setting(None, values.text, "COLUMN", "Hold out the latest rows by these dates.")
    label_separator: str | None = setting(None, values.text, "TEXT", "Split each label cell into several labels.")
    exact_labels: bool | None = switch(None, "Keep labels apart that differ only in spelling, as Spam and spam do.")
    label_from_name: bool | None = switch(None, "Label each row with the name of its file.")
    input_format: str | None = one_of(None, INPUT_FORMATS, f"Override the guess: {', '.join(INPUT_FORMATS)}.", "FORMAT")
    delimiter: str | None = setting(None, values.delimiter, "CHAR", "Override the guessed delimiter ('tab' for a tab).")
    quoting: str | None = one_of(None, ("csv", "none"), 'Whether " encloses cells or is ordinary text.')
    header: bool | None = switch(None, "Override the guess of whether row 1 names the columns.")
    encoding: str = setting("utf-8", values.encoding, "NAME", "Encoding of text files.")
    sheet: str | None = setting(None, values.text, "NAME", "Sheet of a workbook.")
    split: str | None = setting(None, values.text, "NAME", "The split to read, such as train, where there are several.")
    exclude: tuple[str, ...] = setting(
        (), values.texts, "GLOB", "Leave out matching files and subfolders of a folder or archive.", repeats=True
    )


@dataclass(frozen=True)
class ClassifierSettings:
    classifier: str = one_of("logistic", CLASSIFIERS, "Logistic regression, linear SVM or naive Bayes.")
    C: float | None = setting(
        None,
        values.positive,
        "NUMBER",
        "Inverse strength of regularisation. Default: chosen on held-out rows.",
        flag="-C",
    )
    tol: float | None = setting(
        None,
        values.positive,
        "SHARE",
        f"Stop this near the objective's minimum. Default: {TOLERANCE:g} with -C, or else {TOLERANCE_IF_C_CHOSEN:g}.",
    )
    scorer: str | None = one_of(
        None,
        ("dense", "sparse"),
        f"Kind of weights. Default: sparse from {MANY_CLASSES} classes, for logistic without -C.",
    )
    nb_variant: str = one_of("multinomial", ("multinomial", "complement"), "Kind of naive Bayes.")
    alpha: float = setting(1.0, values.positive, "NUMBER", "Smoothing of naive Bayes and its term weights.")
    term_weights: str = one_of("none", ("none", "nb"), "Scale terms by their naive Bayes log-count ratios.")
    class_weight: str | dict[str, float] | None = setting(
        None, values.class_weight, "balanced|LABEL=W", "Weigh classes in training.", repeats=True
    )
    calibrate: bool | None = switch(
        None, "Fit probabilities to held-out rows. Default: on, but off for dense logistic with -C."
    )
    target_accuracy: float | None = setting(
        None, values.share, "SHARE", "Abstain below the confidence that makes answers this accurate."
    )
    abstain_label: str | None = setting(None, values.text, "LABEL", "The answer when abstaining. Default: ABSTAIN.")
    target_precision: dict[str, float] | None = setting(
        None,
        values.named_values(values.share),
        "LABEL=SHARE",
        "Store the threshold that gives a label this precision.",
        repeats=True,
    )
    target_recall: dict[str, float] | None = setting(
        None,
        values.named_values(values.share),
        "LABEL=SHARE",
        "Store the threshold that gives a label this recall.",
        repeats=True,
    )
    threshold: dict[str, float] | None = setting(
        None,
        values.named_values(values.share),
        "LABEL=P",
        "Answer this label exactly when its probability reaches P.",
        repeats=True,
    )
    max_size: int | None = setting(None, values.byte_size, "SIZE", "Drop terms until the model file fits, as in 1MB.")
    seed: int = setting(0, values.integer(0, 2**32 - 1), "N", "Seed of row order and folds.")

    @property
    def fixed_C(self) -> float:
        """C where it is not to be chosen: as given, or else scikit-learn's default."""
        return 1.0 if self.C is None else self.C

    @property
    def fixed_tol(self) -> float:
        return self.tol or TOLERANCE

    @property
    def is_sparse(self) -> bool:
        return self.scorer == "sparse"

    @property
    def has_target(self) -> bool:
        """Whether a cut-off or threshold has to be found on held-out rows."""
        return self.target_accuracy is not None or bool(self.target_precision or self.target_recall)


@dataclass(frozen=True)
class Expectations:
    train_rows: int | None = setting(None, values.integer(0), "N", "Training rows, exactly.")
    test_rows: int | None = setting(None, values.integer(0), "N", "Test rows, exactly.")
    vocabulary: int | None = setting(None, values.integer(0), "N", "Terms, exactly.")
    train_accuracy: float | None = setting(None, values.share, "SHARE", "Accuracy on the training rows.")
    test_accuracy: float | None = setting(None, values.share, "SHARE", "Accuracy on the test rows.")
    tolerance: float = setting(0.003, values.share, "SHARE", "How far either accuracy may be from its figure.")
