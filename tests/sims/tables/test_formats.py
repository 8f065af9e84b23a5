import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sims.errors import InputError
from sims.tables import read_table


def test_a_workbook_with_a_cover_note_a_title_and_a_margin(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Exported by Ann"
    sheet = book.create_sheet()
    for row in (
        ["Sales"],
        [],
        ["date", "code", "y"],
        [datetime.date(2024, 2, 1), "007", 1.234],
        [datetime.datetime(2024, 2, 2, 6, 30), 12, None],
    ):
        sheet.append([None, *row])
    book.save(tmp_path / "sales.xlsx")
    table = read_table(tmp_path / "sales.xlsx")
    assert table.columns == ["date", "code", "y"]
    assert list(table.text("code")) == ["007", "12"]
    np.testing.assert_array_equal(table.numbers("y"), [1.234, np.nan])
    assert table.dates("date")[1] == np.datetime64("2024-02-02T06:30")
    assert table.place(0) == "sales.xlsx, row 4"


def test_a_workbook_with_a_stray_far_cell_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD40000"] = 1
    book.save(tmp_path / "sales.xlsx")
    with pytest.raises(InputError, match="over the limit"):
        read_table(tmp_path / "sales.xlsx")


def test_parquet_keeps_values_exactly(tmp_path):
    frame = pd.DataFrame(
        {
            "date": pd.to_datetime(["2024-02-01", None]),
            "moment": pd.to_datetime(["2024-02-01T10:00+02:00", "2024-02-01T11:00+02:00"]),
            "y": [0.1 + 0.2, np.nan],
            "shop": pd.Categorical(["007", None]),
            "tags": [[1], [2, 3]],
        },
        index=["p", "q"],
    )
    frame.to_parquet(tmp_path / "sales.parquet")
    table = read_table(tmp_path / "sales.parquet")
    kinds = [table.kind(column) for column in table.columns]
    assert kinds == ["date", "date", "number", "identifier", "text", "identifier"]
    assert list(table.text("date")) == ["2024-02-01", ""]
    assert table.dates("moment")[0] == np.datetime64("2024-02-01T08:00")
    np.testing.assert_array_equal(table.numbers("y"), frame["y"])


@pytest.mark.parametrize("frequency", ["M", "Q", "D"])
def test_a_period_is_the_date_that_it_starts(frequency, tmp_path):
    periods = pd.period_range("2024-10", periods=2, freq=frequency)
    pd.DataFrame({"when": periods}).to_parquet(tmp_path / "periods.parquet")
    texts = read_table(tmp_path / "periods.parquet").text("when")
    assert list(texts) == list(periods.start_time.strftime("%Y-%m-%d"))


def test_one_sheet_of_several_is_never_guessed(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "sales.xlsx") as book:
        pd.DataFrame({"a": [1], "b": [2]}).to_excel(book, sheet_name="2023", index=False)
        pd.DataFrame({"a": [3], "b": ["#DIV/0!"]}).to_excel(book, sheet_name="Late", index=False)
    with pytest.raises(InputError, match="2 sheets; choose one of '2023', 'Late' with --sheet"):
        read_table(path)
    with pytest.raises(InputError, match="no sheet 'Lat'; choose one of '2023', 'Late'"):
        read_table(path, sheet="Lat")
    table = read_table(path, sheet="late")
    assert table.numbers("a")[0] == 3
    with pytest.raises(InputError, match=r"no column 'c'.*read the sheet 'Late'.*'2023'"):
        table.find("c")
    with pytest.raises(InputError, match="row 2, column 'b': '#DIV/0!'"):
        table.numbers("b")


@pytest.mark.parametrize("form", ["parquet", "json", "csv"])
def test_lists_of_numbers_are_an_embedding(tmp_path, form):
    vectors = np.random.default_rng(0).normal(size=(3, 8)).round(4)
    frame = pd.DataFrame({"n": [5, 2, 9, 1], "e": [*vectors.tolist(), None]})
    options = {"json": {"orient": "records", "lines": True}}.get(form, {"index": False})
    getattr(frame, f"to_{form}")(path := tmp_path / f"rows.{form}", **options)
    table = read_table(path)
    assert table.kind("e") == "embedding"
    np.testing.assert_array_equal(table.vectors("e"), [*vectors, [np.nan] * 8])
    frame.loc[1, "e"].append(0.5)
    getattr(frame, f"to_{form}")(path, **options)
    with pytest.raises(InputError, match=r"[23], column 'e'.* is not a list of 8 numbers"):
        read_table(path).vectors("e")
