"""Results on disk: Parquet tables and a JSON manifest, so that opening them runs no code.

A save writes every file into a hidden folder, commits by renaming that folder, and then moves
the files out. A reader looks in the committed folder first, so a save that is killed at any
point leaves the old results or the new, never a mixture. Results that are set aside leave the
same way, in reverse.
"""

import contextlib
import json
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sims.command.lock import locked
from sims.errors import InputError
from sims.results.cells import Cells
from sims.results.tables import FRAMES, ResultTables
from sims.tables import write_table
from sims.tables.atomic import write_atomically

FORMAT = 1
MANIFEST, SUMMARY = "manifest.json", "summary.csv"
_OUR_FILE = re.compile(rf"manifest\.json|summary\.csv|({'|'.join(FRAMES)}|table-\d+)\.parquet")
_STAGED, _COMMITTED, _LEAVING = ".saving", ".saved", ".leaving"
_LIST = "names.json"
_ADDED = ("compiled", "constructed")  # columns that 0.1.0 lacks
_STORAGE_KEYS = ("format", "tables", "summary_crc32")


class OtherResults(InputError):
    """Saving to a folder would lose something that is in it."""


def save(result: ResultTables, folder: Path) -> None:
    """Write ``result``. Results already there are replaced only if it includes all their runs."""
    require_own(folder)
    with locked(folder), _writing(folder):
        recover(folder)
        if read_manifest(folder) is not None and not _includes(result, folder):
            raise OtherResults(f"{folder} holds other results: choose another folder")
        staged = folder / _STAGED
        shutil.rmtree(staged, ignore_errors=True)
        try:
            _write(result, staged)
            staged.rename(folder / _COMMITTED)
        finally:
            shutil.rmtree(staged, ignore_errors=True)
        _publish(folder)


def load(folder: Path) -> ResultTables:
    if (manifest := read_manifest(folder)) is None:
        reason = f"it has no {MANIFEST} of ours" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} holds no finished results: {reason}")
    frames = {
        name: _read(folder, f"{name}.parquet", getattr(ResultTables(), name)) for name in FRAMES
    }
    if "compiled" not in frames["scores"]:  # 0.1.0 kept only what was asked for
        frames["scores"]["compiled"] = None if manifest.get("compiled", True) else False
    tables = [
        (problem, horizon, title, _read(folder, f"table-{number}.parquet"))
        for number, (problem, horizon, title) in enumerate(manifest["tables"], start=1)
    ]
    described = {key: value for key, value in manifest.items() if key not in _STORAGE_KEYS}
    return ResultTables(**frames, tables=tables, manifest=described)


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest, or None where there is none of ours."""
    try:
        manifest = json.loads(_current(folder, MANIFEST).read_bytes())
        version = manifest["format"]["regretlab"]
        if version > FORMAT:
            raise OtherResults(
                f"{folder} was saved in format {version}, and this regretlab reads up to "
                f"format {FORMAT}: upgrade regretlab"
            )
        manifest["tables"] = [(str(p), int(h), str(title)) for p, h, title in manifest["tables"]]
    except OtherResults:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return dict(manifest)


def require_own(folder: Path, also: Iterable[str] = ()) -> None:
    """Refuse a folder in which a name that a save uses, or one of ``also``, is someone else's."""
    if folder.is_file():
        raise OtherResults(f"{folder} is a file: name a folder")
    with _writing(folder):
        if read_manifest(folder) is None and (taken := _files(folder, also)):
            raise OtherResults(
                f"{folder} already has a {taken[0].name} that belongs to no results of ours: "
                "choose another folder"
            )


def set_aside(folder: Path, also: Iterable[str] = ()) -> Path:
    """Move the results in ``folder``, and ``also``, to a new folder inside it, and return that."""
    with locked(folder), _writing(folder):
        _publish(folder)
        names = [path.name for path in _files(folder, also)]
        with write_atomically(folder / _LEAVING / _LIST) as path:
            path.write_text(json.dumps(names))
        place = _finish_leaving(folder)
    assert place is not None
    return place


def recover(folder: Path) -> None:
    """Finish a save or a move that was cut short."""
    with locked(folder), _writing(folder):
        _finish_leaving(folder)
        _publish(folder)


def _finish_leaving(folder: Path) -> Path | None:
    """Gather the listed files, then put them in their place with one rename."""
    leaving = folder / _LEAVING
    if (leaving / _LIST).exists():
        for name in json.loads((leaving / _LIST).read_text()):
            if (path := folder / Path(name).name).exists():
                path.rename(leaving / path.name)
        (leaving / _LIST).unlink()
    if not (leaving / MANIFEST).exists():
        return None
    number = 1
    while (place := folder / "earlier" / str(number)).exists():
        number += 1
    place.parent.mkdir(exist_ok=True)
    return leaving.rename(place)


def _files(folder: Path, also: Iterable[str] = ()) -> list[Path]:
    """The files with our names, the manifest last."""
    found = [p for p in folder.glob("*") if _OUR_FILE.fullmatch(p.name) or p.name in also]
    return sorted(found, key=lambda path: (path.name == MANIFEST, path.name))


def _write(result: ResultTables, folder: Path) -> None:
    write_table(Cells(result).summary(), folder / SUMMARY)
    for name in FRAMES:
        write_table(getattr(result, name), folder / f"{name}.parquet")
    for number, (*_, table) in enumerate(result.tables, start=1):
        write_table(table, folder / f"table-{number}.parquet")
    manifest = {
        "format": {"regretlab": FORMAT},
        **result.manifest,
        "tables": [(problem, int(horizon), title) for problem, horizon, title, _ in result.tables],
        "summary_crc32": zlib.crc32((folder / SUMMARY).read_bytes()),
    }
    with write_atomically(folder / MANIFEST) as path:
        path.write_text(json.dumps(manifest, indent=1, ensure_ascii=False) + "\n", "utf-8")


def _publish(folder: Path) -> None:
    if (committed := folder / _COMMITTED).is_dir():
        for path in _files(committed):
            path.replace(folder / path.name)
        committed.rmdir()


def _current(folder: Path, name: str) -> Path:
    places = (folder / hidden / name for hidden in (_COMMITTED, _LEAVING))
    return next(filter(Path.exists, places), folder / name)


def _read(folder: Path, name: str, like: pd.DataFrame | None = None) -> pd.DataFrame:
    path = _current(folder, name)
    try:
        with pq.ParquetFile(path) as file:
            table = file.read().to_pandas(ignore_metadata=True)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from error
    needed = [] if like is None else [column for column in like if column not in _ADDED]
    if missing := [column for column in needed if column not in table]:
        raise InputError(f"{path} is damaged: it has no column {missing[0]!r}")
    return table


def _includes(result: ResultTables, folder: Path) -> bool:
    """Whether ``result`` has every run that is saved in ``folder``, which nobody has edited."""
    try:
        old = _read(folder, "finals.parquet", ResultTables().finals)
        checksum = zlib.crc32((folder / SUMMARY).read_bytes())
    except (InputError, OSError):
        return False
    if checksum != (read_manifest(folder) or {}).get("summary_crc32"):
        return False
    return bool(
        old.empty or (not result.finals.empty and len(old.merge(result.finals)) == len(old))
    )


@contextlib.contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}") from error
