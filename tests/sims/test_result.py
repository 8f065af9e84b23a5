import io
import pickle

import pandas as pd
import pytest

import sims
from tests.sims.results import hostile_result
from tests.sims.toys import Coin, Guesser


def test_a_table_is_built_once_and_only_when_read():
    built = []
    result = sims.Result(curves=lambda: built.append(1) or pd.DataFrame({"step": [1]}))
    assert result.summary().empty
    assert not built
    assert result.curves is result.curves
    assert built == [1]


def test_a_real_run_is_ranked_and_survives_pickling():
    policies = {"tails": Guesser(0.0), "heads": Guesser(1.0)}
    result = sims.run(Coin(0.7), policies, horizon=50, runs=40, compiled=False)
    ranking = pickle.loads(pickle.dumps(result)).ranking()
    assert list(ranking["verdict"]) == ["best", "worse"]
    assert list(ranking["mean"]) == pytest.approx([15, 35], abs=2)
    assert list(ranking["policy"]) == ["heads", "tails"]


def test_a_result_shows_itself_safely_in_a_notebook():
    shown = hostile_result()._repr_html_()
    assert "<script" not in shown
    assert "<td>=1+1</td>" in shown


class Importer(Guesser):
    def guess(self, rng):
        import random

        return random.random() < self.heads


def test_a_printed_result_says_what_ran_as_plain_python():
    result = sims.run(Coin(), {"slow": Importer(), "fast": Guesser()}, 3, runs=2)
    assert "slow: Ran as plain Python" in str(result)
    assert "slow: Ran as plain Python" in result._repr_html_()


def test_it_prints_where_there_is_no_greek(monkeypatch):
    output = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr("sys.stdout", output)
    print(sims.run(Coin(), {"β ≤ 1, café": Guesser()}, 3, compiled=False), flush=True)
    assert "beta <= 1, café" in output.buffer.getvalue().decode("cp1252")


class WithIntervals(Coin):
    def charts(self, policy, first, mean):
        points = pd.DataFrame({"series": ["a", "b"], "x": [0, 1], "y": [2.0, 5.0]})
        return [
            sims.Chart("Bars", "bars", "x", "y", points),
            sims.Chart("Ranges", "intervals", "x", "y", points.assign(low=[1, 3], high=[4, 9])),
        ]


def test_a_problems_chart_of_intervals_keeps_its_ends(tmp_path):
    sims.run(WithIntervals(), Guesser(), 3, 2, compiled=False).save(tmp_path)
    (lines,) = sims.load(tmp_path).plot("chart", name="Ranges").axes[0].collections
    assert [ends[:, 0].tolist() for ends in lines.get_segments()] == [[1, 4], [3, 9]]
