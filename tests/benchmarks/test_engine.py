import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import bandits
import sims
from tests.benchmarks.limits import at_most, within
from tests.sims.engine.clusters import local_client

ARMS = bandits.BernoulliArms(np.linspace(0.1, 0.9, 10))
COMMAND = Path(sys.executable).with_name("regretlab")
TINY = """
horizon = 1000
runs = 10
problem = { use = "bandits.InfiniteArms", beta = 1 }
policy = [{ use = "bandits.TwoTarget" }, { use = "bandits.KFailure" }]
"""


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peak_megabytes(code):
    # A child's ru_maxrss starts from its parent's, so it reads its own high-water mark.
    script = f"{code}\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return int(done.stdout.split()[-1]) / 1000


def test_fixed_cost_of_a_call(benchmark):
    def call():
        sims.run(ARMS, bandits.UCBV(), 10, 1, jobs=1)

    within(benchmark, "A warm sims.run of ten pulls", 0.002, call, time.process_time, rounds=50)


def test_many_small_cells(benchmark):
    swept = sims.sweep(bandits.UCBV(), {"exploration": np.linspace(0.1, 2, 1000)})
    sims.run(ARMS, bandits.UCBV(), 1000, 1)

    def share_outside():
        start = time.perf_counter()
        inside = sims.run(ARMS, swept, 1000, 100, jobs=1).summary()["seconds"].sum()
        return 1 - inside / (time.perf_counter() - start)

    share = benchmark.pedantic(share_outside, rounds=1)
    case = "1,000 cells of 100 runs of 1,000 pulls: time outside the compiled loops"
    at_most(benchmark, case, 100 * share, 20, "%")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_of_a_million_runs(benchmark, tmp_path):
    code = (
        "import bandits, sims\n"
        "result = sims.run(bandits.InfiniteArms(beta=1), bandits.TwoTarget(), 100, 10**6)\n"
        f"result.save({str(tmp_path)!r})"
    )
    peak = benchmark.pedantic(peak_megabytes, (code,), rounds=1)
    at_most(benchmark, "1,000,000 runs of 100 pulls, saved: peak memory", peak, 1000, "MB")


def test_help(benchmark):
    def ask():
        subprocess.run([COMMAND, "--help"], capture_output=True, check=True)

    within(benchmark, "regretlab --help", 0.5, ask, children_seconds)


def test_tiny_study_from_command_to_report(benchmark, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY)
    folders = (tmp_path / str(number) for number in range(9))

    def run():
        arguments = [COMMAND, "run", tmp_path / "tiny.toml", "--out", next(folders)]
        subprocess.run(arguments, capture_output=True, check=True)

    within(benchmark, "A tiny study, from command to report", 3.0, run, children_seconds)


@pytest.fixture(scope="module")
def client():
    with local_client(1) as client:
        yield client


def test_dask_on_long_blocks(race, client):
    study = ARMS, bandits.Exp3(), 2 * 10**7, 4
    race(
        "Dask, one worker: 4 runs of 20,000,000 pulls",
        lambda: sims.run(*study, executor=client),
        "one thread",
        lambda: sims.run(*study, jobs=1),
        target=1 / 1.1,
        rounds=2,
        timer=time.perf_counter,
    )


def test_dask_cost_of_a_block(benchmark, client, monkeypatch):
    """The busier of the scheduler and the client sets how many workers can be fed."""
    monkeypatch.setattr("sims.engine.remote.RemoteWorkers.block_seconds", 0)
    blocks = 500

    def run():  # the scheduler runs in this process, so its time counts too
        sims.run(ARMS, bandits.UCBV(), 1000, blocks, executor=client)

    case = f"Dask's scheduler and client, handing out {blocks} blocks"
    within(benchmark, case, blocks * 0.01, run, time.process_time, rounds=1)
