import numpy as np
import pandas as pd
import pytest

from sims.errors import InputError
from sims.tables import Roles, as_table
from sims.tables.names import is_bound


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


@pytest.mark.parametrize(
    ("counts", "is_asked"),
    [
        ({"Bob": 50, "BOB": 2, "bob": 3}, False),
        ({"Bob": 2, "BOB": 1}, False),
        ({"Bob": 9, "Bob.": 9, " Bob": 9}, False),
        ({"AA": 20, "Aa": 30, "aa": 1}, True),
        ({"AA": 2, "Aa": 2}, True),
        ({"AA": 1, "Aa": 1, "aa": 1}, True),
    ],
)
def test_case_is_merged_where_rare_and_asked_about_where_common(read, counts, is_asked):
    text = "x,y\n" + "".join(f"{name},1\n" * count for name, count in counts.items())
    if is_asked:
        with pytest.raises(InputError, match=r"line \d+, column 'x'.*--case merge.*--case keep"):
            read(text).labels("x")
        assert set(read(text, case="keep").labels("x")) == set(counts)
    table = read(text, case="merge" if is_asked else None)
    assert len(set(table.labels("x"))) == 1
    assert "are taken for one" in table.notes[0]


def test_a_frame_is_judged_as_its_file_is(read):
    frame = pd.DataFrame(
        {
            "t": [1, 2, 3],
            "storeid": [9, 4, 7],
            "when": pd.date_range("2024-01-30", periods=3),
            "spelt": ["30 Jan 2024", "31 Jan 2024", None],
            "price": ["$1.50", "N/A", "2"],
            "y": [0.5, None, 2],
            "colour": pd.Categorical(["red", None, "blue"]),
            "nothing": None,
        }
    )
    ours, file = as_table(frame), read(frame.to_csv(index=False))
    kinds = ["identifier", "identifier", "date", "date", "number", "number", "text", "empty"]
    assert [*map(ours.kind, frame)] == [*map(file.kind, frame)] == kinds
    np.testing.assert_array_equal(ours.matrix(["price", "y"]), file.matrix(["price", "y"]))
    np.testing.assert_array_equal(ours.dates("when"), file.dates("when"))


@pytest.mark.parametrize(
    ("names", "bounds"),
    [
        ("m m-lo-95 m-hi-95 yhat_lower Lo.80 upr conf.low m_q10 m_q90 m-ql0.1", slice(1, None)),
        ("low high slow hill m-median m_p50 low_rank", slice(0)),
        ("m m_low m_high", slice(1, None)),
        (" ".join(f"p{k}" for k in range(1, 30)), slice(0)),
    ],
)
def test_the_bounds_of_intervals(names, bounds):
    names = names.split()
    assert [name for name in names if is_bound(name, names)] == names[bounds]


def test_a_column_has_one_role_and_all_are_told(read):
    roles = Roles(read("a,b,c,Total Clicks\n1,2,3,4\n"), ignored="c")
    assert roles.give("a key", "A,b") == ["a", "b"]
    assert roles.described() == "a, b (a key); c (ignored); Total Clicks (not used)"
    assert roles.one("the reward", None, "c", ".*clicks") == "Total Clicks"
    with pytest.raises(InputError, match="'a' is a key, so it cannot be the label"):
        roles.one("the label", "a")
