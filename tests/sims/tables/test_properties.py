import io
from contextlib import suppress

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sims.errors import InputError
from sims.tables import read_table, write_table

quickly = settings(
    max_examples=120,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
PIECES = [*',,;;\t|\n\n\n\r""\' 019.-%=#(é€\0', "NA", "1,234", "2024-01-31", "1/2/24", "Total"]
PIECES += ["# ", '{"a":', "}", "sep=", "date", "id", "inf", "1e9", " kg", "\ufeff", "\x1f", "ab"]
table_like = st.lists(st.sampled_from(PIECES), max_size=40).map(
    lambda parts: "".join(parts).encode()
)
cell = st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), max_size=6) | st.lists(
    st.sampled_from([piece for piece in PIECES if piece not in ("\0", "\r", "Total")]), max_size=5
).map("".join)


def saved(method):
    buffer = io.BytesIO()
    getattr(pd.DataFrame({"a": [1.5, 2], "b": ["x", "y"]}), method)(buffer)
    return buffer.getvalue()


FILES = {method: saved(method) for method in ("to_parquet", "to_excel")}


@st.composite
def damaged(draw):
    data = bytearray(FILES[draw(st.sampled_from(list(FILES)))])
    data[draw(st.integers(0, len(data) - 1))] = draw(st.integers(0, 255))
    return bytes(data)


@settings(quickly, max_examples=400)
@given(table_like | st.binary() | damaged(), st.sampled_from([True, False, None]))
def test_any_bytes_give_a_table_or_our_error(read, content, header):
    with suppress(InputError):
        table = read(content, header=header)
        assert table.frame.shape == (len(table), len(table.columns))
        assert table.dialect.decimal in ".,"
        for column in table.columns:
            for convert in (table.text, table.labels, table.missing, table.numbers, table.dates):
                with suppress(InputError):
                    assert len(convert(column)) == len(table)


@quickly
@given(st.lists(st.tuples(cell, cell), max_size=4), st.sampled_from(",;\t"))
def test_any_text_reads_back_from_our_output(read, tmp_path, rows, separator):
    frame = pd.DataFrame(rows, columns=["a", "b"]).assign(y=0.5)
    write_table(frame, tmp_path / "out.csv", like=read(f"a{separator}b\n"))
    table = read_table(tmp_path / "out.csv")
    assert list(zip(table.frame["a"], table.frame["b"], strict=True)) == rows
    assert list(table.numbers("y")) == [0.5] * len(rows)
