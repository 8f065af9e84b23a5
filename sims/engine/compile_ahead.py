"""Compile a study's loops on spare cores. One process can compile only one at a time.

Helpers take their share of the kinds of cell, and leave the code in the disk cache. The study comes
to those cells last. Nothing waits for a helper, so one that fails costs only its help.
"""

import contextlib
from collections.abc import Hashable, Iterator

import numpy as np

from sims.components import parts_of
from sims.engine.blocks import Job, Simulator
from sims.engine.cells import RunningCell
from sims.engine.processes import process_pool
from sims.errors import RegretlabError
from sims.plugins.copies import holds_plugin

FEWEST = 5  # loops to compile. A helper takes as long to start as two of them
_MOST_HELPERS = 4  # each takes some 400 MB
_MOST_BYTES = 10**7  # of data in a cell that is sent


@contextlib.contextmanager
def compiling_ahead(cells: list[RunningCell], jobs: int) -> Iterator[list[RunningCell]]:
    """Gives the cells in the order in which to run them."""
    with contextlib.ExitStack() as stack:
        sent = set()
        with contextlib.suppress(RegretlabError, OSError, NotImplementedError):
            if jobs > 1 and len(waiting := _uncompiled(cells)) >= FEWEST:
                size = min(jobs - 1, len(waiting) // 2, _MOST_HELPERS)
                helpers = process_pool(size)
                stack.callback(helpers.shutdown, kill_workers=True)
                for cell in (each for place, each in enumerate(waiting) if place % (size + 1)):
                    helpers.submit(_compile, cell.job)
                    sent.add(_kind(cell))
        yield sorted(cells, key=lambda cell: _kind(cell) in sent) if sent else cells


def _uncompiled(cells: list[RunningCell]) -> list[RunningCell]:
    """The first cell of each kind. Plug-ins are left out, since reading one runs its code."""
    if len(cells) < FEWEST:
        return []
    firsts = {_kind(cell): cell for cell in reversed(cells) if cell.compiled}
    ours = [cell for cell in cells if firsts.get(_kind(cell)) is cell and _is_easily_sent(cell)]
    if len(ours) < FEWEST:
        return []
    loops = {cell.simulator.kernel.code_key: cell for cell in ours}
    return [cell for cell in loops.values() if not cell.simulator.is_cached()]


def _kind(cell: RunningCell) -> Hashable:
    return cell.classes, cell.policy.group or cell.policy.label


def _is_easily_sent(cell: RunningCell) -> bool:
    parts = parts_of(cell.match.problem) + parts_of(cell.match.policy)
    arrays = [v for part in parts for v in vars(part).values() if isinstance(v, np.ndarray)]
    return not holds_plugin(*parts) and sum(array.nbytes for array in arrays) <= _MOST_BYTES


def _compile(job: Job) -> None:
    Simulator(job).compile()
