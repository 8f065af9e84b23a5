import numpy as np
import pandas as pd
import pytest

from sims.tables import read_table, write_table


@pytest.mark.parametrize(
    ("rows", "separator", "decimal", "target"),
    [(200, ",", ".", None), (200_000, ",", ".", 2), (200_000, ";", ",", 2)],
)
def test_read_convert_and_write(race, tmp_path, rows, separator, decimal, target):
    source, out = tmp_path / "forecasts.csv", tmp_path / "out.csv"
    dialect = {"sep": separator, "decimal": decimal}
    values = np.random.default_rng(1).normal(size=(rows, 20)).round(6)
    pd.DataFrame(values).add_prefix("model").to_csv(source, index=False, **dialect)

    def ours():
        table = read_table(source)
        matrix = table.matrix([name for name in table.columns if table.kind(name) == "number"])
        write_table(table.frame.assign(blend=matrix.mean(axis=1)), out, like=table)

    def theirs():
        frame = pd.read_csv(source, **dialect)
        frame.assign(blend=frame.to_numpy().mean(axis=1)).to_csv(out, index=False, **dialect)

    case = f"Read and write {rows:,} × 20 numbers, separator {separator!r}"
    race(case, ours, "pandas", theirs, target)
