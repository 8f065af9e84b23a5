"""Compile a study's loops on spare cores. One process can compile only one at a time.

Helpers go through the built-in loops in order, and leave the code in the disk cache. The study
compiles its plug-ins, and then the same loops from the other end, so the two meet wherever the work
is even. Nothing waits for a helper, so one that fails costs only its help.
"""

import contextlib
from collections import defaultdict
from collections.abc import Hashable, Iterator

import numpy as np

from sims.components import parts_of
from sims.engine.blocks import Job, Simulator
from sims.engine.cells import RunningCell
from sims.engine.processes import process_pool
from sims.errors import RegretlabError
from sims.plugins.copies import holds_plugin

FEWEST = 3  # loops to compile. With fewer, they are done by the time that a helper is of use
_MOST_HELPERS = 4  # each takes some 400 MB
_MOST_BYTES = 10**7  # of data in a cell that is sent


@contextlib.contextmanager
def compiling_ahead(cells: list[RunningCell], jobs: int) -> Iterator[list[RunningCell]]:
    """Gives the cells in the order in which to run them."""
    with contextlib.ExitStack() as stack:
        turns: dict[Hashable, int] = {}
        with contextlib.suppress(RegretlabError, OSError, NotImplementedError):
            if jobs > 1 and (loops := _loops_to_share(cells)):
                helpers = process_pool(min(jobs - 1, len(loops), _MOST_HELPERS))
                stack.callback(helpers.shutdown, kill_workers=True)
                for place, alike in enumerate(loops):
                    helpers.submit(_compile, alike[0].job)
                    turns |= dict.fromkeys(map(_kind, alike), len(loops) - place)
        yield sorted(cells, key=lambda cell: turns.get(_kind(cell), 0)) if turns else cells


def _loops_to_share(cells: list[RunningCell]) -> list[list[RunningCell]]:
    """For each loop that a helper should compile, a cell of each kind that needs it.

    Plug-ins are left to the study, since reading one runs its code.
    """
    if len(cells) < FEWEST:
        return []
    kinds: dict[Hashable, RunningCell] = {}
    for cell in cells:
        if cell.compiled:
            kinds.setdefault(_kind(cell), cell)
    if len(kinds) < FEWEST:
        return []
    loops, kept = defaultdict(list), set()
    for cell in kinds.values():
        if _is_easily_sent(cell):
            loops[cell.simulator.kernel.code_key].append(cell)
        else:
            kept.add(cell.classes)
    waiting = [alike for alike in loops.values() if not alike[0].simulator.is_cached()]
    if len(waiting) + len(kept) < FEWEST:
        return []
    return waiting if kept else waiting[1:]


def _kind(cell: RunningCell) -> Hashable:
    return cell.classes, cell.policy.group or cell.policy.label


def _is_easily_sent(cell: RunningCell) -> bool:
    parts = parts_of(cell.match.problem) + parts_of(cell.match.policy)
    arrays = [v for part in parts for v in vars(part).values() if isinstance(v, np.ndarray)]
    return not holds_plugin(*parts) and sum(array.nbytes for array in arrays) <= _MOST_BYTES


def _compile(job: Job) -> None:
    Simulator(job).compile()
