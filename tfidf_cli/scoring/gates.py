"""Limits on the numbers that a command reports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tfidf_cli.errors import SettingError, suggestion

Limits = Sequence[tuple[str, float]]
LOWER_IS_BETTER = ("log_loss", "calibration_error", "standard_error")


def numbers_in(report: Mapping[str, Any]) -> dict[str, float | None]:
    """Each number by its gate name: `accuracy`, `recall:LABEL`, or `section.name`. None where undefined."""
    numbers: dict[str, float | None] = {}
    for name, value in report.items():
        if name == "classes" and isinstance(value, Mapping):
            for label, figures in value.items():
                numbers |= {f"{metric}:{label}": figure for metric, figure in numbers_in(figures).items()}
        elif isinstance(value, Mapping):
            numbers |= {f"{name}.{inner}": figure for inner, figure in numbers_in(value).items()}
        elif value is None or isinstance(value, int | float):
            numbers[name] = value
    return numbers


def look_up(numbers: Mapping[str, float | None], name: str) -> float | None:
    if name not in numbers:
        raise SettingError(f"No number called {name!r} is reported here. {suggestion(name, numbers)}")
    return numbers[name]


def failed_gates(report: Mapping[str, Any], under: Limits, over: Limits) -> list[str]:
    """A sentence for each limit that is not met. A number that is undefined meets none."""
    numbers, failures = numbers_in(report) if under or over else {}, []
    for limits, word, sign in ((under, "under", -1), (over, "over", 1)):
        for name, limit in limits:
            value = look_up(numbers, name)
            if value is None:
                failures.append(f"{name} is undefined on this data.")
            elif sign * (value - limit) > 0:
                failures.append(f"{name} is {value:.6g}, {word} the limit of {limit:g}.")
    return failures
