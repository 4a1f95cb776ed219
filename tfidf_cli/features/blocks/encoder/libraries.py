"""Importing the libraries of the extra, which nothing else needs."""

from importlib import import_module
from typing import Any

from tfidf_cli.errors import SettingError


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise SettingError(
            f"An encoder needs {name}. Install tfidf with its extra `encoder`: in a checkout, "
            "pip install '.[encoder]'. Use Python 3.14 if ONNX Runtime has no build for yours."
        ) from None
