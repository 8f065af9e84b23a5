"""What becomes of plug-ins that cannot be compiled, and of typos."""

import os
import traceback
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

import active
import bandits
import experts
import sims
from sims.compiling import kernels
from sims.engine import processes
from sims.errors import CannotCompile

ARMS = bandits.BernoulliArms([0.3, 0.5, 0.6])


@dataclass(frozen=True)
class Exact(bandits.IndexPolicy):
    def index(self, pulls, mean, variance, t):
        return mean + float(Fraction(1, int(pulls)))


@dataclass(frozen=True)
class ExactRule(experts.Rule):
    def start(self, experts):
        return np.zeros(experts)

    def update(self, state, round):
        state += round.regrets

    def choose(self, state, round, rng):
        round.weights[:] = float(Fraction(1, 3))


@dataclass(frozen=True)
class ExactRanker(active.RandomPairs):
    def order(self, state, answers):
        return np.arange(int(Fraction(answers.items)))


def test_only_the_cell_that_cannot_be_compiled_runs_plainly():
    result = sims.run(ARMS, [Exact(), bandits.UCB1()], 200, runs=3)
    assert result.summary().sort_values("policy")["compiled"].tolist() == [False, True]
    (note,) = result.notes["note"]
    line = Exact.index.__code__.co_firstlineno + 1
    for part in f"test_fallback.py, line {line}", "Fraction(1,", "Write instead", "10 to 100 times":
        assert part in note


def test_a_refusal_is_a_few_lines_with_no_chain():
    with pytest.raises(CannotCompile, match="compiled=False") as refused:
        sims.run(ARMS, Exact(), 200, runs=3, compiled=True)
    shown = "".join(traceback.format_exception(refused.value))
    assert shown.count("Traceback") == 1
    assert len(shown.splitlines()) < 20


@pytest.mark.parametrize(
    "use",
    [
        lambda **way: bandits.Live(Exact(), 3, **way).choose(),
        lambda **way: experts.Live(ExactRule(), 3, **way),
        lambda **way: active.rank(5, lambda a, b: a < b, 6, ranker=ExactRanker(), **way),
    ],
    ids=["bandits", "experts", "ranking"],
)
def test_live_use_falls_back_too(use):
    with pytest.warns(UserWarning, match="Ran as plain Python"):
        use()
    with pytest.raises(CannotCompile):
        use(compiled=True)


class WrongName(bandits.IndexPolicy):
    def index(self, pulls, mean, variance, t):
        return maen  # noqa: F821


class WrongFunction(bandits.IndexPolicy):
    def index(self, pulls, mean, variance, t):
        return np.sqr(mean)


class WrongAttribute(bandits.Policy):
    def start(self, arms):
        self.counts = np.zeros(arms)

    def choose(self, state, t, rng):
        return self.conts.argmin()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (WrongName(), "NameError: name 'maen' is not defined"),
        (WrongFunction(), "AttributeError: module 'numpy' has no attribute 'sqr'"),
        (WrongAttribute(), "AttributeError: 'WrongAttribute' object has no attribute 'conts'"),
    ],
)
@pytest.mark.parametrize("compiled", [None, True])
def test_a_typo_is_pythons_error_before_any_compiling(policy, message, compiled, monkeypatch):
    monkeypatch.setattr(kernels, "global_compiler_lock", None)
    with pytest.raises(sims.PluginError, match=message) as raised:
        sims.run(ARMS, policy, 100, compiled=compiled)
    assert "test_fallback.py" in str(raised.value)


@dataclass(frozen=True)
class TellsItsProcess(bandits.Policy):
    parent: int

    def choose(self, state, t, rng):
        return 0 if os.getpid() == self.parent else 2


def test_a_long_plain_cell_is_spread_over_processes_with_the_same_numbers(monkeypatch):
    alone = sims.run(ARMS, Exact(), 300, runs=40, jobs=1)
    monkeypatch.setattr(processes, "LONG", 0)
    policies = {"Exact": Exact(), "teller": TellsItsProcess(os.getpid())}
    finals = sims.run(ARMS, policies, 300, runs=40, jobs=2).finals.groupby("policy")["value"]
    assert finals.get_group("Exact").tolist() == alone.finals["value"].tolist()
    assert finals.get_group("teller").min() == 0
