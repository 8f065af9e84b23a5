"""Toy problems that show what the engine does with them, and ways to compare results."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import sims
from sims.engine.blocks import Simulator
from tests.sims.toys import Coin, Guesser


@dataclass(frozen=True)
class Bound(Coin):
    """A coin whose match has the given fields."""

    fields: tuple = ()

    def bind(self, policy, horizon):
        return replace(super().bind(policy, horizon), **dict(self.fields))


@dataclass(frozen=True)
class Walk(sims.Problem):
    """Scores that round differently in each order of summing, two metrics, and every extra."""

    def bind(self, policy, horizon):
        extras = {"details": 1, "notes": ("a note",), "told": ("horizon",)}
        return sims.Match(self, policy, horizon or 3, ("regret", "number"), **extras)

    def simulate(self, policy, run):
        level = run.instance.random()
        for point in range(len(run.steps)):
            level += run.feedback.exponential() * policy.heads
            run.scores[0, point], run.scores[1, point] = level, run.number
        run.details[0] = level

    def references(self, steps):
        return {"root": np.sqrt(steps)}

    def charts(self, policy, first, mean):
        points = pd.DataFrame({"series": ["first", "mean"], "x": [0, 1], "y": [*first, *mean]})
        return [sims.Chart("Levels", "bars", "x", "y", points)]

    def tables(self, curves):
        return {"Rows": pd.DataFrame({"name": ["007"], "rows": [len(curves)]})}


@dataclass(frozen=True)
class Broken(Guesser):
    def guess(self, rng):
        raise KeyError("oops")


def assert_same_numbers(one, other):
    for name in "scores", "curves", "finals", "charts", "remeasured":
        left, right = (
            getattr(each, name).drop(columns=["seconds", "compiled"], errors="ignore")
            for each in (one, other)
        )
        pd.testing.assert_frame_equal(left, right, check_exact=True)


def watch_blocks(monkeypatch):
    """A list that gets (policy, first run, last run) for each block simulated from now on."""
    blocks, simulate = [], Simulator.simulate

    def watched(self, first, last, signals):
        blocks.append((self.match.policy, first, last))
        return simulate(self, first, last, signals)

    monkeypatch.setattr(Simulator, "simulate", watched)
    return blocks


def count_runs(blocks):
    return sum(last - first for _, first, last in blocks)
