import math

import numpy as np
import pytest

from tfidf_cli.data.numbers import Numbers, only_mark
from tfidf_cli.data.vectors import Vectors
from tfidf_cli.errors import DataError
from tfidf_cli.runtime.arrays.strings import Strings


def parsed(*cells):
    numbers = Numbers.parse(Strings.of(cells), "amount")
    return numbers.values[only_mark(numbers.marks_seen) or "point"].tolist()


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("12", 12),
        ("-12.5", -12.5),
        ("12,50", 12.5),
        ("1,234.50", 1234.5),
        ("1.234,50 €", 1234.5),
        ("1\u202f234,50", 1234.5),
        ("1'234.50", 1234.5),
        ("12,34,567.00", 1234567),
        ("0,125", 0.125),
        ("($12.50)", -12.5),
        ("-£3", -3),
        ("12,50-", -12.5),
        ("−7", -7),
        ("EUR 5,5", 5.5),
        ("12.50 DR", -12.5),
        ("Dr 12.50", -12.5),
        ("12.50 CR", 12.5),
        ("15000 IDR", 15000),
        ("44,71 €-", -44.71),
        (" $ (44.71)", -44.71),
        (" $-   ", 0),
        ("500,- €", 500),
        (".5", 0.5),
        ("1.5e-3", 0.0015),
        (" 15% ", 15),
    ],
)
def test_amounts_as_they_are_written(cell, value):
    assert parsed(cell) == [value]


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "NaN", "null", "-", "#N/A"])
def test_missing_amounts(cell):
    assert math.isnan(parsed(cell, "1")[0])


@pytest.mark.parametrize("cell", ["twelve", "12k", "1,2,3", "2024-03-01", "01.03.2024", "inf", "1e999", "9" * 500])
def test_other_cells_are_refused(cell):
    with pytest.raises(DataError, match="is not a number"):
        parsed(cell)


def test_the_rest_of_the_column_settles_an_unclear_cell():
    assert parsed("1,234", "5,50") == [1.234, 5.5]
    assert parsed("1,234", "5.50") == [1234, 5.5]


@pytest.mark.parametrize("cell", ["[0.5, -2.0]", "[ 0.5 -2. ]", "0.5;-2", "(5e-1, -2)", "{0.5,-2}"])
def test_vectors_as_they_are_written(cell):
    vectors = Vectors.parse(Strings.of([cell, ""]), "embedding")
    np.testing.assert_array_equal(vectors.numbers, [0.5, -2])
    assert vectors.lengths.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("cell", "advice"), [("[1 2 ... 9]", "NumPy left out"), ("[1, nan]", "Correct"), ("a b", "Correct")]
)
def test_broken_vectors_are_refused(cell, advice):
    with pytest.raises(DataError, match=advice):
        Vectors.parse(Strings.of([cell]), "embedding")
