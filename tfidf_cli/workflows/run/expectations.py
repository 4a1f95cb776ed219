"""Checking the figures of a run against a config's `expect` section."""

from __future__ import annotations

from tfidf_cli.frozen import frozen
from tfidf_cli.settings.declaration import as_dict
from tfidf_cli.settings.schema import Expectations

ROUNDING_ERROR = 1e-12


@frozen
class Figures:
    vocabulary: int
    train_rows: int
    test_rows: int
    train_accuracy: float
    test_accuracy: float


def expected_figures(expect: Expectations) -> dict[str, float]:
    return {name: value for name, value in as_dict(expect).items() if value is not None and name != "tolerance"}


def unmet_expectations(figures: Figures, expect: Expectations) -> list[str]:
    """A sentence for each. On other rows no accuracy counts, however close it is."""
    measured, expected = vars(figures), expected_figures(expect)
    other_rows = [
        f"{name} is {measured[name]:,}, not {expected[name]:,}"
        for name in ("train_rows", "test_rows")
        if name in expected and measured[name] != expected[name]
    ]
    if other_rows:
        return [f"the rows differ from those that the figures were expected on ({', '.join(other_rows)})."]
    unmet = []
    if expected.get("vocabulary", figures.vocabulary) != figures.vocabulary:
        unmet.append(f"vocabulary is {figures.vocabulary:,}, not {expected['vocabulary']:,}.")
    for name in ("train_accuracy", "test_accuracy"):
        if name in expected and abs(measured[name] - expected[name]) > expect.tolerance + ROUNDING_ERROR:
            unmet.append(f"{name} is {measured[name]:.6g}, not {expected[name]:g} ± {expect.tolerance:g}.")
    return unmet
