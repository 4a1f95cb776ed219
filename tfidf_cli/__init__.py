"""Fast TF-IDF text classification. The functions are those of `tfidf_cli.api`, imported on first use."""

from typing import TYPE_CHECKING, Any

from tfidf_cli.errors import TfidfError

if TYPE_CHECKING:
    from tfidf_cli.api import evaluate, fit_vectorizer, load, predict, train, transform, tune

__version__ = "0.1.0"
__all__ = ["TfidfError", "evaluate", "fit_vectorizer", "load", "predict", "train", "transform", "tune"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tfidf_cli import api

    return getattr(api, name)
