"""Finished blocks on disk, so that a study carries on where it stopped.

They are rows of one SQLite file, whose transactions make each write whole or absent through
kill -9 and a full disk. A cell's key covers all that its numbers depend on, so a block of
other code, parameters or data is never found.
"""

import contextlib
import functools
import math
import sqlite3
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import numba
import numpy as np

from sims.compiling.fingerprints import OUR_PACKAGES, Fingerprint
from sims.components import Component
from sims.engine.blocks import Block, group_size
from sims.engine.cells import Cell
from sims.errors import InputError
from sims.locking import locked
from sims.protocol import Match

FILE = "blocks-1.sqlite"  # the number is the format's version

# Exclusive locking lets the write-ahead log work without shared memory, as on a network disk.
_SETUP = """
PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS blocks (
    cell TEXT, first INTEGER, last INTEGER, seconds REAL, checksum INTEGER, numbers BLOB,
    UNIQUE (cell, first, last)
);
"""


@contextlib.contextmanager
def open_store(folder: Path) -> Iterator["BlockStore"]:
    with locked(folder):
        try:
            with contextlib.closing(sqlite3.connect(folder / FILE, isolation_level=None)) as rows:
                rows.executescript(_SETUP)
                yield BlockStore(rows)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"Cannot write {folder / FILE}: {error}. Free some space and run the study "
                "again; it carries on from the runs that are kept."
            ) from error
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{folder / FILE} is damaged ({error}). Delete it and run the study again."
            ) from error


class BlockStore:
    def __init__(self, rows: sqlite3.Connection) -> None:
        self._rows = rows
        self._keys: dict[Cell, str] = {}
        self._spans: dict[Cell, list[tuple[int, int]]] = {}  # yet to be recalled; the first is last

    def keep(self, cell: Cell, block: Block) -> None:
        arrays = block.finals, block.means, block.squares, block.details
        numbers = np.concatenate([array.ravel() for array in arrays], dtype="<f8").data
        row = self._key(cell), block.first, block.last, block.seconds, zlib.crc32(numbers), numbers
        self._rows.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?, ?, ?)", row)

    def recall(self, cell: Cell) -> Block | None:
        """The cell's next runs, if they are kept."""
        spans, start = self._kept(cell), cell.claimed
        while spans and spans[-1][0] <= start:
            first, last = spans[-1]
            end = min(last, cell.target)
            if not end == last == cell.target:  # part of a group serves only as a cell's very end
                end -= end % group_size(first)
            if end > start and (block := self._read(cell, first, last)):
                return block.part(start, end)
            spans.pop()
        return None

    def next_kept(self, cell: Cell) -> float:
        """The run at which kept blocks start again, once ``recall`` has found a gap."""
        return spans[-1][0] if (spans := self._kept(cell)) else math.inf

    def _kept(self, cell: Cell) -> list[tuple[int, int]]:
        if cell not in self._spans:
            query = "SELECT first, last FROM blocks WHERE cell = ? ORDER BY first DESC, last"
            self._spans[cell] = self._rows.execute(query, (self._key(cell),)).fetchall()
        return self._spans[cell]

    def _read(self, cell: Cell, first: int, last: int) -> Block | None:
        query = "SELECT seconds, checksum, numbers FROM blocks WHERE cell=? AND first=? AND last=?"
        row = self._rows.execute(query, (self._key(cell), first, last)).fetchone()
        seconds, checksum, numbers = row
        if zlib.crc32(numbers) != checksum:
            return None
        block, offset = cell.simulator.empty_block(first, last), 0
        for array in block.finals, block.means, block.squares, block.details:
            array[:] = np.frombuffer(numbers, "<f8", array.size, offset).reshape(array.shape)
            offset += array.nbytes
        block.seconds = seconds
        return block

    def _key(self, cell: Cell) -> str:
        if cell not in self._keys:
            match = cell.match
            shape = cell.steps, match.horizon, match.metrics, match.details
            code = cell.simulator.kernel.digest, cell.compiled, code_version(match)
            # Compiled code reads no files, but plain Python may open one during a run.
            files = [] if cell.compiled else [*_stamps(match.problem), *_stamps(match.policy)]
            self._keys[cell] = Fingerprint(shape, code, files, cell.seed).digest
        return self._keys[cell]


def _stamps(component: Component) -> Iterator[tuple[int, int]]:
    for value in vars(component).values():
        if isinstance(value, Component):
            yield from _stamps(value)
        elif isinstance(value, Path) and value.exists():
            yield value.stat().st_size, value.stat().st_ctime_ns


def code_version(match: Match) -> str:
    """A hash of our engine, the problem's family and the libraries that they compute with."""
    ancestors = type(match.problem).__mro__
    packages = {cls.__module__.partition(".")[0] for cls in ancestors}
    return _version(*sorted(packages & OUR_PACKAGES - {"sims"}))


@functools.cache
def _version(*families: str) -> str:
    engine = Path(__file__).parent
    folders = [Path(sys.modules[name].__path__[0]) for name in families]
    folders += [engine, engine.with_name("compiling")]
    paths = [path for folder in folders for path in sorted(folder.rglob("*.py"))]
    sources = [path.read_text("utf-8") for path in paths + sorted(engine.parent.glob("*.py"))]
    return Fingerprint(sources, np.__version__, numba.__version__).digest
