import _thread
import threading
import time
from dataclasses import dataclass
from unittest.mock import Mock

import numpy as np
import pytest
import scipy.stats
from threadpoolctl import threadpool_info, threadpool_limits

import bandits
import sims
from sims.compiling import kernels
from sims.engine import compile_ahead, limits
from sims.engine import schedule as scheduling
from sims.engine.agenda import plan
from sims.engine.tally import QUANTILES
from sims.engine.workers import Workers
from tests.sims.engine.family import Bound, Broken, Walk, assert_same_numbers, watch_blocks
from tests.sims.toys import Coin, Guesser


def test_statistics_match_runs_replayed_by_hand():
    runs = 1234
    result = sims.run(Walk(), Guesser(0.5), 3, runs, seed=7, compiled=False)
    paths = np.empty((runs, 3))
    for run in range(runs):
        instance, feedback, _ = sims.run_streams(7, run)
        paths[run] = instance.random() + np.cumsum(feedback.exponential(size=3) * 0.5)
    curves = result.curves.query("metric == 'regret'")
    np.testing.assert_allclose(curves["mean"], paths.mean(axis=0))
    np.testing.assert_allclose(curves["stderr"], scipy.stats.sem(paths))
    for name, level in QUANTILES.items():
        np.testing.assert_allclose(curves[name], np.quantile(paths[:1000], level, axis=0))
        assert result.scores[name][0] == pytest.approx(np.quantile(paths[:, -1], level))
    np.testing.assert_allclose(result.finals["value"], [*paths[:, -1], *range(runs)])
    np.testing.assert_allclose(result.charts["y"], [paths[0, -1], paths[:, -1].mean()])
    assert result.notes["note"].tolist() == ["a note"]
    assert result.references["value"].tolist() == np.sqrt([1, 2, 3]).tolist()
    assert result.tables[0][:3] == ("Walk", 3, "Rows")


@pytest.mark.parametrize(("jobs", "block_seconds"), [(2, 0.25), (3, 1e-4), (1, 1e-5)])
def test_numbers_depend_on_neither_jobs_nor_blocks(jobs, block_seconds, monkeypatch):
    study = Walk(), [Guesser(0.3), Guesser(0.6)], [3, 7], 10_150
    expected = sims.run(*study, jobs=1)
    monkeypatch.setattr(Workers, "block_seconds", block_seconds)
    assert_same_numbers(sims.run(*study, jobs=jobs), expected)


def test_uncompiled_runs_agree_and_stay_in_the_calling_thread():
    threads = set()

    @dataclass(frozen=True)
    class Nosy(Guesser):
        def guess(self, rng):
            threads.add(threading.current_thread())
            return super().guess(rng)

    plain = sims.run(Coin(), {"it": Nosy()}, 20, 30, jobs=2, compiled=False)
    assert threads == {threading.current_thread()}
    assert_same_numbers(plain, sims.run(Coin(), {"it": Guesser()}, 20, 30))


def test_another_policy_changes_no_numbers_and_equal_labels_stay_apart():
    alone = sims.run(Coin(), Guesser(), 1e1, 5)
    three = sims.run(Coin(), [Guesser(0.1), Guesser(), Guesser()], [10, 10.0], 5).scores
    assert three["policy"].tolist()[1:] == ["Guesser(heads=0.5)", "Guesser(heads=0.5) #2"]
    assert three["mean"].tolist()[1:] == [alone.scores["mean"][0]] * 2


def test_a_deterministic_match_runs_once():
    problem = Bound(fields=(("deterministic", True),))
    assert sims.run(problem, Guesser(), 5, 50, compiled=False).scores["runs"].tolist() == [1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"horizon": None}, "no horizon of its own"),
        ({"horizon": 2.5}, "horizon should be a whole number"),
        ({"horizon": [10, 10**15 + 1]}, "horizon should be a whole number"),
        ({"horizon": float("nan")}, "horizon should be"),
        ({"horizon": []}, "empty"),
        ({"horizon": range(1, 100_002)}, "too many cells"),
        ({"runs": 0}, "runs should be"),
        ({"runs": True}, "runs should be"),
        ({"runs": 10**8 + 1}, "runs should be"),
        ({"runs": 10**8}, "results would need"),
        ({"seed": -1}, "seed should be"),
        ({"jobs": 0}, "jobs should be"),
        ({"precision": 5}, "precision should be"),
        ({"errors": "ignore"}, "errors should be"),
        ({"executor": "dask"}, "executor should be"),
        ({"policies": []}, "at least one policy"),
        ({"policies": Guesser}, r"build one, as Guesser\(\)"),
        ({"policies": Coin()}, "is not a policy"),
        ({"problems": [Coin(), Bound(fields=(("memory", 10**10),))]}, "needs about 10.0 GB"),
        ({"problems": Bound(fields=(("memory", 4 * 10**8),)), "jobs": 3}, "at most 2 jobs"),
    ],
)
def test_bad_input_is_refused_before_any_work(change, message, monkeypatch):
    monkeypatch.setattr(limits, "usable_memory", lambda: 10**9)
    blocks = watch_blocks(monkeypatch)
    with pytest.raises(sims.InputError, match=message):
        sims.run(**{"problems": Coin(), "policies": Guesser(), "horizon": 10, **change})
    assert not blocks


def test_default_jobs_shrink_to_fit_memory(monkeypatch):
    monkeypatch.setattr(limits, "usable_memory", lambda: 10**9)
    monkeypatch.setattr(limits, "usable_cores", lambda: 8)
    capacity, take = set(), scheduling.Schedule.take
    monkeypatch.setattr(scheduling.Schedule, "take", lambda s, n: capacity.add(n) or take(s, n))
    sims.run(Bound(fields=(("memory", 4 * 10**8),)), Guesser(), 5, 5)
    assert capacity == {2}


def test_a_failing_plugin_loses_no_other_cell():
    study = Coin(), {"bad": Broken(), "good": Guesser()}, 10, 5
    with pytest.raises(sims.PluginError, match=r"bad on .*family.py, line \d+: KeyError") as caught:
        sims.run(*study, compiled=False)
    kept = sims.run(*study, compiled=False, errors="keep")
    assert kept.scores["policy"].tolist() == ["good"]
    assert kept.failures[["policy", "error"]].to_numpy().tolist() == [["bad", str(caught.value)]]
    assert_same_numbers(caught.value.result, kept)


def test_a_nan_score_is_an_error():
    with pytest.raises(sims.PluginError, match="regret of run 0 is NaN"):
        sims.run(Walk(), Guesser().having(heads=np.nan), runs=3, jobs=1)


def test_one_long_run_gives_an_estimate_and_stops_at_ctrl_c():
    sims.run(Coin(), Guesser(), 10, 1)
    reports, blocks = [], []

    def interrupt(progress):
        if progress.seconds_left and not reports:
            reports.append(progress)
            _thread.interrupt_main()

    take = scheduling.Schedule._claim
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            scheduling.Schedule, "_claim", lambda *args: blocks.append(take(*args)) or blocks[-1]
        )
        with pytest.raises(KeyboardInterrupt):
            sims.run(Coin(), Guesser(), 1e14, 1, progress=interrupt)
    assert 1e4 < reports[0].seconds_left < 1e9
    assert 0 < reports[0].fraction < 0.01
    steps = -1
    for _ in range(100):  # the worker has stopped once its count of steps stands still
        if steps == (steps := blocks[0].signals[1]):
            break
        time.sleep(0.1)
    else:
        blocks[0].signals[0] = 1
        pytest.fail("the run went on")


def test_blas_has_one_thread_during_a_run_only():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    during = []

    @dataclass(frozen=True)
    class Nosy(Guesser):
        def guess(self, rng):
            during.append(threads())
            return True

    with threadpool_limits(2):
        before = threads()
        sims.run(Coin(), Nosy(), 1, 1, compiled=False)
        assert (during, threads()) == ([{1}], before)


def test_precision_is_met_with_the_same_numbers_for_any_jobs():
    one, two = (sims.run(Walk(), Guesser(), precision=0.01, jobs=jobs) for jobs in (1, 3))
    assert_same_numbers(one, two)
    row = one.ranking().iloc[0]
    assert 0.007 < max(row["high"] / row["mean"] - 1, 1 - row["low"] / row["mean"]) <= 0.01


def test_precision_holds_for_the_long_end_of_a_skewed_interval():
    class Skewed(Walk):
        def simulate(self, policy, run):
            run.scores[0, :] = run.feedback.lognormal(0, 1.2)

    for seed in range(10):
        result = sims.run(Skewed(), Guesser(), seed=seed, precision=0.3, compiled=False)
        row = result.ranking().iloc[0]
        assert row["high"] <= 1.3 * row["mean"]


def test_precision_stops_at_the_cap_and_says_so():
    result = sims.run(Walk(), Guesser(), runs=1005, precision=1e-6)
    assert result.scores["runs"][0] == 1005
    assert "short of precision" in result.notes["note"].iloc[-1]


@pytest.mark.parametrize("side", ["horizon", "policies"])
def test_an_endless_list_is_refused_at_once(side):
    endless = {"horizon": range(1, 10**12), "policies": iter(Guesser, None)}
    with pytest.raises(sims.InputError, match="too many cells"):
        sims.run(Coin(), **{"policies": Guesser(), "horizon": 1, side: endless[side]})


def test_helpers_leave_code_that_the_study_finds(tmp_path, monkeypatch):
    monkeypatch.setenv("REGRETLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(kernels, "_OBTAINED", {})
    monkeypatch.setattr(compile_ahead, "FEWEST", 2)
    policies = [bandits.KFailure(), bandits.MRun()]
    cells = plan(bandits.InfiniteArms(), policies, 100, 1, 0, None, None).cells
    with compile_ahead.compiling_ahead(cells, jobs=2):
        deadline = time.monotonic() + 120
        while not cells[1].simulator.is_cached() and time.monotonic() < deadline:
            time.sleep(0.1)
    assert [cell.simulator.is_cached() for cell in cells] == [False, True]


def test_the_study_and_its_helper_compile_from_opposite_ends(monkeypatch):
    class Mine(bandits.MRun):
        pass

    helpers = Mock()
    monkeypatch.setattr(compile_ahead, "FEWEST", 3)
    monkeypatch.setattr(compile_ahead, "process_pool", lambda size: helpers)
    monkeypatch.setattr(compile_ahead.Simulator, "is_cached", lambda self: False)
    policies = {"a": bandits.KFailure(1), "b": bandits.MRun(), "like a": bandits.KFailure(2)}
    cells = plan(bandits.InfiniteArms(), policies | {"mine": Mine()}, 100, 1, 0, None, None).cells
    with compile_ahead.compiling_ahead(cells, jobs=2) as in_order:
        assert [cell.policy.label for cell in in_order] == ["mine", "b", "a", "like a"]
    sent = [call.args[1].match for call in helpers.submit.call_args_list]
    assert sent == [cells[0].match, cells[1].match]
