import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import experts
import sims
from tests.experts.samples import sales

TABLE = sales(24)
EXPECTED = experts.blend(TABLE[list("abc")], TABLE["y"], compiled=False).predictions


def test_the_command_from_end_to_end(tmp_path):
    table = sales(20, ["north", "<b>south"], absence=0.1).rename(columns={"a": "<script>"})
    table.assign(note="007").to_csv(tmp_path / "sales.csv", sep=";", decimal=",")
    command = [Path(sys.executable).with_name("regretlab"), "blend", "sales.csv", "--target"]
    options = {"cwd": tmp_path, "capture_output": True, "text": True}
    done = subprocess.run([*command, "Y", "--by", "shop", "--switches", "2"], **options)
    assert "Experts (3): <script>, b, c." in done.stdout, done.stderr
    out = tmp_path / "sales-blend"
    forecasts, weights, scores = (
        pd.read_csv(out / f"{name}.csv", sep=";", decimal=",", dtype={"note": str})
        for name in ("forecasts", "weights", "scores")
    )
    names = ["<script>", "b", "c"]
    fit = experts.blend(table[names], table["y"], by=table["shop"])
    np.testing.assert_allclose(forecasts["blend"], fit.predictions)
    np.testing.assert_allclose(weights[names], fit.weights, atol=1e-12)
    assert (forecasts["note"] == "007").all()
    assert scores["kind"].value_counts().to_dict() == {"rule": 5, "oracle": 4, "expert": 3}
    page = (out / "report.html").read_text()
    assert "<svg" in page
    assert "<script>" not in page
    assert "<b>south" not in page
    failed = subprocess.run([*command, "z"], **options)
    assert (failed.returncode, "no column 'z'" in failed.stderr) == (2, True)


def test_rows_are_taken_in_date_order_and_written_in_the_files(feed):
    order = np.random.default_rng(0).permutation(24)
    shuffled = TABLE.assign(date=TABLE["date"].dt.strftime("%d/%m/%Y")).iloc[order]
    np.testing.assert_allclose(feed(shuffled)["blend"], EXPECTED[order])


@pytest.mark.parametrize(
    "time",
    [
        {"t": np.arange(24)},
        {"week": np.arange(24) + 10},
        {"Year": 2022 + np.arange(24) // 12, "Month": 1 + np.arange(24) % 12},
        {"day": TABLE["date"].dt.strftime("%Y%m%d")},
    ],
    ids=lambda time: "+".join(time),
)
def test_other_ways_to_count_time_newest_first(feed, time):
    table = TABLE.drop(columns="date").assign(**time)[::-1]
    np.testing.assert_allclose(feed(table)["blend"][::-1], EXPECTED)


def test_rows_of_one_date_do_not_see_each_others_outcomes(feed):
    table = sales(6, ["a", "b"])
    changed = table.assign(y=np.where(table.index == 6, 0, table["y"]))
    is_same = feed(table)["blend"] == feed(changed)["blend"]
    assert is_same.tolist() == [True] * 8 + [False] * 4


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", np.arange(24)[::-1] % 13 + 3),
        ("Unnamed: 0", np.arange(24)),
        ("n", np.arange(24) * 2),
        ("store", [9, 11, 10] * 8),
        ("hour", np.arange(24) * 7 % 24),
        ("ticket", np.arange(24) ** 2 + 480_000),
        ("wind", np.linspace(-1, 1, 24)),
        ("Temperature", np.linspace(5, 15, 24)),
        ("issued", TABLE["date"]),
        ("blend", TABLE["y"]),
        ("notes", ""),
    ],
)
def test_what_is_no_forecast_passes_through_and_is_named(feed, capsys, name, values):
    result = feed(TABLE.assign(**{name: values}))
    np.testing.assert_allclose(result["blend"], EXPECTED)
    taken, passed = capsys.readouterr().out.splitlines()[:2]
    assert (taken, name in passed, result.shape[1]) == ("Experts (3): a, b, c.", True, 7)


def test_whole_number_forecasts_and_odd_names_are_experts(feed, capsys):
    feed(TABLE.assign(a=TABLE["a"].round(), zero=0, region=TABLE["b"]))
    assert "Experts (5): a, b, c, zero, region." in capsys.readouterr().out


def test_options_reach_the_rule(feed):
    options = {"rule": "ewa(learning_rate=0.2)", "loss": "pinball", "quantile": 0.9, "delay": 1}
    result = feed(TABLE, gradient=False, experts=["a,c"], **options)
    rule, loss = experts.EWA(0.2), experts.Pinball(0.9)
    fit = experts.blend(TABLE[["a", "c"]], TABLE["y"], rule, loss, False, delay=1)
    np.testing.assert_allclose(result["blend"], fit.predictions)


def test_a_plug_in_beside_every_rule_that_can_play(feed):
    Path("mine.py").write_text(
        "import experts\nclass Even(experts.RegretRule):\n"
        "    def weight(self, regret, squares, t):\n        return 1.0\n"
    )
    result = feed(TABLE[:6], rule="mine.py:Even", compare=["all"], compiled=False, out=Path("o"))
    np.testing.assert_allclose(result["blend"], TABLE[list("abc")][:6].mean(axis=1))
    names = " ".join(pd.read_csv("o/scores.csv")["name"])
    assert ("Ridge" in names, "Halving" in names) == (True, False)


HEAD = "date,y,a,b\n2024-01-01,1,1,0\n2024-01-02,1,1,1\n"


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        (HEAD + "2024-01-03,1,oops,2", {}, "line 4, column 'a': 'oops'"),
        (HEAD + "2024-01-03,1,1,inf", {}, "line 4, column 'b'"),
        (HEAD + "2024-01-03,1,1,1e200", {}, "line 4, column 'b'"),
        (HEAD + ",1,1,2", {}, "line 4, column 'date'"),
        (HEAD + "2024-01-03,0,1,2", {"loss": "percentage"}, "line 4: the outcome is 0"),
        (HEAD + "2024-01-03,0,1,0", {"rule": "Halving"}, "line 4: every expert"),
        (HEAD, {"target": "z"}, "no column 'z'"),
        (HEAD, {"rule": "MLPol"}, "did you mean MLPoly"),
        (HEAD, {"rule": "EWA(eta=1)"}, "learning_rate"),
        (HEAD, {"experts": ["y"]}, "is the target"),
        (HEAD, {"quantile": 0.9}, "--loss pinball"),
        (HEAD, {"compare": ["Ridge"], "loss": "absolute"}, "needs square loss"),
        ("date,y,a\n", {}, "no rows"),
        ("id,y\n1,2\n", {}, "no column of forecasts"),
        ("date,y,a\n01/02/2024,1,1\n03/02/2024,1,1\n", {}, "day or the month"),
        ("date,y,a\n3 janv. 2024,1,1\n", {}, "not a date"),
        ("made,due,y,a\n2024-01-01,2024-01-02,1,1\n", {}, "--date"),
        ("week,y,a\n51,1,1\n52,1,1\n1,1,1\n", {}, "--date none"),
        ("id,y,a\n9,1,1\n7,1,1\n4,1,1\n3,1,1\n", {}, "may be newest first"),
    ],
)
def test_bad_input_writes_nothing(feed, text, options, said):
    with pytest.raises(sims.InputError, match=said):
        feed(text, **options)
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_only_an_earlier_blend_is_replaced(feed):
    feed(HEAD, out=Path("o"))
    assert len(feed(TABLE, out=Path("o"))) == 24
    filled = Path("o/forecasts.csv").read_text() + "2030-01-01,5,,,,\n"
    Path("o/forecasts.csv").write_text(filled)
    with pytest.raises(sims.InputError, match="has changed since"):
        feed(HEAD, out=Path("o"))
    assert Path("o/forecasts.csv").read_text() == filled
    Path("forecasts.csv").write_text("date,origin,blend\n")
    with pytest.raises(sims.InputError, match="not recorded as our output"):
        feed(HEAD, out=Path())


def test_a_run_that_was_cut_short_does_not_block_the_next(feed, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("experts.commands.outputs.write_report", lambda path, account: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            feed(HEAD, out=Path("o"))
    assert len(feed(TABLE, out=Path("o"))) == 24


def test_a_time_under_any_name_is_not_read_backwards(feed):
    table = TABLE.drop(columns="date").assign(ts=1.7e9 + 3600 * np.arange(24))[::-1]
    with pytest.raises(sims.InputError, match="'ts' counts down"):
        feed(table)
    np.testing.assert_allclose(feed(table, date=["ts"])["blend"], EXPECTED[::-1])


def test_a_time_of_day_refines_the_date(feed):
    table = TABLE.assign(date="2024-01-01", time=[f"{hour}:30" for hour in range(24)])[::-1]
    np.testing.assert_allclose(feed(table, date=["date,time"])["blend"], EXPECTED[::-1])
    with pytest.raises(sims.InputError, match="line 3, column 'time': 'late'"):
        feed(table.replace("22:30", "late"), date=["date,time"])
