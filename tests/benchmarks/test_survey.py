"""Every export and feature, at three sizes, through Python, a study file and the command."""

import json
import re
import time
from pathlib import Path

import pytest

import sims
from sims.command import main
from tests.benchmarks.survey.cases import FEATURES, exports, size_of
from tests.benchmarks.survey.size import LARGE, SMALL, USUAL, built

STATUS = Path("/proc/self/status")
LONGEST_REPEATED = 1.0  # seconds: a slower baseline is timed once, for all the cases that share it
QUADRATIC = {  # they compare every row with every other
    "active.ExpectedErrorReduction",
    "active.ExpectedInformationGain",
    "active.MaxHerding",
}


@pytest.fixture(scope="module", autouse=True)
def _cold_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REGRETLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def baselines():
    return {}


def seconds(function, rounds=1):
    """The best CPU time of some rounds; of only one, if that is slow."""
    times = []
    while len(times) < rounds and sum(times) < 0.3:
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def in_turns(ours, theirs):
    """The best time of each, taken in turns so that a change in the machine's load meets both."""
    pairs = []
    while len(pairs) < 3 or (len(pairs) < 15 and sum(map(sum, pairs)) < 2):
        pairs.append((seconds(ours), seconds(theirs)))
    return map(min, zip(*pairs, strict=True))


def megabytes(name):
    return int(re.search(rf"{name}:\s+(\d+)", STATUS.read_text())[1]) / 1000


def as_toml(value):
    if not isinstance(value, dict):
        return json.dumps(value)
    return "{" + ", ".join(f"{key} = {as_toml(item)}" for key, item in value.items()) + "}"


def simulation(size):
    problem = size.in_memory() if size.in_memory else built(size.problem)
    policy = built(size.policy)
    return lambda: sims.run(problem, policy, size.horizon, runs=1, jobs=1)


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    assert not stop.value.code


@pytest.mark.skipif(not STATUS.exists(), reason="reads peak memory from /proc")
@pytest.mark.parametrize("name", [*exports(), *FEATURES])
def test_export(benchmark, baselines, tmp_path, name):
    small, usual, large = (size_of(name, scale) for scale in (SMALL, USUAL, LARGE))
    figures = {"export": name, "size": large.text, "baseline": large.baseline}
    figures["first"] = seconds(simulation(small))
    figures["small"] = seconds(simulation(small), rounds=5)

    if name != "active.Estimator":  # a study file cannot hold a scikit-learn object
        study = tmp_path / "study.toml"
        parts = {
            "horizon": small.horizon,
            "runs": 2,
            "problem": small.problem,
            "policy": small.policy,
        }
        study.write_text("\n".join(f"{key} = {as_toml(value)}" for key, value in parts.items()))
        sims.load_study(study).run(jobs=1)
        figures["study"] = seconds(lambda: sims.load_study(study).run(jobs=1), rounds=3)
        figures["command"] = seconds(lambda: command("run", study, "--out", tmp_path / "out"))

    tenth, whole = simulation(usual), simulation(large)
    tenth()
    figures["usual"] = seconds(tenth, rounds=3)
    Path("/proc/self/clear_refs").write_text("5")  # restarts the high-water mark
    before = megabytes("VmRSS")
    whole()
    figures["memory"] = megabytes("VmHWM") - before
    figures["large"] = benchmark.pedantic(seconds, (whole, 3), rounds=1)
    if large.time_baseline:
        if (large.text, large.baseline) not in baselines:
            job, share = large.time_baseline()
            job()
            baselines[large.text, large.baseline] = job, share, seconds(job)
        job, share, theirs = baselines[large.text, large.baseline]
        if theirs < LONGEST_REPEATED:
            figures["large"], theirs = in_turns(whole, job)
        figures["theirs"] = theirs / share
    benchmark.extra_info.update(figures)
    assert figures["large"] < 30 * figures["usual"] or name in QUADRATIC
