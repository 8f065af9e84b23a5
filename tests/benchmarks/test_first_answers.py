"""The time from an edit, or from an empty cache, to a first answer."""

import itertools
import shutil
import time

import numba
import numpy as np
import pytest

import active
import bandits
import experts
import sims
from tests.benchmarks import plain
from tests.benchmarks.test_commands import forecasts, matches, measured, pool

INDEX = """
class Edited(bandits.IndexPolicy):
    rises_with_t = is_monotone = {declared}

    def index(self, pulls, mean, variance, t):
        return mean + np.sqrt(EDIT * np.log(t) / pulls)
"""
POLICY = """
class Edited(bandits.Policy):
    def start(self, arms):
        self.counts, self.sums = np.zeros(arms), np.zeros(arms)

    def choose(self, state, t, rng):
        if t < len(self.counts):
            return t
        return np.argmax(self.sums / self.counts + np.sqrt(EDIT * np.log(t) / self.counts))

    def update(self, state, arm, reward):
        self.counts[arm] += 1
        self.sums[arm] += reward
"""
RULE = """
class Edited(experts.Rule):
    def start(self, experts):
        return np.zeros(experts)

    def choose(self, state, round, rng):
        round.weights[:] = np.exp(EDIT * (state - state.max()))

    def update(self, state, round):
        state += round.regrets
"""
STRATEGY = """
class Edited(active.Strategy):
    def rate(self, state, view, candidates, rng):
        return -view.estimate(candidates).max(axis=1) ** EDIT
"""
ARMS = bandits.BernoulliArms([0.3, 0.5, 0.6])
EDITS = (1 + time.time() % 1 + step / 1000 for step in itertools.count())  # none is in the cache


@pytest.mark.parametrize(
    ("case", "text", "problem", "horizon", "target"),
    [
        ("index", INDEX.format(declared=False), ARMS, 1000, 1),
        ("declared index", INDEX.format(declared=True), ARMS, 1000, 1),
        ("policy", POLICY, ARMS, 1000, 1 / 4),
        ("expert rule", RULE, experts.NoisyExperts(20), 500, 1 / 4),
        ("query strategy", STRATEGY, active.Gaussians(rows=200), 30, 1 / 4),
    ],
    ids=["index", "declared", "policy", "rule", "strategy"],
)
def test_an_edit_in_a_live_process(race, case, text, problem, horizon, target):
    def edit():
        scope = {"np": np, "active": active, "bandits": bandits, "experts": experts}
        exec(text.replace("EDIT", repr(next(EDITS))), scope := scope | {"__name__": __name__})
        sims.run(problem, scope["Edited"](), horizon, runs=10, compiled=True)

    def compile_again():
        numba.njit(error_model="numpy")(plain.ucb1.py_func)(np.ones(3), 9, np.random.default_rng())

    baseline = "numba compiling plain.ucb1 again"
    race(f"From an edited {case} to a result", edit, baseline, compile_again, target, rounds=5)


def race_commands(race, case, folder, change, arguments, most):
    """The same command, after ``change`` and as it is, each time with a new output."""
    names = (f"out{number}" for number in itertools.count())

    def as_it_is():
        measured(arguments.replace("{}", next(names)).split(), folder)

    def changed():
        change()
        as_it_is()

    race(case, changed, "the same, warm", as_it_is, 1 / most, rounds=2, timer=time.perf_counter)


def emptier(folder):
    return lambda: shutil.rmtree(folder / "cache", ignore_errors=True)


def test_the_command_after_an_edit(race, tmp_path):
    measured(["new", "mine"], tmp_path)
    text = (file := tmp_path / "mine" / "my_policy.py").read_text()

    def edit():
        file.write_text(text.replace("self.c *", f"self.c * {next(EDITS)} *"))

    case, line = "regretlab run after a one-line edit", "run mine/study.toml --out {}"
    race_commands(race, case, tmp_path, edit, line, 1.6)


@pytest.mark.parametrize(
    ("line", "make"),
    [
        ("blend table.csv --target y --out {}", forecasts),
        ("suggest table.csv --label label --out {}.csv", pool),
        ("rank table.csv --next 20 --out {}.csv", matches),
    ],
    ids=["blend", "suggest", "rank"],
)
def test_a_small_file_from_an_empty_cache(race, tmp_path, line, make):
    make(300, np.random.default_rng(0)).to_csv(tmp_path / "table.csv", index=False)
    case = f"regretlab {line.split()[0]} on 300 rows, from an empty cache"
    race_commands(race, case, tmp_path, emptier(tmp_path), line, 1.6)


def test_the_first_study_from_an_empty_cache(race, tmp_path):
    case, line = "regretlab run infinite-arms, from an empty cache", "run infinite-arms --out {}"
    race_commands(race, case, tmp_path, emptier(tmp_path), line, 3)
