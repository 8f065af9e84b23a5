import multiprocessing
import os
import shutil
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import sims
from sims.command import main
from sims.engine.remote import RemoteWorkers
from sims.studies.classes import find_class
from tests.sims.engine.clusters import local_client
from tests.sims.engine.family import Broken, Walk, assert_same_numbers
from tests.sims.toys import Coin, Guesser

PLUGIN = """
from __future__ import annotations
import time
from dataclasses import dataclass
import sims
import doubling

@dataclass
class Total(sims.State):
    value: float

@dataclass(frozen=True)
class Lookup(sims.Problem):
    table: sims.Vector

    def simulate(self, policy, run):
        total = Total(0.0)
        total.value += doubling.twice(self.table[run.feedback.integers(0, len(self.table))])
        run.scores[0, -1] = total.value * policy.heads

@dataclass(frozen=True)
class Slow(Lookup):
    def simulate(self, policy, run):
        time.sleep(0.02)
        Lookup.simulate(self, policy, run)
"""


def problem_whose_files_are_gone(folder, name):
    folder.mkdir()
    (folder / "lookup.py").write_text(PLUGIN)
    (folder / "doubling.py").write_text("def twice(x):\n    return 2 * x\n")
    problem = find_class(f"lookup.py:{name}", folder)(np.linspace(0, 1, 50_000))
    shutil.rmtree(folder)
    return problem


def test_a_thread_pool_of_ones_own():
    with ThreadPoolExecutor(2) as pool:
        result = sims.run(Walk(), Guesser(), runs=2000, executor=pool)
    assert_same_numbers(result, sims.run(Walk(), Guesser(), runs=2000))


def test_a_process_pool_gets_plugins_and_data_and_reports_faults(tmp_path):
    problem = problem_whose_files_are_gone(tmp_path / "gone", "Lookup")
    study = problem, sims.sweep(Guesser(), {"heads": np.linspace(0, 1, 20)}), 1, 30
    arrays = []

    class Counting(ProcessPoolExecutor):
        def submit(self, function, order, sent):
            arrays.extend(each for each in sent.values() if isinstance(each, np.ndarray))
            return super().submit(function, order, sent)

    with Counting(1, multiprocessing.get_context("spawn")) as pool:
        assert_same_numbers(sims.run(*study, executor=pool), sims.run(*study))
        assert len(arrays) in (1, 2)  # two tasks are out before the first answer
        with pytest.raises(sims.PluginError, match=r"family.py, line \d+: KeyError"):
            sims.run(Coin(), Broken(), 5, compiled=False, executor=pool)
    with pytest.raises(sims.RegretlabError, match="the executor lost"):
        sims.run(Coin(), Guesser(), 5, executor=pool)


@pytest.fixture(scope="module")
def client():
    with local_client(2) as client:
        yield client


def test_a_dask_cluster_gives_the_same_numbers_though_a_worker_is_killed(
    client, tmp_path, monkeypatch
):
    problem = problem_whose_files_are_gone(tmp_path / "gone", "Slow")
    study = {"problems": problem, "policies": [Guesser(), Guesser(1)], "horizon": 1, "runs": 60}
    victim, killed, answers = min(client.run(os.getpid).values()), [], []
    outcome = RemoteWorkers.outcome

    def kill_midway(self, task, future):
        answers.append(future.result())
        if len(answers) == 8:
            os.kill(victim, signal.SIGKILL)
            killed.append(len(self.running))
        return outcome(self, task, future)

    monkeypatch.setattr(RemoteWorkers, "outcome", kill_midway)
    monkeypatch.setattr(RemoteWorkers, "block_seconds", 0.1)
    result = sims.run(**study, compiled=False, executor=client.get_executor())
    assert killed[0] > 0
    assert victim not in client.run(os.getpid).values()
    assert not any(isinstance(answer, list) for answer in answers)  # nobody asked for a payload
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    assert_same_numbers(result, sims.run(**study, compiled=False))


def test_the_command_uses_a_scheduler(client, tmp_path, monkeypatch):
    monkeypatch.setattr(sims.Result, "report", lambda *args, **options: None)
    study = tmp_path / "coin.toml"
    study.write_text(
        'horizon = 50\nproblem.use = "tests.sims.toys.Coin"\npolicy.use = "tests.sims.toys.Guesser"'
    )
    expected, address = sims.run(Coin(), Guesser(), 50), client.scheduler.address
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    with pytest.raises(SystemExit, match="0"):
        main(["run", str(study), "--out", str(tmp_path / "out"), "--scheduler", address])
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before
    pd.testing.assert_frame_equal(sims.load(tmp_path / "out").curves, expected.curves)


def test_a_worker_on_another_python_is_refused(monkeypatch):
    monkeypatch.setattr("sims.engine.remote.versions", lambda: ("CPython 3.4", ""))
    python = "{}.{}".format(*sys.version_info)
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        pytest.raises(sims.InputError, match=f"CPython {python} and the study CPython 3.4"),
    ):
        sims.run(Coin(), Guesser(), 5, executor=pool)


def test_a_study_stops_and_says_so_when_its_cluster_has_ended(tmp_path, monkeypatch):
    monkeypatch.setattr("sims.engine.cluster._POLL_SECONDS", 0.2)
    problem = problem_whose_files_are_gone(tmp_path / "gone", "Slow")
    with local_client(1) as client:

        def end_it(progress):
            if progress.fraction:  # not before: a study waits for a cluster's first worker
                client.cluster.scale(0)

        with pytest.raises(sims.RegretlabError, match="has had no workers"):
            sims.run(
                problem, Guesser(), 1, 100_000, compiled=False, executor=client, progress=end_it
            )
