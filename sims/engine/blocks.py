"""Simulate a block of consecutive runs in one compiled call.

Runs are reduced in groups whose edges depend only on run numbers, and blocks hold whole groups.
So the way a cell is cut into blocks changes no digit of its result.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from sims.annotations import Floats, Ints
from sims.compiling.kernels import Kernel
from sims.compiling.primitives import borrowed
from sims.engine.checkpoints import checkpoints
from sims.engine.seeding import STREAMS, Words, starting_words, thread_streams
from sims.protocol import Match, Run

KEPT_RUNS = 1000  # these are groups of one, so their whole curves are there for quantiles


def group_size(run: int) -> int:
    """1 for the first 1,000 runs, then 10 up to 10,000, 100 up to 100,000, and so on."""
    return int(10 ** max(len(str(run)) - 3, 0))


def block_end(first: int, wanted: int, runs: int) -> int:
    """Where a block of about ``wanted`` runs ends: on a group's edge, with groups of one size."""
    size = group_size(first)
    return min(first + max(wanted // size, 1) * size, KEPT_RUNS * size, runs)


@dataclass
class Block:
    """The outcome of runs ``first`` to ``last - 1``."""

    first: int
    last: int
    finals: Floats  # runs by metrics
    means: Floats  # groups by metrics by checkpoints
    squares: Floats  # summed squared deviations, like means; no rows where groups are single runs
    details: Floats  # groups by details, summed
    seconds: float


def new_signals() -> Ints:
    """Set [0] to stop a block; [1] counts its steps. Padded to keep cache lines apart."""
    return np.zeros(16, np.int64)


class Simulator:
    """Runs blocks of one match, from any thread."""

    def __init__(self, match: Match, seed: int, compiled: bool = True) -> None:
        self.match, self.seed = match, seed
        steps = checkpoints(match.horizon) if match.steps is None else match.steps
        self.steps = np.array(steps, np.int64)
        self.compiled = compiled and match.compilable
        self.kernel = Kernel(simulate_block, match.problem, match.policy, compiled=self.compiled)

    def compile(self) -> None:
        self.kernel.prepare(*self._arguments(self._empty(0, 1), new_signals()))

    def simulate(self, first: int, last: int, signals: Ints) -> Block:
        block = self._empty(first, last)
        arguments = self._arguments(block, signals)
        call = self.kernel.prepare(*arguments)
        with np.errstate(all="ignore"):  # as in compiled code
            start = time.perf_counter()
            call(*arguments)
            block.seconds = time.perf_counter() - start
        return block

    def _empty(self, first: int, last: int) -> Block:
        size = group_size(first)
        groups, curve = -((first - last) // size), (len(self.match.metrics), len(self.steps))
        finals, means = np.zeros((last - first, curve[0])), np.zeros((groups, *curve))
        squares = np.zeros((groups if size > 1 else 0, *curve))
        details = np.zeros((groups, self.match.details))
        return Block(first, last, finals, means, squares, details, 0.0)

    def _arguments(self, block: Block, signals: Ints) -> tuple[Any, ...]:
        words = starting_words(self.seed, block.first, block.last)
        plan = (block.first, group_size(block.first), self.match.horizon, self.steps)
        outputs = (block.finals, block.means, block.squares, block.details)
        return (plan, words, *thread_streams(), outputs, signals)


def simulate_block(
    problem: Any,
    policy: Any,
    plan: tuple[int, int, int, Ints],
    words: Words,
    generators: tuple[np.random.Generator, ...],
    states: tuple[Words, ...],
    outputs: tuple[Floats, Floats, Floats, Floats],
    signals: Ints,
) -> None:
    first, size, horizon, steps = borrowed(plan)
    finals, means, squares, summed = borrowed(outputs)
    instance, feedback, rng = borrowed(generators)
    scores, details = np.zeros(means.shape[1:]), np.zeros(summed.shape[1])
    run = Run(0, horizon, steps, scores, details, instance, feedback, rng, signals, 0)
    for offset in range(len(words)):
        for stream in range(STREAMS):
            for word in range(words.shape[2]):
                states[stream][word] = words[offset, stream, word]
        run.number, run.steps_before = first + offset, offset * horizon
        run.tick(0)
        _simulate(problem, policy, run)
        group, share = offset // size, 1 / (offset % size + 1)
        for metric in range(len(scores)):
            finals[offset, metric] = scores[metric, -1]
            for point in range(len(steps)):  # Welford's update
                deviation = scores[metric, point] - means[group, metric, point]
                means[group, metric, point] += deviation * share
                if size > 1:
                    squares[group, metric, point] += deviation * deviation * (1 - share)
                scores[metric, point] = 0.0
        for place in range(len(details)):
            summed[group, place] += details[place]
            details[place] = 0.0


def _simulate(problem: Any, policy: Any, run: Run) -> None:
    borrowed(problem).simulate(borrowed(policy), borrowed(run))
