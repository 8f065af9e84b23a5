import numpy as np
import pytest

from sims.errors import InputError


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (" +1.5e-3 ", 0.0015),
        ("1,5", 1.5),
        ("0,125", 0.125),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("12,34,567", 1234567),
        ("1.1%", 0.011),
        ("-2,5 %", -0.025),
        ("−3.5", -3.5),
        ("(3.5)", -3.5),
        ("3.5-", -3.5),
        ("-$1,200.50", -1200.5),
        ("-1,5E-2", -0.015),
        ("12,50 €", 12.5),
        ("61.5 kg", 61.5),
    ],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_spellings(column, cell, value, separator):
    table = column(cell, "", "n/a", "NA", "None", "-", separator=separator)
    assert table.kind("x") == "number"
    np.testing.assert_array_equal(table.numbers("x"), [value] + [np.nan] * 5)
    assert list(table.missing("x")) == [False] + [True] * 5


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x,y\n1.234,5\n", 1.234),
        ("x;y\n1,234;5\n", 1.234),
        ("x;y\n1.234;0,5\n", 1234),
        ("x;y\n1.234;0.5\n", 1.234),
        ('x,y\n"1,234",0.5\n', 1234),
        ('x,y\n1.234,"1,2"\n', 1.234),
        ("x;y\n1.234;1\n" + "1;1\n" * 1501 + "1;0,5\n" + "1;1\n" * 1500, 1234),
    ],
    ids=range(7),
)
def test_the_rest_of_the_file_settles_three_decimals(read, text, value):
    assert read(text).numbers("x")[0] == value


@pytest.mark.parametrize("text", ["x;y\n1.234;5\n", 'x,y\n"1,234",5\n', "x\ty\n1,234\t5\n"])
def test_unsettled_marks_are_refused(read, text):
    with pytest.raises(InputError, match=r"line 2, column 'x': '1.234' may have a decimal mark"):
        read(text).numbers("x")


@pytest.mark.parametrize("cell", ["soon", "inf", "1e999", "#DIV/0!", "2,5", "1_0", "0x10", "1 2"])
def test_a_stray_cell_is_named_rather_than_hiding_the_column(column, cell):
    table = column("1.5", cell, "3.5")
    assert table.kind("x") == "number"
    with pytest.raises(InputError, match=f"sales.csv, line 3, column 'x': '{cell}'"):
        table.numbers("x")


def test_a_matrix_is_rows_by_columns(read):
    matrix = read("a,b,c\n1,2,3\n4,5,6\n").matrix(["c", "A"])
    assert matrix.tolist() == [[3, 1], [6, 4]]
    assert matrix.flags.c_contiguous
