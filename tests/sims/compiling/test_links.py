"""A plug-in is called through pointers until it is worth compiling into its loop."""

import contextlib
import time

import numpy as np
import pytest

import active
import bandits
import experts
import sims
from sims.compiling import kernels
from sims.engine import linked_time

INDEX = """
class Edited(bandits.IndexPolicy):
    rises_with_t = is_monotone = True

    def index(self, pulls, mean, variance, t):
        return mean + np.sqrt(EDIT * np.log(t) / pulls) + variance / pulls
"""
RULE = """
class Edited(experts.Rule):
    def start(self, experts):
        return np.zeros(experts)

    def choose(self, state, round, rng):
        round.weights = np.exp(EDIT * (state - state.max()))

    def update(self, state, round):
        state += round.regrets
"""
STRATEGY = """
class Edited(active.Strategy):
    def rate(self, state, view, candidates, rng):
        return EDIT * rng.random(len(candidates)) - view.estimate(candidates).max(axis=1)
"""
ARMS = bandits.BernoulliArms(np.linspace(0.1, 0.6, 60))


def edited(text, value):
    """No cache has it, because of a constant that changes nothing."""
    scope = {"np": np, "active": active, "bandits": bandits, "experts": experts}
    text = text.replace("EDIT", f"({value} + 0 * float({time.time_ns()}))")
    exec(text, scope := scope | {"__name__": __name__})
    return scope["Edited"]()


@contextlib.contextmanager
def loops_compiled():
    keys, keep = [], kernels._kept
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "_kept", lambda key, made: keys.append(key) or keep(key, made))
        yield keys


def curves(problem, policy, horizon):
    return sims.run(problem, policy, horizon, runs=4, compiled=True).curves["mean"].tolist()


@pytest.mark.parametrize(
    ("text", "problem", "horizon"),
    [
        (INDEX, ARMS, 30_000),
        (RULE, experts.NoisyExperts(20), 300),
        (STRATEGY, active.Gaussians(rows=100), 20),
    ],
    ids=["index", "rule", "strategy"],
)
def test_an_edit_compiles_no_loop_and_fusing_changes_no_bit(text, problem, horizon, monkeypatch):
    before = curves(problem, edited(text, 0.1), horizon)
    policy = edited(text, 0.7)
    with loops_compiled() as loops:
        linked = curves(problem, policy, horizon)
        assert not loops
        monkeypatch.setattr(linked_time, "WORTH_FUSING", 1e-9)
        fused = curves(problem, policy, horizon)
        assert len(loops) == 1
    assert fused == linked != before


def test_a_run_that_is_cut_short_to_be_fused_starts_again(monkeypatch):
    policy, cut_short, cuts = edited(INDEX, 0.7), linked_time.cut_short, []
    whole = curves(ARMS, policy, 3_000_000)

    @contextlib.contextmanager
    def at_once(signals, after, unless_past):
        with cut_short(signals, 0.001, np.inf if unless_past else 0) as was_cut:
            yield was_cut
        cuts.extend(was_cut)

    monkeypatch.setattr(linked_time, "cut_short", at_once)
    assert curves(ARMS, policy, 3_000_000) == whole
    assert cuts
