"""``regretlab rank`` with an advantage, covariates, clusters and ageing."""

import numpy as np
import pandas as pd
import pytest

from sims.command import main


@pytest.fixture
def rank(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(table, *options):
        if isinstance(table, pd.DataFrame):
            table.to_csv(tmp_path / "in.csv", index=False)
        name = "in.csv" if isinstance(table, pd.DataFrame) else str(table)
        with pytest.raises(SystemExit) as leaving:
            main(["rank", name, "--out", "out.csv", *options])
        said = " ".join("".join(capsys.readouterr()).split())
        return None if leaving.value.code else pd.read_csv("out.csv").set_index("item"), said

    return run


def league(advantage, rows=1500):
    rng = np.random.default_rng(0)
    home = rng.integers(6, size=rows)
    away, neutral = (home + rng.integers(1, 6, rows)) % 6, rng.random(rows) < 0.3
    won = rng.logistic(size=rows) < (home - away) / 4 + advantage * ~neutral
    columns = {"home": home, "away": away, "result": np.where(won, "H", "A"), "neutral": neutral}
    return (
        pd.DataFrame(columns)
        .astype({"home": str, "away": str})
        .replace(r"^\d$", r"team \g<0>", regex=True)
    )


@pytest.mark.parametrize(
    ("options", "column"),
    [(["--no-advantage"], "plain"), ([], "home"), (["--half-life", "4y"], "home_halflife4")],
)
def test_football_matches_scikit_learn(rank, shared, options, column):
    folder = shared / "ranking" / "leaderboards"
    table, _ = rank(folder / "football_venues.csv.gz", *options)
    fits = (
        pd.read_csv(folder / "football_venues.fits.csv")
        .set_index("item")
        .filter(regex=r"^[^(]", axis=0)
    )
    np.testing.assert_allclose(table.loc[fits.index, "strength"], fits[column], atol=1e-4)


@pytest.mark.parametrize("names", ["chars", "chars_b,chars_a"])
def test_style_control_matches_statsmodels(rank, shared, names, tmp_path):
    folder = shared / "ranking" / "leaderboards"
    options = "--prior 1000 --advantage --cluster prompt --elo --report page.html --covariates"
    table, said = rank(folder / "llm_votes.csv.gz", *options.split(), names)
    fits = (
        pd.read_csv(folder / "llm_votes.fits.csv").set_index("item").filter(regex=r"^[^(]", axis=0)
    )
    found = table.loc[fits.index, ["strength", "stderr"]]
    np.testing.assert_allclose(found, fits[["style", "style_se_by_prompt"]], atol=1e-5)
    np.testing.assert_allclose(table["elo"], 1000 + 173.7178 * table["strength"], atol=1e-3)
    assert all(part in said for part in ("0.0904 in log odds", "0.0658 in log odds", "13 clusters"))
    assert "The first 25 of 59" in (tmp_path / "page.html").read_text("utf-8")


def test_an_advantage_is_fitted_only_where_it_is_clear(rank):
    assert "Home advantage is not fitted" in rank(league(0))[1]
    assert "Home advantage is fitted" in rank(league(0), "--advantage")[1]
    said = rank(league(1))[1]
    assert float(said.split("is fitted: ")[1].split()[0]) == pytest.approx(1, abs=0.15)
    said = rank(league(1), "--ignore", "neutral")[1]
    assert float(said.split("is fitted: ")[1].split()[0]) < 0.8


def test_an_advantage_that_cannot_be_told_from_strength_is_left_out(rank):
    votes = pd.DataFrame({"a": "new", "b": ["old", "older"] * 500, "winner": ["b"] + ["a"] * 999})
    table, said = rank(votes)
    assert "cannot be told from their strengths" in said
    assert table["strength"].tolist() == rank(votes, "--no-advantage")[0]["strength"].tolist()


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        ({"neutral": "maybe"}, [], "line 2, column 'neutral'"),
        ({"rain": [1, None, 2, 3]}, ["--covariates", "rain"], "line 3: rain is empty"),
        ({"rain": 0}, ["--covariates", "rain"], "'rain' is always 0"),
        ({"day": "x"}, ["--cluster", "day"], "only one value"),
        ({}, ["--half-life", "4"], "such as 4y"),
        ({}, ["--half-life", "4y"], "--date"),
        ({}, ["--report", "in.csv"], "is an input"),
    ],
)
def test_bad_input_gets_one_clear_error(rank, change, options, said):
    table, printed = rank(league(0, 4).assign(**change), *options)
    assert table is None
    assert said in printed


def test_a_code_matches_however_its_accent_is_stored(rank):
    votes = pd.DataFrame({"a": "x", "b": "y", "winner": ["gagné", "gagne\u0301", "perdu"]})
    table, said = rank(votes, "--codes", "gagné=first,perdu=second")
    assert table is not None, said
    assert (table.index.tolist(), table["comparisons"].tolist()) == (["x", "y"], [3, 3])
