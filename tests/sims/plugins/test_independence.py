"""Nothing that a plug-in does in one run reaches another, and its randomness follows the seed."""

import random
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sims
from tests.sims.toys import Coin, Guesser

HEAD = """
import random, os, itertools, numba, numpy as np, sims
from dataclasses import dataclass, field
from scipy import stats
"""


def plugin(source):
    module = types.ModuleType("plugin")
    exec(HEAD + source, vars(module))
    return module


def finals(policy, runs=5, problem=None, **options):
    return sims.run(problem or Coin(1.0), policy, 10, runs, **options).finals["value"].tolist()


# Each is wrong on its first four guesses.
COUNTING = {
    "on self": """
class P(sims.Policy):
    def __init__(self): self.seen = np.zeros(1)
    def guess(self, rng):
        self.seen += 1
        return self.seen[0] > 4""",
    "a number on self": """
class P(sims.Policy):
    seen = 0
    def guess(self, rng):
        self.seen += 1
        return self.seen > 4""",
    "in a parameter": """
@dataclass(frozen=True)
class P(sims.Policy):
    seen: list = field(default_factory=list)
    def guess(self, rng):
        self.seen.append(0)
        return len(self.seen) > 4""",
    "in a tuple of arrays": """
@dataclass(frozen=True)
class P(sims.Policy):
    seen: tuple = (np.zeros(1), np.zeros(1))
    def guess(self, rng):
        self.seen[1][0] += 1
        return self.seen[1][0] > 4""",
    "on the class, through self": """
class P(sims.Policy):
    seen = np.zeros(1)
    def guess(self, rng):
        self.seen[0] += 1
        return self.seen[0] > 4""",
    "on the class": """
class P(sims.Policy):
    seen = 0
    def guess(self, rng):
        P.seen += 1
        return P.seen > 4""",
    "in a global": """
seen = 0
class P(sims.Policy):
    def guess(self, rng):
        global seen
        seen += 1
        return seen > 4""",
    "in a global object": """
class Box: pass
box = Box(); box.counts = {"all": [0]}
class P(sims.Policy):
    def guess(self, rng):
        box.counts["all"][0] += 1
        return box.counts["all"][0] > 4""",
    "in a default": """
class P(sims.Policy):
    def guess(self, rng, seen=[]):
        seen.append(0)
        return len(seen) > 4""",
    "in a closure": """
def counter():
    seen = 0
    def count():
        nonlocal seen
        seen += 1
        return seen
    return count
class P(sims.Policy):
    def __init__(self): self.count = counter()
    def guess(self, rng): return self.count() > 4""",
}


@pytest.mark.parametrize("compiled", [None, False])
@pytest.mark.parametrize("where", COUNTING)
def test_each_run_starts_afresh(where, compiled):
    policy = plugin(COUNTING[where]).P()
    assert finals([policy, policy], compiled=compiled) == finals(policy, 10) == [4] * 10


def test_a_leak_that_cannot_be_undone_is_refused():
    source = """
seen = itertools.count(1)
class P(sims.Policy):
    def guess(self, rng): return next(seen) > 4"""
    with pytest.raises(sims.PluginError, match="other scores when it was played again"):
        finals(plugin(source).P())


def test_a_leak_that_shows_late_is_refused():
    source = """
log = []
class P(sims.Policy):
    def guess(self, rng):
        log.append(0)
        return len(log) > 105"""
    with pytest.raises(sims.PluginError, match="other scores when it was played again"):
        finals(plugin(source).P(), runs=11)


def test_a_log_gets_each_step_once():
    module = plugin("log = []\nclass P(sims.Policy):\n def guess(s, rng): return log.append(1)")
    finals(module.P(), runs=7)
    assert len(module.log) == 70


def test_a_problem_is_copied_too():
    source = """
class Worn(sims.Problem):
    def __init__(self): self.wear = [0]
    def simulate(self, policy, run):
        self.wear[0] += 1
        run.scores[0, -1] = self.wear[0]"""
    assert finals(Guesser(), problem=plugin(source).Worn()) == [1] * 5


DRAWS = {
    "np.random": ("", "np.random.choice(2)"),
    "random": ("", "random.random() < 0.5"),
    "an imported function": ("from random import getrandbits", "getrandbits(1)"),
    "scipy": ("", "stats.bernoulli.rvs(0.5)"),
    "a global generator": ("own = np.random.default_rng()", "own.integers(2)"),
    "a generator on self": ("", "self.own.integers(2)"),
    "a seeded generator on self": ("", "self.seeded.random() < 0.5"),
    "a new generator": ("", "np.random.default_rng().integers(2)"),
    "njit": ("flip = numba.njit(lambda: np.random.rand() < 0.5)", "flip()"),
}


@pytest.mark.parametrize("source", DRAWS)
def test_randomness_follows_the_seed_and_differs_between_runs(source):
    before, draw = DRAWS[source]
    text = f"""{before}
class P(sims.Policy):
    def __init__(self): self.own, self.seeded = np.random.default_rng(), random.Random(0)
    def guess(self, rng): return {draw}"""
    state = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first = finals(plugin(text).P(), 30)
    with ThreadPoolExecutor(3) as pool:
        assert finals(plugin(text).P(), 30, executor=pool) == first
    assert finals(plugin(text).P(), 30, seed=1) != first
    assert 1 < np.std(first) < 2.3  # that of a binomial is 1.58
    assert state == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


@pytest.mark.parametrize("draw", ["os.urandom(1)[0] % 2", "random.Random().random() < 0.5"])
def test_randomness_that_cannot_follow_the_seed_is_refused(draw):
    policy = plugin(f"class P(sims.Policy):\n def guess(self, rng): return {draw}").P()
    with pytest.raises(sims.PluginError, match="draw only from the rng"):
        sims.run(Coin(1.0), policy, 200, 2)
