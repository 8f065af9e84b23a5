"""Play a plug-in's uncompiled runs so that none can tell that another took place.

Each run gets fresh copies, and every generator in reach is seeded from the run. A plug-in may
also keep something in a global or on a class. That can be a harmless log or memo, so where it
changes, the first run is played again. If the scores differ, it is put back after every run.
"""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from sims.compiling.primitives import reseed_numba
from sims.engine.seeds import run_streams
from sims.errors import PluginError
from sims.plugins import randomness
from sims.plugins.copies import Copier
from sims.plugins.dependencies import Dependencies
from sims.plugins.snapshots import Snapshot
from sims.protocol import Match, Run


class Isolation:
    """Stands in for a match's problem."""

    def __init__(self, match: Match, seed: int, runs: int) -> None:
        pair = match.problem, match.policy
        self.dependencies, self._copier = Dependencies(*pair), Copier(pair, *pair)
        self._seed, self._runs, self._played = seed, runs, 0
        self._first: Run | None = None
        self._start: Snapshot | None = None
        self._is_reset = False

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Runs are played inside this."""
        with randomness.restoring(self.dependencies.generators) as self._generators:
            yield

    def simulate(self, policy: Any, run: Run) -> None:
        self._start = self._start or Snapshot(self.dependencies.outside)
        self._play(run)
        self._played += 1
        if self._is_reset:
            self._start.restore()
            return
        if self._first is None:
            self._first = dataclasses.replace(run, scores=run.scores.copy())
        is_due = self._played.bit_count() == 1 or run.number == self._runs - 1
        is_opaque = self.dependencies.is_opaque or self._copier.shares_something
        if is_due and ((is_opaque and self._played == 1) or self._start.has_changed()):
            self._check(self._first, self._start, run)

    def is_self_contained(self) -> bool:
        has_run = self._start is not None and not self._is_reset and not self._start.has_changed()
        return has_run and not self._copier.shares_something

    def _check(self, first: Run, start: Snapshot, latest: Run) -> None:
        now = Snapshot(self.dependencies.outside)
        if self._repeats(first, latest):
            now.restore()  # so that a log has each run once
            return
        start.restore()
        self._is_reset = self._played == 1 and self._repeats(first, latest)
        start.restore()
        if not self._is_reset:
            raise PluginError(
                f"run {first.number} gave other scores when it was played again. Keep all that "
                "changes in the state, and draw only from the rng that is passed in"
            )

    def _repeats(self, first: Run, latest: Run) -> bool:
        instance, feedback, rng = run_streams(self._seed, first.number)
        again = Run(
            first.number,
            first.horizon,
            first.steps,
            np.zeros_like(first.scores),
            np.zeros_like(first.details),
            instance,
            feedback,
            rng,
            latest.signals,
            latest.steps_before,
            first.log[:0],
        )
        self._play(again)
        return np.array_equal(again.scores, first.scores, equal_nan=True)

    def _play(self, run: Run) -> None:
        (problem, policy), own_generators = self._copier.copy()
        seed = int(self._seed) << 64 | int(run.number)
        randomness.reseed([*self._generators, *own_generators], seed)
        if self.dependencies.has_jitted_code:
            reseed_numba(seed)
        problem.simulate(policy, run)
