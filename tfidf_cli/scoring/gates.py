"""Limits on the numbers that a command reports. A number is named by its place in the command's JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tfidf_cli.errors import SettingError
from tfidf_cli.json_form import JsonObject, to_json
from tfidf_cli.phrases import suggest

Limits = Sequence[tuple[str, float]]
Numbers = dict[str, float | None]  # None where a number is undefined
LOWER_IS_BETTER = ("log_loss", "calibration_error", "standard_error")


def numbers_in(result: object) -> Numbers:
    """Each number in a result, by a name such as `accuracy`, `recall:LABEL` or `outer.inner`."""
    return _numbers_in_json(to_json(result))


def _numbers_in_json(report: JsonObject) -> Numbers:
    numbers: Numbers = {}
    for name, value in report.items():
        if name == "classes" and isinstance(value, dict):
            for label, figures in value.items():
                numbers |= {f"{metric}:{label}": figure for metric, figure in _numbers_in_json(figures).items()}
        elif isinstance(value, dict):
            numbers |= {f"{name}.{inner}": figure for inner, figure in _numbers_in_json(value).items()}
        elif value is None or isinstance(value, int | float):
            numbers[name] = value
    return numbers


def look_up(numbers: Mapping[str, float | None], name: str) -> float | None:
    if name not in numbers:
        raise SettingError(f"No number called {name!r} is reported here. {suggest(name, numbers)}")
    return numbers[name]


def failed_gates(result: object, fail_under: Limits, fail_over: Limits) -> list[str]:
    """A sentence for each limit that is not met. A number that is undefined meets none."""
    if not fail_under and not fail_over:
        return []
    numbers, failures = numbers_in(result), []
    for side, limits in (("under", fail_under), ("over", fail_over)):
        for name, limit in limits:
            value = look_up(numbers, name)
            if value is None:
                failures.append(f"{name} is undefined on this data.")
            elif value < limit if side == "under" else value > limit:
                failures.append(f"{name} is {value:.6g}, {side} the limit of {limit:g}.")
    return failures
