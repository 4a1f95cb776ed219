"""The names that people usually give to columns."""

from __future__ import annotations

import re
from collections.abc import Sequence

TEXT_NAMES = (
    *("text", "texts", "sentence", "content", "body", "message", "review", "document", "tweet", "comment"),
    *("question", "query", "utterance", "description", "abstract", "article", "sms", "phrase"),
    *("commenttext", "reviewtext", "tweettext", "fulltext", "messagetext"),
)
TITLE_NAMES = ("title", "subject", "headline")
LABEL_NAMES = (
    *("label", "labels", "category", "categories", "class", "classindex", "target", "intent", "sentiment"),
    *("topic", "tag", "tags", "cats"),
)
# Annotation tools and data sets add these. Their values recur, but they are not labels.
BOOKKEEPING_NAMES = (
    *("annotator", "annotatorid", "annotationid", "completedby", "createdat", "updatedat", "leadtime", "agreement"),
    *("split", "fold", "inputhash", "taskhash", "sessionid", "viewid", "timestamp"),
    *("guess", "guessprobability", "secondguess"),  # from `tfidf select`
)
PRODIGY_ANSWERS = ("accept", "reject", "ignore")  # the values of its column `answer`
USUAL_NAMES = frozenset((*TEXT_NAMES, *TITLE_NAMES, *LABEL_NAMES, "id"))

MAX_NAME_CHARACTERS, MAX_NAME_WORDS = 60, 4  # a longer cell is prose
NOT_WORTH_SIMPLIFYING = 200  # characters
is_number = re.compile(r"[-+]?\d+([.,]\d+)*").fullmatch
is_date = re.compile(
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d\d?[- ]\w{3,9}[- ]\d{2,4})(,?[ T]\d\d?:[\d:.+ APMZUTC-]+)?"
).fullmatch


def simplified(name: str) -> str:
    """`Review Text`, ` review_text ` and `reviewText` are one name."""
    return re.sub(r"[\s_-]+", "", name).casefold() if len(name) < NOT_WORTH_SIMPLIFYING else name


def is_prose(cell: str) -> bool:
    return len(cell) > MAX_NAME_CHARACTERS or len(cell.split()) > MAX_NAME_WORDS


def count_usual_names(row: Sequence[str]) -> int:
    """How many cells are usual column names. A row that holds prose has none, as it is not a header."""
    return 0 if any(map(is_prose, row)) else sum(simplified(cell) in USUAL_NAMES for cell in row)
