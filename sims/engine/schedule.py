"""Decide which runs go next, in blocks that are neither costly to hand out nor long to lose.

The first block of each kind of cell is a probe of one run, which compiles it and tells its
speed. Probes go early, so that a plug-in's fault and the time left are soon known, but one at a
time, since compiling is serial and the other workers can simulate meanwhile.
"""

import math
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sims.components import Ints
from sims.engine.blocks import Block, block_end, group_size, new_signals
from sims.engine.cells import RunningCell
from sims.errors import RegretlabError
from sims.plugins.error_lines import blamed_on

if TYPE_CHECKING:
    from sims.engine.store import BlockStore

_BLOCK_BYTES = 2**25
_BLOCK_RUNS = 100_000
_SHORTEST = 1 / 25  # of a full block's time: below this, handing it out costs too much
_UNTIMED_SHARE = 1 / 5  # of a full block's time, where the speed is only a similar cell's


@dataclass(eq=False)
class Task:
    """Runs ``first`` to ``last - 1`` of a cell."""

    cell: RunningCell
    first: int
    last: int
    compiled: bool
    signals: Ints = field(default_factory=new_signals)

    @property
    def is_wanted(self) -> bool:
        return not self.cell.is_over and self.compiled == self.cell.compiled


class Schedule:
    """Hands out tasks and takes their blocks, all in one thread."""

    def __init__(
        self, cells: list[RunningCell], block_seconds: float, store: "BlockStore | None"
    ) -> None:
        self.cells, self._block_seconds, self._store = cells, block_seconds, store
        self._kinds = {cell: _kind(cell) for cell in cells}
        self._run_seconds: dict[Hashable, float] = {}
        self._waiting = deque(cells)
        if store:
            store.expect(cells)
        firsts = {self._kinds[cell]: cell for cell in reversed(cells)}
        self._unprobed = deque(cell for cell in cells if firsts[self._kinds[cell]] is cell)
        self._probes: set[Task] = set()

    def run_seconds(self, cell: RunningCell) -> float | None:
        """The time of one run, from this cell or one of its kind, if any has been timed."""
        if cell.timed_runs:
            return cell.seconds / cell.timed_runs
        return self._run_seconds.get(self._kinds[cell])

    def take(self, capacity: int) -> Task | None:
        """The next of ``capacity`` tasks that run at once, or None until another is done."""
        while self._waiting and not self._has_work(self._waiting[0]):
            self._waiting.popleft()
        if not self._probes and (task := self._probe(capacity)):
            return task
        timed = (cell for cell in self._waiting if self.run_seconds(cell) is not None)
        if cell := next(filter(self._has_work, timed), None):
            return self._claim(cell, capacity)
        if task := self._probe(capacity):
            return task
        cell = next(filter(self._has_work, self._waiting), None)
        return self._claim(cell, capacity) if cell else None

    def finish(self, task: Task, outcome: Block | RegretlabError) -> None:
        self._probes.discard(task)
        cell, target = task.cell, task.cell.target
        if not task.is_wanted:
            return
        if isinstance(outcome, RegretlabError):
            cell.fail(outcome)
            self._kinds[cell] = _kind(cell)
            self._waiting.append(cell)  # it may start again, uncompiled
            return
        if self._store:
            self._store.keep(cell, outcome)
        cell.add(outcome)
        self._run_seconds[self._kinds[cell]] = cell.seconds / cell.timed_runs
        if cell.target > target:
            self._waiting.appendleft(cell)

    def _probe(self, capacity: int) -> Task | None:
        while self._unprobed:
            if self._has_work(cell := self._unprobed.popleft()):
                self._probes.add(task := self._claim(cell, capacity))
                return task
        return None

    def _has_work(self, cell: RunningCell) -> bool:
        while not (cell.is_over or cell.claimed):
            try:
                with blamed_on(cell.name):
                    cell.simulator  # noqa: B018  # building it reads the plug-in's properties
                break
            except RegretlabError as error:
                cell.fail(error)
        while not cell.is_over and cell.claimed < cell.target:
            if not (self._store and (block := self._store.recall(cell))):
                return True
            cell.claimed = block.last
            cell.add(block)
        return False

    def _claim(self, cell: RunningCell, capacity: int) -> Task:
        first = cell.claimed
        end = min(cell.target, self._store.next_kept(cell)) if self._store else cell.target
        cell.claimed = block_end(first, self._size(cell, capacity), int(end))
        return Task(cell, first, cell.claimed, cell.compiled)

    def _size(self, cell: RunningCell, capacity: int) -> int:
        if (seconds := self.run_seconds(cell)) is None:
            return 1
        full = self._block_seconds / max(seconds, 1e-9)
        # Blocks shrink towards a cell's end, so that the workers finish together.
        share = max(math.ceil((cell.target - cell.claimed) / capacity), full * _SHORTEST)
        match = cell.match
        group_bytes = 8 * (2 * len(match.metrics) * len(cell.steps) + match.details)
        fitting = min(_BLOCK_BYTES // group_bytes * group_size(cell.claimed), _BLOCK_RUNS)
        countable = 2**62 // match.horizon
        wanted = full if cell.timed_runs else full * _UNTIMED_SHARE
        return int(min(wanted, share, fitting, countable))


def _kind(cell: RunningCell) -> Hashable:
    """Cells of one kind tend to share their compiled code and their speed."""
    return cell.classes, cell.match.horizon, cell.compiled
