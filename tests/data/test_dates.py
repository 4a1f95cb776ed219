from datetime import datetime, timedelta

import numpy as np
import pytest

from tfidf_cli.data.dates import choose_reading, parse_times, rows_deciding_order
from tfidf_cli.errors import DataError
from tfidf_cli.runtime.arrays.strings import Strings

MOMENTS = [datetime(2023, 11, 28, 9, 30) + timedelta(days=3 * step, hours=step) for step in range(30)]


def days(cells):
    times = parse_times(Strings.of(cells), "t.csv")
    return times[:, choose_reading([rows_deciding_order(part) for part in np.array_split(times, 2)])]


@pytest.mark.parametrize(
    "style",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%m-%Y", "%d-%b-%y"),
        *("%b %d, %Y", "%d %B %Y", "%A, %B %d, %Y", " %Y-%m-%d "),
    ],
)
def test_dates_become_the_serial_numbers_of_a_spreadsheet(style):
    serials = [(moment - datetime(1899, 12, 30)).days for moment in MOMENTS]
    assert days([moment.strftime(style) for moment in MOMENTS]).tolist() == serials
    assert days(map(str, serials)).tolist() == serials


@pytest.mark.parametrize(
    "style", ["%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d/%m/%Y, %H:%M:%S", "%a, %d %b %Y %H:%M:%S +0000"]
)
def test_the_time_of_day_counts(style):
    assert np.diff(days([moment.strftime(style) for moment in MOMENTS])) == pytest.approx(3 + 1 / 24)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2024", "05/04/2024"], "could have the day first or the month first"),
        (["13/04/2024", "04/14/2024"], "and others the month"),
        (["03.04.2024", "03.25.2024"], "and others the month"),
        (["2024-04-01", "soon"], "'soon' is not a date"),
        (["2024-04-01", "31/02/2024"], "is not a date"),
        (["2024-04-01", ""], "a row has no time"),
    ],
)
def test_unclear_dates_are_refused(cells, message):
    with pytest.raises(DataError, match=message):
        days(cells)


def test_a_month_and_year_is_not_a_decimal_number():
    assert np.diff(days(["12.2023", "01.2024"])).tolist() == [31]
