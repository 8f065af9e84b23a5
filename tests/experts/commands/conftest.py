import itertools

import pandas as pd
import pytest

from experts.commands.blend import blend


@pytest.fixture
def feed(tmp_path, monkeypatch):
    """Run the command on a frame or on text, without the report, and give forecasts.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("experts.commands.outputs.write_report", lambda path, account: None)
    numbers = itertools.count()

    def run(table, target="y", **options):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "in.csv").write_text(text)
        out = options.pop("out", tmp_path / f"out{next(numbers)}")
        blend(tmp_path / "in.csv", target, out, **{"compare": ["none"], **options})
        return pd.read_csv(out / "forecasts.csv", engine="pyarrow")

    return run
