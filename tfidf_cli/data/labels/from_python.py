"""Labels that are given in Python, as `labels=`."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

from tfidf_cli.data.cells import cell_text, plain_value
from tfidf_cli.data.labels import Labels
from tfidf_cli.data.labels.parsing import LabelRule
from tfidf_cli.data.table import Column
from tfidf_cli.data.texts import is_table
from tfidf_cli.errors import DataError
from tfidf_cli.notes import note

NAME = "labels="


def labels_from_python(given: object, separator: str | None) -> Labels:
    """A label for each row, a list of them, or a 0 or 1 for each label."""
    if (
        isinstance(given, str | bytes)
        or is_table(given)
        or not isinstance(given, Iterable)
        or hasattr(given, "toarray")
    ):
        raise DataError(
            f"{NAME} needs a label, or a list of labels, for each text, not {type(given).__name__}. "
            "To name a column, pass the table as `data`, with label_column=."
        )
    values = list(map(plain_value, given))
    column = Column.of_typed(values)
    rule = LabelRule.infer([column.sample()], [NAME], separator, NAME)
    if rule.vector_length:
        note(f"{NAME}: {rule.description}.")
    items = chain.from_iterable(value if isinstance(value, list) else [value] for value in values)
    types = {type(item) for item in items if cell_text(item)}
    is_numeric = rule.vector_length or types <= {int, float}
    return rule.parse([column]).of_type("int" if is_numeric else "bool" if types == {bool} else "str")
