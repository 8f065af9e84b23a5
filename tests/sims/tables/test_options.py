import locale

import numpy as np
import pytest

import bandits
from sims.errors import InputError

MOSCOW = "team;n\nСпартак;1\n".encode("cp1251")


@pytest.mark.parametrize(
    ("text", "refusal", "options"),
    [
        ('x,y\n"1,500",7\n', "line 2.*--decimal ','", {"decimal": ","}),
        ("x;y\n1.500;7\n", "line 2.*--decimal '.'", {"decimal": "point"}),
        ("x,y\n1.5,7\nlost,7\n", "line 3.*--missing 'lost'", {"missing": "gone,LOST"}),
        ("x,y\n1.5,7\n-999.0,7\n", None, {"missing": ["-999"]}),
        ("x,y,z\n1.5,7\n,7,1\n", "line 2.*--pad", {"pad": True}),
        ("Title\nx,y\n1.5,7\n\nSource: us\nMay\n", "line 5.*--footer 2", {"footer": 2}),
        ('x,y,z\n1.5,7,"a\n', "line 2.*--no-quotes", {"quotes": False}),
        ("x y\n1.5 7\n", "no column 'x'", {"separator": "space"}),
        ("p,q\n1,2\nx,y\n1.5,7\n", "no column 'x'", {"header_line": 3}),
        ("x,y\n1.5,7\n".encode("utf-16-le"), None, {"encoding": "utf-16-le"}),
    ],
)
def test_each_refusal_names_the_option_that_gets_past_it(read, text, refusal, options):
    if refusal:
        with pytest.raises(InputError, match=refusal):
            read(text).numbers("x")
    table = read(text, **options)
    assert (np.nansum(table.numbers("x")), set(table.numbers("y"))) == (1.5, {7})


def test_a_date_format_settles_any_spelling(read):
    text = "when,y\n24-01-02,1\n24-01-03,2\n"
    assert str(read(text, date_format="%y-%m-%d").dates("when")[1]).startswith("2024-01-03")
    table = read("month,y\n202401,1\n202312,2\n", date_format="%Y%m")
    assert table.kind("month") == "date"
    with pytest.raises(InputError, match="line 2, column 'when'"):
        read(text, date_format="%Y/%j").dates("when")


def test_mended_rows_keep_their_places_and_lines(read):
    table = read('a,b\n"1\n1",2,,\n3,4\n\n5,6,\n7,8\n')
    assert (list(table.text("b")), list(table.lines)) == (list("2468"), [2, 4, 6, 7])


def test_what_is_skipped_is_told_and_can_be_kept(read):
    text = "Sales\n\nshop,y\na,1\nb,2\nTotal,3\n"
    assert " ".join(read(text).notes).count("--") == 2
    assert len(read(text, footer=0)) == len(read(text)) + 1


def test_an_assumed_code_page_is_named_with_a_cell_and_the_option(read):
    [note] = read(MOSCOW).notes
    assert all(part in note for part in ("cp1252", "line 2", "'Ñïàðòàê'", "--encoding"))
    table = read(MOSCOW, encoding="windows-1251")
    assert (table.text("team")[0], table.notes) == ("Спартак", [])
    assert read(MOSCOW.decode("cp1251")).notes == []


def test_the_machines_own_code_page_needs_no_option(read, monkeypatch):
    monkeypatch.setattr(locale, "getencoding", lambda: "cp1251")
    assert read(MOSCOW).text("team")[0] == "Спартак"


def test_bytes_that_the_code_page_lacks_stay_apart(read):
    table = read(b"name,n\ncaf\xe9,1\nx\x9d,1\nx\x8d,1\n")
    assert list(table.labels("name")) == ["café", r"x\x9d", r"x\x8d"]
    assert "line 3: cp1252 lacks the byte 0x9D" in table.notes[1]


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"separator": ";;"},
        {"separator": "a"},
        {"decimal": ";"},
        {"date_format": "dd/mm/yyyy"},
        {"date_format": "%Y%Y"},
        {"date_format": "%Q"},
        {"header_line": 0},
        {"footer": -1},
        {"case": "upper"},
    ],
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(InputError, match=next(iter(options)).replace("_", "-")):
        read("a,b\n1,2\n", **options)


def test_a_problem_spells_the_options_as_parameters(tmp_path):
    (file := tmp_path / "arms.csv").write_text("name,mean,n\na,0.2\nb,0.5,1\n")
    with pytest.raises(InputError, match="pass pad=True to fill"):
        bandits.TableArms(file)
    assert bandits.TableArms(file, pad=True).means.tolist() == [0.2, 0.5]
