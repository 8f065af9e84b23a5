"""The largest tables that are read. Each is checked before the work that it guards."""

from pathlib import Path

from sims.errors import InputError

MAX_BYTES = 2 * 10**9
MAX_COLUMNS = 50_000
MAX_CELLS = 500_000_000


def check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path.name} holds {size / 1e9:.1f} GB, over the limit of {MAX_BYTES / 1e9:g} GB; "
            "split it, or keep only the rows and columns that you need."
        )


def check_shape(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path.name} has {rows:,} rows of {columns:,} columns, over the limit of "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells; keep only those that you need."
        )
