import numpy as np
import pandas as pd
import pytest

from sims.errors import InputError
from sims.tables import read_table, write_atomically, write_table


def test_output_matches_the_input_dialect(read, tmp_path):
    table = read("shop;y\nCafé;1.200,50\n007;\n".encode("cp1252"))
    write_table(table.frame.assign(blend=[-0.25, np.nan]), tmp_path / "out.csv", like=table)
    expected = "shop;y;blend\nCafé;1.200,50;-0,25\n007;;\n"
    assert (tmp_path / "out.csv").read_bytes() == expected.encode("utf-8-sig")


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    cells = ["=1+1", "@a", "-2+3", " +x", "'=1", "-3.5", "-1e-3", "-5%", "-", "'tis"]
    write_table(pd.DataFrame({"=a": cells, "n": -1}), tmp_path / "out.csv")
    rows = (tmp_path / "out.csv").read_text().splitlines()
    assert rows[:6] == ["'=a,n", "'=1+1,-1", "'@a,-1", "'-2+3,-1", "' +x,-1", "''=1,-1"]
    assert rows[6:] == [f"{cell},-1" for cell in cells[5:]]
    assert list(read_table(tmp_path / "out.csv").frame["=a"]) == cells


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
def test_typed_columns_read_back(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "y": [0.1 + 0.2, np.nan],
            "n": pd.array([None, 2], "Int64"),
            "date": pd.to_datetime(["2024-01-31", "2024-02-01"]),
            "mixed": [1, "a"],
            "flag": [True, False],
            "nothing": None,
        }
    )
    write_table(frame, tmp_path / f"out{suffix}")
    assert read_table(tmp_path / f"out{suffix}").frame.to_numpy().tolist() == [
        ["0.30000000000000004", "", "2024-01-31", "1", "True", ""],
        ["", "2", "2024-02-01", "a", "False", ""],
    ]


def test_a_workbook_name_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"name it \.csv"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "out.xlsx")


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")

    def fill_the_disk():
        with write_atomically(path) as temporary:
            temporary.write_text("part")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match=r"out\.csv: No space left"):
        fill_the_disk()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    with write_atomically(link) as temporary:
        temporary.write_text("new")
    assert path.read_text() == "new"
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path)
