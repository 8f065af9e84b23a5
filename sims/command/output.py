"""The folder that ``regretlab run`` writes to, in which nothing is ever lost.

It may hold an earlier version of the same study. If the new results lack any of that version's
runs, the old files move to ``earlier/``. A folder with any other results is refused.
"""

import contextlib
import hashlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sims.command.lock import InUse, locked
from sims.command.terminal import say
from sims.errors import InputError
from sims.results import storage
from sims.results.cells import Cells
from sims.results.result import Result

REPORT, FIGURES = "report.html", "figures"


def source_of(path: Path) -> str:
    """Tells study files apart without revealing where they are."""
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]


@contextlib.contextmanager
def claimed(out: Path | None, manifest: dict[str, Any]) -> Iterator[Path]:
    """Hold ``out``, or else the first folder under results/ that this study may use."""
    name = manifest["study"]["name"].strip(".") or "study"
    numbered = (Path("results", name + f"-{n}" * (n > 1)) for n in itertools.count(1))
    with contextlib.ExitStack() as held:
        for folder in numbered if out is None else [out]:
            try:
                _require_related(folder, manifest)  # first, so that a refusal touches nothing
                held.enter_context(locked(folder))
                storage.recover(folder)
                _require_related(folder, manifest)
                break
            except (storage.OtherResults, InUse):
                held.close()
                if out is not None:
                    raise
        yield folder


def save(result: Result, folder: Path) -> None:
    stale = _outdated_figures(result, folder)
    try:
        result.save(folder)
        for path in stale:
            path.unlink(missing_ok=True)
    except storage.OtherResults:
        earlier = storage.set_aside(folder, (REPORT, FIGURES))
        say(f"The study or its code has changed, so its earlier results are now in {earlier}")
        result.save(folder)


def _outdated_figures(result: Result, folder: Path) -> list[Path]:
    """Our figures of a smaller study, whose names may not recur. Other files are the user's."""
    from sims.plots.gallery import planned_figures

    old = storage.read_manifest(folder)
    sides = "problems", "policies", "horizons"
    if old is None or all(old.get(side) == result.manifest[side] for side in sides):
        return []
    try:
        drawn = planned_figures(Cells(storage.load(folder)))
    except InputError:
        return []
    return [folder / FIGURES / f"{each.name}.svg" for each in drawn]


def _require_related(folder: Path, new: dict[str, Any]) -> None:
    storage.require_own(folder, (REPORT, FIGURES))
    if (old := storage.read_manifest(folder)) is None:
        return
    is_same_file = old.get("study", {}).get("source") == new["study"]["source"]
    is_part = all(
        new[side].get(label) == described
        for side in ("problems", "policies")
        for label, described in old.get(side, {"": ""}).items()
    )
    if not (is_same_file or (is_part and old["runs"] <= new["runs"])):
        reason = "of another study"
    elif old["seed"] != new["seed"]:
        reason = f"with seed {old['seed']}"
    elif not set(old["horizons"]) & set(new["horizons"]):
        reason = "at another horizon"
    else:
        return
    raise storage.OtherResults(
        f"{folder} holds other results, {reason}: choose another --out, or leave it out"
    )
