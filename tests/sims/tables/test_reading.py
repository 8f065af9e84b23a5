import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from sims.errors import InputError
from sims.tables import limits, read_table

CLEAN = "date,shop,y\n2024-01-01,Café,1200.5\n2024-01-13,Zürich,-3.25\n2024-02-01,Ayr,7\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)
RECORDS = pd.read_csv(io.StringIO(CLEAN))
JSON_LINES = RECORDS.to_json(orient="records", lines=True)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return buffer.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "no last line end": CLEAN.rstrip(),
    "title": "Sales\n" + CLEAN,
    "title with a comma": "Sales, 2024\n\n" + SEMICOLONS,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "wide details": "Exported,by,Ann\n\n" + CLEAN,
    "group names": "When,Where,\n" + CLEAN,
    "comment": "# made by a, b, c, d\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty cells past the header": CLEAN.replace("-3.25", "-3.25,,, "),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(SEMICOLONS.encode("cp1252")),
    "bzip2, at its fastest": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"README.txt": "a,b", "__MACOSX/._s.csv": "", "data/s.csv": CLEAN}),
    "JSON lines": JSON_LINES,
    "JSON lines of mixed types": JSON_LINES.replace("7.0", '"7"'),
    "JSON list": RECORDS.to_json(orient="records", indent=1),
    "packed JSON lines": gzip.compress(JSON_LINES.encode()),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",Ayr", ', "Ayr"'),
    "separator after every row": CLEAN.replace("\n", ",\n"),
    "separator after the header": f"{HEADER},\n{BODY}",
    "separator after the data": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "units": f"{HEADER}\n,-,(kg)\n{BODY}",
    "total": CLEAN + "Total,,1204.25\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_clean_table(read, form):
    table = read(SAVED_AS[form])
    assert table.columns == ["date", "shop", "y"]
    assert list(table.text("shop")) == ["Café", "Zürich", "Ayr"]
    assert list(table.numbers("y")) == [1200.5, -3.25, 7]
    assert table.dates("date")[1] == np.datetime64("2024-01-13")


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("a,b\n", ["a", "b"], []),
        ("a;b", ["a", "b"], []),
        ("mean\n0,5\n0,25\n", ["mean"], [["0,5"], ["0,25"]]),
        ("Arms\n\nmean\n0.5\n", ["mean"], [["0.5"]]),
        ("mean\n0.5\n\nNA\n0.2\n0.1\n", ["mean"], [["0.5"], ["NA"], ["0.2"], ["0.1"]]),
        ("text\nHi, you\nSo, no\n", ["text"], [["Hi, you"], ["So, no"]]),
        ("Games\nwinner,loser\nA,B\n", ["winner", "loser"], [["A", "B"]]),
        ("load, MW;price, EUR\n1,5;2,5\n", ["load, MW", "price, EUR"], [["1,5", "2,5"]]),
        (",y\n0,5\n1,6\n", ["", "y"], [["0", "5"], ["1", "6"]]),
        ('"y","z"\n"1",5,6\n"2",7,8\n', ["", "y", "z"], [["1", "5", "6"], ["2", "7", "8"]]),
        ("a,,c\n1,2,3\n", ["a", "column 2", "c"], [["1", "2", "3"]]),
        ("a,b,\nx,y,z\nu,v,w\n", ["a", "b", "column 3"], [["x", "y", "z"], ["u", "v", "w"]]),
        ("a,,c\nx,y,NA\nu,v,3\n", ["a", "column 2", "c"], [["x", "y", "NA"], ["u", "v", "3"]]),
        ('a,b\n1,"\t,"\n', ["a", "b"], [["1", "\t,"]]),
        ("Pool,\ntext,label\nHi,\nNo,\n", ["text", "label"], [["Hi", ""], ["No", ""]]),
        ("y,0.1,0.9\n1,2,3\n", ["y", "0.1", "0.9"], [["1", "2", "3"]]),
        ("team,2020,2021\nA,2,3\n", ["team", "2020", "2021"], [["A", "2", "3"]]),
        ("team,2020\nA,\nB,3\nC,4\n", ["team", "2020"], [["A", ""], ["B", "3"], ["C", "4"]]),
        ('size,n\n5" nail,1\n', ["size", "n"], [['5" nail', "1"]]),
        ('a,b\n"x, ""y""",1\n', ["a", "b"], [['x, "y"', "1"]]),
        ('a\tb\n"x\ny"\t1\n', ["a", "b"], [["x\ny", "1"]]),
        ("a,b,a\nx,y,z\n", ["a (1)", "b", "a (2)"], [["x", "y", "z"]]),
        ("team,n\nA,1\nB,2\nTotal,9\n", ["team", "n"], [["A", "1"], ["B", "2"], ["Total", "9"]]),
    ],
)
def test_unusual_shapes(read, text, columns, rows):
    table = read(text)
    assert table.columns == columns
    assert table.frame.to_numpy().tolist() == rows


def test_lines_count_titles_gaps_and_quoted_newlines(read):
    table = read('Title\n\nnote,y\n"two\nlines",1\n\n  \nb,2\r\nc,3\n')
    assert list(table.lines) == [4, 8, 9]
    assert table.place(1) == "sales.csv, line 8"


def test_bare_quotes_in_a_corpus_do_not_join_rows(read):
    table = read('# text = a\n"\tPUNCT\nHi\tINTJ\n"\tPUNCT\n\nNo\tINTJ\n', header=False)
    assert list(table.text("1")) == ['"', "Hi", '"', "No"]
    assert list(table.lines) == [2, 3, 4, 6]


@pytest.mark.parametrize(
    ("text", "has_header"),
    [
        ("mean\n0.5\n0.2\n", True),
        ("0.1\n0.5\n0.2\n", False),
        ("a,NA\nb,2\nc,3\n", False),
        ("label\ttext\nham\tHi\nspam\tWin\nham\tSo\n", True),
        ("ham\tHi, you\nspam\tWin, now\nham\tSo, no\n", False),
    ],
)
def test_a_header_is_told_from_data(read, text, has_header):
    table = read(text, header=None)
    assert table.has_header == has_header
    assert len(table) == text.count("\n") - has_header


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n ,\n", "is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: '3,4,5' has 3 cells where the table has 2"),
        ("a;b;c\n1;2;3\n4;5\n6;7;8\n", "line 3: '4;5' has 2 cells"),
        ("a,b\n7,5,2\n9,5,3\n", "line 2: '7,5,2' has 3 cells"),
        ('a,b\n1,2\n3,"four\n5,6\n', "line 3: the quotation mark"),
        ("1,1\n1,2\n", "2 columns named '1'.*--no-header"),
        (b"\x89PNG\r\n\x1a\n\x01\x8d\xff", "not text"),
        (b"\x1f\x8b\x08", "cannot be unpacked"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "'a.csv', 'b.csv' with --sheet"),
        ('{"a": 1}\n{"a": 2}\n{"a" 3}\n', "line 3: each record"),
        (b"PK\x03\x04broken", "not a workbook"),
        (b"PAR1\x15\x04broken", "not a Parquet file"),
        ("x," * 60_000, "over the limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"sales.csv.*{message}"):
        read(content)


def test_packed_text_past_the_limit_is_refused(read, monkeypatch):
    for module in ("limits", "text"):
        monkeypatch.setattr(f"sims.tables.{module}.MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="over the limit"):
        read(gzip.compress(b"1,2\n" * 100_000))


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


def test_a_huge_file_is_refused_by_its_size(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 2 GB"):
        read_table(tmp_path / "huge.csv")


def test_a_corpus_of_messages(shared):
    path = shared / "text" / "sms.tsv"
    table = read_table(path, header=None)
    lines = path.read_text(encoding="utf-8").rstrip("\n").split("\n")
    assert len(table) == 5574
    assert list(table.frame["2"]) == [line.split("\t")[1] for line in lines]


def test_a_corpus_of_sentences(shared):
    table = read_table(shared / "text" / "en_pud_upos.tsv", header=None)
    assert len(table) == 21_180
    assert (np.diff(table.lines) > 1).sum() == 999


@pytest.mark.parametrize(
    "name",
    [
        "active/pools/appendicitis.csv",
        "active/pools/banana.csv",
        "active/pools/diabetes.csv",
        "active/pools/gcloudb.csv",
        "active/pools/haberman.csv",
        "active/pools/ionosphere.csv",
        "active/pools/sonar.csv",
        "bandits/captions.csv",
        "bandits/infinite_arms.csv",
        "experts/electric_weekly.csv",
        "experts/electric_weekly.opera.csv",
        "experts/electric_weekly.shifting.csv",
        "experts/regional_covid.csv",
        "experts/regional_covid.opera.csv",
        "experts/regional_covid.shifting.csv",
        "experts/trump_approval_sleeping.csv",
        "experts/trump_approval_sleeping.opera.csv",
        "ranking/football.csv",
    ],
)
def test_reference_tables_agree_with_pandas(shared, name):
    table, expected = read_table(shared / name), pd.read_csv(shared / name)
    assert table.columns == list(expected)
    numeric = expected.select_dtypes("number")
    np.testing.assert_allclose(table.matrix(list(numeric)), numeric, rtol=1e-9)
