import numpy as np
import pytest

from sims.errors import InputError

SPELLINGS = {
    "2024-01-31": [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31-Jan-24"),
        *("31 January 2024", "Jan 31st, 2024", "Wed, 31 Jan 2024", "20240131", "45322"),
        *("Wed Jan 31 2024", "31JAN2024"),
    ],
    "2024-01-31T13:30": [
        *("2024-01-31 13:30", "2024-01-31T14:30:00+01:00", "1/31/2024 1:30 PM", "45322.5625"),
        *("2024-01-31T13:30:00.000Z", "1706707800", "1706707800000"),
    ],
    "2024-04-01": [
        "2024-04",
        "04/2024",
        "Apr 2024",
        "2024-Q2",
        "2024-W14",
        "2024 W14",
        "2024M04",
        "Q2 2024",
        "01.04.2024",
    ],
    "2024-02-01T00:00": ["31/01/2024 24:00"],
    "2024-09-03": ["Sept 3, 2024", "3 September 2024"],
    "2020-12-28": ["2020-W53"],
    "2021-01-04": ["2021-W01"],
    "2024-01-01": ["2024", "01/01/2024"],
}


@pytest.mark.parametrize(
    ("cell", "moment"), [(cell, moment) for moment, cells in SPELLINGS.items() for cell in cells]
)
def test_spellings(column, cell, moment):
    table = column(cell, "NA", name="date")
    assert table.kind("date") == "date"
    np.testing.assert_array_equal(table.dates("date"), np.array([moment, "NaT"], "M8[us]"))


def test_day_or_month_first_is_never_guessed(column):
    table = column("01/01/2024", "01/02/2024")
    with pytest.raises(InputError, match="line 3, column 'x': '01/02/2024' may have the day"):
        table.dates("x")
    assert table.dates("x", day_first=True)[1] == np.datetime64("2024-02-01")
    assert table.dates("x", day_first=False)[1] == np.datetime64("2024-01-02")
    assert column("01/02/2024", "13/02/2024").dates("x")[0] == np.datetime64("2024-02-01")


@pytest.mark.parametrize("cell", ["soon", "2023-02-29", "01/14/2024", "2024-01-01 25:00"])
def test_a_bad_date_is_named(column, cell):
    with pytest.raises(InputError, match=f"line 4, column 'x': '{cell}' is not a"):
        column("", "13/01/2024", cell, "14/01/2024").dates("x")


def test_a_column_has_one_format(column):
    with pytest.raises(InputError, match=r"line 4, .*'2024-01-15' is not a date.*--date-format"):
        column("13/01/2024", "14/01/2024", "2024-01-15").dates("x")


@pytest.mark.parametrize("cell", ["2-1", "6-4 6-3", "1.2.3", "today", "3 janv. 2024", "A 2024"])
def test_what_is_no_date(column, cell):
    assert column(cell, cell).kind("x") == "text"
