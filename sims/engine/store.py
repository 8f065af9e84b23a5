"""Finished blocks on disk, so that a study carries on where it stopped.

They are rows of one SQLite file, whose transactions make each write whole or absent through
kill -9 and a full disk. A cell's key covers all that its numbers depend on, so a block of
other code, parameters or data is never found. Where that cannot be known, no block is kept. What
plain runs read as they go is kept with their block, and compared before it is reused.
"""

import contextlib
import functools
import itertools
import json
import math
import os
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sims.command.lock import locked
from sims.compiling.fingerprints import Fingerprint
from sims.engine.blocks import Block, group_size
from sims.engine.cells import RunningCell
from sims.errors import InputError
from sims.plugins.dependencies import Dependencies
from sims.plugins.reads import Reads, current_hash
from sims.plugins.sources import our_source

FILE = "blocks-2.sqlite"  # the number is the format's version
MOST_OLD = 200_000_000  # bytes of blocks that the latest study had no use for

# Exclusive locking lets the write-ahead log work without shared memory, as on a network disk.
_SETUP = """
PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS blocks (
    cell TEXT, first INTEGER, last INTEGER, seconds REAL, checksum INTEGER, reads TEXT,
    numbers BLOB,
    UNIQUE (cell, first, last)
);
"""


@contextlib.contextmanager
def open_store(folder: Path) -> Iterator["BlockStore"]:
    with locked(folder):
        try:
            # The folder is ours, so SQLite needs no locks, which some network disks lack.
            address = (folder / FILE).resolve().as_uri() + "?vfs=unix-none"
            address = address if os.name == "posix" else str(folder / FILE)
            rows = sqlite3.connect(address, isolation_level=None, uri=True)
            with contextlib.closing(rows):
                rows.executescript(_SETUP)
                yield (store := BlockStore(rows))
                if (folder / FILE).stat().st_size > MOST_OLD:
                    store.prune()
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
        self._compiled_keys: dict[RunningCell, str | None] = {}
        self._plain_keys: dict[RunningCell, str | None] = {}
        self._reads: Reads = {}
        self._current_hash = functools.cache(current_hash)
        # Yet to be recalled; the first is last.
        self._spans: dict[tuple[RunningCell, bool], list[tuple[int, int]]] = {}

    def expect(self, cells: list[RunningCell]) -> None:
        """Take the plain cells' keys now, before any run fills a plug-in's memo or log."""
        for cell in cells:
            cell.is_kept = True
            if not (cell.compiled or cell.is_over):
                self._key(cell)

    def keep(self, cell: RunningCell, block: Block) -> None:
        if self._key(cell) is None:
            return
        # What one run has read, a plug-in may remember for later runs and other cells.
        if any(self._reads.setdefault(name, found) != found for name, found in block.reads.items()):
            self._reads["changed while in use:"] = ""
        reads = json.dumps({} if cell.compiled else self._reads)
        arrays = block.outputs()
        numbers = np.concatenate([array.ravel() for array in arrays], dtype="<f8").data
        place = self._key(cell), block.first, block.last
        row = *place, block.seconds, zlib.crc32(numbers), reads, numbers
        self._rows.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def recall(self, cell: RunningCell) -> Block | None:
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

    def prune(self) -> None:
        """Delete the blocks of other code and settings, oldest first, down to the limit."""
        wanted = {*self._compiled_keys.values(), *self._plain_keys.values()}
        query = "SELECT cell, SUM(LENGTH(numbers)) FROM blocks GROUP BY cell ORDER BY -MAX(rowid)"
        old = [row for row in self._rows.execute(query).fetchall() if row[0] not in wanted]
        totals = itertools.accumulate(size for _, size in old)
        if surplus := [row[:1] for row, total in zip(old, totals, strict=True) if total > MOST_OLD]:
            self._rows.executemany("DELETE FROM blocks WHERE cell = ?", surplus)
            with contextlib.suppress(sqlite3.OperationalError):  # it needs room for a copy
                self._rows.execute("VACUUM")

    def next_kept(self, cell: RunningCell) -> float:
        """The run at which kept blocks start again, once ``recall`` has found a gap."""
        return spans[-1][0] if (spans := self._kept(cell)) else math.inf

    def _kept(self, cell: RunningCell) -> list[tuple[int, int]]:
        if (place := (cell, cell.compiled)) not in self._spans:
            query = "SELECT first, last FROM blocks WHERE cell = ? ORDER BY first DESC, last"
            self._spans[place] = self._rows.execute(query, (self._key(cell),)).fetchall()
        return self._spans[place]

    def _read(self, cell: RunningCell, first: int, last: int) -> Block | None:
        query = "SELECT seconds, checksum, reads, numbers FROM blocks"
        query += " WHERE cell = ? AND first = ? AND last = ?"
        row = self._rows.execute(query, (self._key(cell), first, last)).fetchone()
        seconds, checksum, reads, numbers = row
        is_stale = any(
            self._current_hash(name) != found for name, found in json.loads(reads).items()
        )
        if is_stale or zlib.crc32(numbers) != checksum:
            return None
        block, offset = cell.simulator.empty_block(first, last), 0
        for array in block.outputs():
            array[:] = np.frombuffer(numbers, "<f8", array.size, offset).reshape(array.shape)
            offset += array.nbytes
        block.seconds = seconds
        return block

    def _key(self, cell: RunningCell) -> str | None:
        """None where it cannot be known what the cell's numbers depend on."""
        keys = self._compiled_keys if cell.compiled else self._plain_keys
        if cell not in keys:
            keys[cell] = _key(cell)
        return keys[cell]


def _key(cell: RunningCell) -> str | None:
    match = cell.match
    digests = [
        cell.simulator.kernel.digest
        if cell.compiled
        else Dependencies(match.problem, match.policy).digest,
        *(Dependencies(measure).digest for measure in match.measures),
    ]
    if None in digests:
        return None
    shape = cell.steps, match.horizon, match.metrics, match.details
    return Fingerprint(shape, *digests, cell.compiled, our_source(), cell.seed).digest
