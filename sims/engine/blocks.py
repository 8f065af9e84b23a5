"""Simulate a block of consecutive runs in one compiled call.

Runs are reduced in groups whose edges depend only on run numbers, and blocks hold whole groups.
So the way a cell is cut into blocks changes no digit of its result.
"""

import contextlib
import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sims.compiling.copies import fresh_copy
from sims.compiling.kernels import uncompiled_if
from sims.compiling.primitives import borrowed, read_only, this_thread
from sims.compiling.run_kernels import RunKernel
from sims.components import Floats, Ints
from sims.engine import linked_time
from sims.engine.blas import single_blas_thread
from sims.engine.checkpoints import checkpoints
from sims.engine.isolation import Isolation
from sims.engine.seeds import STREAMS, Words, starting_words, thread_streams
from sims.engine.traces import log_sizes, measured, new_log, trace_table
from sims.errors import CannotCompile, LogFull, PluginError, RegretlabError, Stopped
from sims.plugins.copies import holds_plugin
from sims.plugins.dependencies import Dependencies
from sims.plugins.promises import check_promises
from sims.plugins.reads import Reads, watching_reads
from sims.plugins.snapshots import Snapshot
from sims.plugins.typos import may_have_typo
from sims.protocol import Match, Run

if TYPE_CHECKING:
    import pandas as pd

KEPT_RUNS = 1000  # these are groups of one, so their whole curves are there for quantiles
_MOST_STEPS_REPLAYED = 200_000
_SMALL = 10**6  # bytes of a run
_FIND_THE_LINE = "compiled=False (on the command line, --no-compile) shows the line"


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
    reads: Reads = field(default_factory=dict)  # of a plug-in's plain runs
    log: Floats = field(default_factory=lambda: new_log(0))  # of one traced run

    def outputs(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.finals, self.means, self.squares, self.details

    def part(self, first: int, last: int) -> "Block":
        """Runs ``first`` to ``last - 1``, which must be whole groups of this block."""
        size, start, end = group_size(first), first - self.first, last - self.first
        groups = slice(start // size, -(-end // size))
        curves = self.means[groups], self.squares[groups], self.details[groups]
        seconds = self.seconds * ((last - first) / (self.last - self.first))
        return Block(first, last, self.finals[start:end], *curves, seconds)


# The places in ``signals``, which a running block shares with other threads. ``trade_signals``
# relies on the order of the first two.
STOP, STEPS_DONE, STARTED_NS, RUNS_BEGUN, ROWS_LOGGED = range(5)


def new_signals() -> Ints:
    return np.zeros(16, np.int64)  # padded to keep cache lines apart


def steps_of(match: Match) -> Ints:
    return checkpoints(match.horizon) if match.steps is None else np.array(match.steps, np.int64)


class Job(NamedTuple):
    """A cell, as much of it as a worker needs."""

    match: Match
    seed: int
    runs: int  # at most
    compiled: bool
    is_kept: bool  # in a store


class _TooLong(Exception):
    """A linked block that is better begun again, fused."""


class Simulator:
    """Runs blocks of one match, from any thread."""

    def __init__(self, job: Job) -> None:
        self.job, self.match = job, job.match
        self.steps = read_only(steps_of(job.match).copy())
        self._parts = job.match.problem, job.match.policy
        self._has_plugin = holds_plugin(*self._parts)
        self.kernel = RunKernel(simulate_block, *self._parts, compiled=job.compiled)
        self._are_promises_tested = not self._has_plugin
        self._was_too_long = False

    @property
    def can_be_sent(self) -> bool:
        """Whether the plain runs so far have left no trace that another process would miss."""
        return not self._has_plugin or self._isolation.is_self_contained()

    def is_cached(self) -> bool:
        return self.kernel.is_cached(*self._arguments(self.empty_block(0, 1), new_signals()))

    def compile(self) -> None:
        self.kernel.prepare(*self._arguments(self.empty_block(0, 1), new_signals()))

    def simulate(self, first: int, last: int, signals: Ints) -> Block:
        block = self.empty_block(first, last)
        if not self.match.measures:
            return self._simulate(block, signals)
        size = group_size(first)
        for offset in range(last - first):
            run, table = self.trace(first + offset, signals, self.steps)
            scores = np.vstack([run.means[0], measured(self.match, table, self.steps)])
            _take_in(scores, run.details[0], offset, size, block.outputs())
            block.seconds, block.reads = block.seconds + run.seconds, block.reads | run.reads
        return block

    def trace(self, run: int, signals: Ints, cuts: Ints) -> tuple[Block, "pd.DataFrame"]:
        """One run, with the problem's own metrics and its trace."""
        for size in log_sizes(self.match):
            block = self.empty_block(run, run + 1, len(self.match.measures))
            block.log = new_log(size)
            with contextlib.suppress(LogFull):
                self._simulate(block, signals)
                break
        log = block.log[: signals[ROWS_LOGGED]]
        return block, trace_table(self.match, log, self.steps, block.means[0], cuts)

    def _simulate(self, block: Block, signals: Ints) -> Block:
        this_thread.signals = signals
        try:
            with np.errstate(all="ignore"):  # as in compiled code
                if not self._are_promises_tested:
                    if self.job.compiled and may_have_typo(*self._parts):
                        self._try_plainly(signals)
                    check_promises(self.match.policy, self.match.horizon, self.job.compiled)
                    self._are_promises_tested = True
                (self._fill_compiled if self.job.compiled else self._fill_plainly)(block, signals)
        finally:
            del this_thread.signals
        return block

    def _fill_compiled(self, block: Block, signals: Ints) -> None:
        arguments = self._arguments(block, signals)
        ready = self.kernel.prepared(*arguments)
        if ready.is_linked and linked_time.is_worth_fusing(self.kernel.code_key):
            signals[STARTED_NS] = signals[STEPS_DONE] = 0  # so progress says that it is compiling
            with contextlib.suppress(CannotCompile):
                ready = self.kernel.prepared(*arguments, fused=True)
        try:
            (self._fill_linked if ready.is_linked else self._fill)(ready.call, block, signals)
        except _TooLong:
            for array in block.means, block.squares, block.details:
                array.fill(0)
            self._fill_compiled(block, signals)
        except (CannotCompile, MemoryError, Stopped):
            raise
        except Exception as error:
            if self._has_plugin:
                self._ask_python(error, block.first + int(signals[RUNS_BEGUN]) - 1, signals)
            raise

    def _fill_linked(self, call: Callable[..., None], block: Block, signals: Ints) -> None:
        runs, code, limit = block.last - block.first, self.kernel.code_key, linked_time.WORTH_FUSING
        # The steps that it must do in its first second, or else be fused and begun again.
        pace = 0 if self._was_too_long else runs * self.match.horizon / (2 * limit)
        with linked_time.cut_short(signals, 1.0, unless_past=pace) as was_cut:
            self._fill(call, block, signals)
        if was_cut:
            self._was_too_long = True
            linked_time.record(code, 0, limit)
            raise _TooLong
        runs_to_come = min(self.job.runs - block.last, 3 * block.last + 100)  # it may stop early
        linked_time.record(code, block.seconds, block.seconds / runs * runs_to_come)

    def _try_plainly(self, signals: Ints) -> None:
        """Begin the first run as Python, for any error that it raises. It leaves no trace."""
        before = Snapshot(Dependencies(*self._parts).outside)
        try:
            with linked_time.cut_short(signals, 1.0), uncompiled_if(self.match.memory < _SMALL):
                self._play_plainly(0, signals)
        finally:
            before.restore()

    def _play_plainly(self, run: int, signals: Ints) -> None:
        plain = Simulator(self.job._replace(compiled=False))
        plain._fill_plainly(plain.empty_block(run, run + 1, len(self.match.measures)), signals)

    def _ask_python(self, error: Exception, run: int, signals: Ints) -> None:
        """Play a failed run plainly, for Python's own error and the line that raises it."""
        reason = f"{type(error).__name__}: " * (not isinstance(error, RegretlabError)) + str(error)
        step = signals[STEPS_DONE] - (signals[RUNS_BEGUN] - 1) * self.match.horizon
        if step > _MOST_STEPS_REPLAYED:
            raise PluginError(f"{reason}; {_FIND_THE_LINE}") from error
        self._play_plainly(run, signals)
        raise CannotCompile(f"compiled, it fails where Python does not ({reason})") from error

    def _fill_plainly(self, block: Block, signals: Ints) -> None:
        with contextlib.ExitStack() as stack:
            problem: Any = self.match.problem
            if self._has_plugin:
                stack.enter_context(self._isolation.held())
                problem = self._isolation
                block.reads = stack.enter_context(watching_reads()) if self.job.is_kept else {}
            self._fill(
                functools.partial(simulate_block, problem, self.match.policy), block, signals
            )

    @functools.cached_property
    def _isolation(self) -> Isolation:
        return Isolation(self.match, self.job.seed, self.job.runs)

    def _fill(self, call: Callable[..., None], block: Block, signals: Ints) -> None:
        arguments = self._arguments(block, signals)
        with single_blas_thread():
            signals[STARTED_NS] = start = time.perf_counter_ns()
            call(*arguments)
            block.seconds = (time.perf_counter_ns() - start) / 1e9
        if (is_nan := np.isnan(block.finals[:, 0])).any():
            signals[RUNS_BEGUN] = is_nan.argmax() + 1
            signals[STEPS_DONE] = signals[RUNS_BEGUN] * self.match.horizon
            run = block.first + is_nan.argmax()
            raise PluginError(f"the {self.match.metrics[0]} of run {run} is NaN")

    def empty_block(self, first: int, last: int, left_out: int = 0) -> Block:
        """With so many of the last metrics ``left_out``."""
        size, metrics = group_size(first), len(self.match.metrics) - left_out
        groups, curve = -((first - last) // size), (metrics, len(self.steps))
        finals, means = np.zeros((last - first, curve[0])), np.zeros((groups, *curve))
        squares = np.zeros((groups if size > 1 else 0, *curve))
        details = np.zeros((groups, self.match.details))
        return Block(first, last, finals, means, squares, details, 0.0)

    def _arguments(self, block: Block, signals: Ints) -> tuple[Any, ...]:
        words = starting_words(self.job.seed, block.first, block.last)
        plan = (block.first, group_size(block.first), self.match.horizon, self.steps)
        return (plan, words, *thread_streams(), block.outputs(), block.log, signals)


def simulate_block(
    problem: Any,
    policy: Any,
    plan: tuple[int, int, int, Ints],
    words: Words,
    generators: tuple[np.random.Generator, ...],
    states: tuple[Words, ...],
    outputs: tuple[Floats, Floats, Floats, Floats],
    log: Floats,
    signals: Ints,
) -> None:
    first, size, horizon, steps = borrowed(plan)
    _, means, _, summed = borrowed(outputs)
    instance, feedback, rng = borrowed(generators)
    scores, details = np.zeros(means.shape[1:]), np.zeros(summed.shape[1])
    run = Run(0, horizon, steps, scores, details, instance, feedback, rng, signals, 0, log)
    for offset in range(len(words)):
        for stream in range(STREAMS):
            for word in range(words.shape[2]):
                states[stream][word] = words[offset, stream, word]
        run.number, run.steps_before = first + offset, offset * horizon
        signals[RUNS_BEGUN] = offset + 1
        run.tick(0)
        _simulate(fresh_copy(problem), fresh_copy(policy), run)
        _take_in(scores, details, offset, size, outputs)
    signals[ROWS_LOGGED] = run.rows


def _take_in(
    scores: Floats,
    details: Floats,
    offset: int,
    size: int,
    outputs: tuple[Floats, Floats, Floats, Floats],
) -> None:
    """Move a run's scores and details into its group's, leaving zeros."""
    finals, means, squares, summed = borrowed(outputs)
    group, share = offset // size, 1 / (offset % size + 1)
    for metric in range(len(scores)):
        finals[offset, metric] = scores[metric, -1]
        for point in range(scores.shape[1]):  # Welford's update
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
