"""Fast TF-IDF text classification.

    model = tfidf_cli.train("train.csv")
    model.predict(["Oil prices climb"])

`tfidf_cli.api` says what the functions share. It is imported on first use, so that the command line starts quickly.
"""

from typing import TYPE_CHECKING

from tfidf_cli.errors import TfidfError

__version__ = "0.2.0"
__all__ = [
    "Features",
    "Model",
    "TfidfError",
    "Vectorizer",
    "evaluate",
    "fit_vectorizer",
    "load",
    "predict",
    "train",
    "transform",
    "tune",
]

if TYPE_CHECKING:
    from tfidf_cli.api import evaluate, fit_vectorizer, load, predict, train, transform, tune
    from tfidf_cli.features.features_file import Features
    from tfidf_cli.features.vectorizer import Vectorizer
    from tfidf_cli.models.model import Model
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from tfidf_cli import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
