import pytest

from sims.errors import InputError


def test_columns_are_found_however_they_are_spelled(read):
    table = read(" Home Team ,y,Y,ab,a_b\nx,1,2,3,4\n")
    assert table.find("home_team") == "Home Team"
    assert table.find("Y") == "Y"
    assert table.first_of("winner", "hometeam", "y") == "Home Team"
    assert table.first_of("winner") is None
    with pytest.raises(InputError, match="no column 'home_taem'; did you mean 'Home Team'"):
        table.find("home_taem")
    with pytest.raises(InputError, match="could be column 'ab' or 'a_b'"):
        table.find("AB")


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("Unnamed: 0", [4, 9, 2], "identifier"),
        ("customerID", [4, 9, 2], "identifier"),
        ("order_id", ["a4", "b9"], "identifier"),
        ("code", ["007", "120"], "identifier"),
        ("t", [1, 2, 3], "identifier"),
        ("x", range(30), "identifier"),
        ("x", [1, 2, 3], "number"),
        ("acid", [4, 9, 2], "number"),
        ("index", [101.5, 99.25], "number"),
        ("day", [65564.2, 62936.1, 64000.5], "number"),
        ("load", [45322, 45323], "number"),
        ("x", ["#DIV/0!", "#DIV/0!", 1], "number"),
        ("x", [""] * 4001 + [1.5] + [""] * 4000, "number"),
        ("year", [2001, 2001, 2005], "date"),
        ("x", ["red", "blue", 3], "text"),
        ("x", ["", "NA"], "empty"),
    ],
)
def test_kinds(column, name, cells, kind):
    assert column(*cells, name=name).kind(name) == kind


@pytest.mark.parametrize(
    ("cells", "missing"),
    [
        (["spam", "NA", "ham"], ["NA"]),
        (["spam", "NA", ""], [""]),
        (["EU", "NA", "APAC"], []),
        (["Mild", "None", "N/A"], ["N/A"]),
    ],
)
def test_words_that_may_be_labels(column, cells, missing):
    table = column(*cells)
    assert list(table.text("x")[table.missing("x")]) == missing


def test_text_is_trimmed_and_the_frame_is_not(column):
    table = column(" 007 ", "1.50")
    assert list(table.text("x")) == ["007", "1.50"]
    assert list(table.frame["x"]) == [" 007 ", "1.50"]


def test_labels_take_their_commonest_spelling(column):
    table = column("ANN LEE", "Ann Lee", "Ann\u00a0Lee.", "Ann Lee", "a", "A", "")
    assert list(table.labels("x")) == ["Ann Lee"] * 4 + ["a", "A", ""]
