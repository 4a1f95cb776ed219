"""Lists and objects that are written out in one cell, by Python, NumPy, R, Spark, PostgreSQL or as JSON."""

from __future__ import annotations

import ast
import json
import re

from tfidf_cli.json_form import JsonObject

YES, NO = ("1", "1.0", "true", "t", "yes", "y", "x"), ("0", "0.0", "false", "f", "no", "n", "")
INDICATORS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)  # by a cell in lower case
TAXONOMY = '{"taxonomy":'  # Label Studio puts such an object in a list of its own
GAPS = ("null", "None", "nan")

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_ITEM = re.compile(rf"\s*(?:(?:np\.\w+\()?({_QUOTED})\)?|([^,]+))")
_IS_OBJECT = re.compile(rf"\{{\s*{_QUOTED}\s*:")
_IS_ROW_OF_NUMBERS = re.compile(r"(?:[-\d.e]+|True|False)(?:\s+(?:[-\d.e]+|True|False))+")

is_surely_literal = re.compile(r"""\[\s*\]|\{\}|(c?\(|\[|\{)\s*(["'\[{]|np\.).*[)\]}]""", re.DOTALL).fullmatch
# These could be names too, as `[deleted]` is. They are lists if most of the column looks so.
may_be_literal = re.compile(r"\[.*\]|\{.*\}|c?\([^()]*,[^()]*\)|[01]([ ,] ?[01]){2,}", re.DOTALL).fullmatch
is_nested = re.compile(r"""\[["'\[{]|\[[-\d.]+[,\]]|\{["']""").match


def items_in(literal: str) -> list[str]:
    """The labels in a list, or those that an object marks. Raises ValueError if it holds anything else."""
    if literal.startswith(f"[{TAXONOMY}"):
        literal = literal[1:-1]
    if _IS_OBJECT.match(literal):
        return _labels_in_object(literal)
    inside = (literal if literal[0].isdigit() else literal.removeprefix("c")[1:-1]).strip()
    if _IS_ROW_OF_NUMBERS.fullmatch(inside):
        return [number.removesuffix(".") for number in inside.split()]  # NumPy writes 1.0 as "1."
    return [_unquoted(quoted) if quoted else _bare_item(bare.strip()) for quoted, bare in _ITEM.findall(inside)]


def _bare_item(item: str) -> str:
    if item.startswith(("[", "{", "(")):
        raise ValueError(item)
    return "" if item in GAPS else re.sub(r"^np\.\w+\((.*)\)$", r"\1", item)


def _unquoted(quoted: str) -> str:
    return str(_evaluate(quoted)) if "\\" in quoted else quoted[1:-1]


def _labels_in_object(literal: str) -> list[str]:
    """Label Studio writes {"choices": [...]}, and spaCy {"a": 1.0, "b": 0.0}."""
    content = _evaluate(literal)
    if not isinstance(content, dict):
        raise ValueError(literal)
    if isinstance(content.get("choices", content.get("taxonomy")), list):
        return label_studio_choices(content)
    if not is_object_of_indicators(content):
        raise ValueError(literal)
    return [str(name) for name, mark in content.items() if str(mark).lower() in YES]


def label_studio_choices(value: JsonObject) -> list[str]:
    """The labels in the answer to one question. Other kinds of answer, such as spans, give none."""
    if "taxonomy" in value:
        return ["/".join(map(str, path)) for path in value["taxonomy"]]
    return [str(value["rating"])] if "rating" in value else list(map(str, value.get("choices", ())))


def is_object_of_indicators(content: dict[str, object]) -> bool:
    return all(mark is None or str(mark).lower() in INDICATORS for mark in content.values())


def _evaluate(literal: str) -> object:
    try:
        return json.loads(literal)
    except ValueError, RecursionError:
        pass
    try:
        return ast.literal_eval(literal)
    except SyntaxError, TypeError, RecursionError, MemoryError:
        raise ValueError(literal) from None
