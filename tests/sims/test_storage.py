import contextlib
import errno
import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

import sims
from sims.command.lock import locked
from sims.results import storage
from sims.tables import read_table
from tests.sims.engine.family import Broken, Walk
from tests.sims.toys import Coin, Guesser

LABELS = ["NA", "007", "=1+1", "<script>", "../x", 'β, "quoted"\nline']


def race(runs=3, seed=0, policies=None):
    return sims.run(Walk(), policies or Guesser(), None, runs, seed, compiled=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_everything_comes_back(tmp_path):
    policies = dict.fromkeys(LABELS, Guesser()) | {"s": sims.sweep(Guesser(), {"heads": [0.1, 1]})}
    policies["bad"] = Broken()
    result = sims.run([Walk(), Coin()], policies, 4, 3, compiled=False, errors="keep")
    result.save(tmp_path / "new" / "folder")
    loaded = sims.load(tmp_path / "new" / "folder")
    for field in fields(result):
        if isinstance(table := getattr(result, field.name), pd.DataFrame):
            assert len(table), field.name
            pd.testing.assert_frame_equal(getattr(loaded, field.name), table, check_exact=True)
    assert loaded.manifest == result.manifest
    assert loaded.tables[0][:3] == ("Walk", 4, "Rows")
    assert loaded.tables[0][3].equals(result.tables[0][3])
    summary = tmp_path / "new" / "folder" / "summary.csv"
    assert ",=1+1" not in summary.read_text("utf-8")
    assert len(read_table(summary)) == len(result.scores)


def test_format_1_stays_readable():
    result = sims.load(Path(__file__).with_name("format_1"))
    assert result.summary()[["policy", "runs", "mean"]].to_numpy().tolist() == [["007", 2, 3.0]]
    assert result.curves["mean"].tolist() == [1, 2, 3]


def test_results_are_replaced_only_by_more_of_the_same(tmp_path):
    race().save(tmp_path)
    race(5, policies=[Guesser(), Guesser(1)]).save(tmp_path)
    assert sims.load(tmp_path).scores["runs"].tolist() == [5] * 4
    before = contents(tmp_path)
    for other in race(5), race(5, 1, [Guesser(), Guesser(1)]):
        with pytest.raises(sims.InputError, match="other results"):
            other.save(tmp_path)
    assert contents(tmp_path) == before


def test_an_edited_summary_is_not_overwritten(tmp_path):
    race().save(tmp_path)
    (tmp_path / "summary.csv").write_text("with my notes")
    with pytest.raises(sims.InputError, match="other results"):
        race().save(tmp_path)


@pytest.mark.parametrize("name", ["summary.csv", "manifest.json", "curves.parquet"])
def test_someone_elses_file_is_not_overwritten(name, tmp_path):
    (tmp_path / name).write_text('{"format": 1}')
    with pytest.raises(sims.InputError, match=f"already has a {name}"):
        race().save(tmp_path)
    assert contents(tmp_path) == {tmp_path / name: b'{"format": 1}'}


@pytest.mark.parametrize("moves", range(0, 24, 3))
def test_a_save_cut_short_leaves_the_old_results_or_the_new(moves, tmp_path, monkeypatch):
    race().save(tmp_path)
    allowed, replace = iter(range(moves)), Path.replace

    def failing(self, target):
        if next(allowed, None) is None:
            raise OSError(28, "No space left on device")
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        with pytest.raises(sims.InputError, match="No space"):
            race(5).save(tmp_path)
    left = sims.load(tmp_path)
    assert left.manifest["runs"] == left.scores["runs"][0] == left.finals["run"].nunique()
    race(5).save(tmp_path)
    assert sims.load(tmp_path).manifest["runs"] == 5


def test_what_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(sims.InputError, match="no such folder"):
        sims.load(tmp_path / "out")
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "out")
    (folder / "curves.parquet").write_bytes(b"PAR1")
    with pytest.raises(sims.InputError, match=r"curves\.parquet is missing or damaged"):
        sims.load(folder)
    (folder / "manifest.json").write_text(json.dumps({"format": {"regretlab": storage.FORMAT + 1}}))
    with pytest.raises(sims.InputError, match="upgrade regretlab"):
        sims.load(folder)


@pytest.mark.parametrize("renames", range(14))
def test_results_that_are_set_aside_stay_whole_through_a_kill(renames, tmp_path, monkeypatch):
    race().save(tmp_path)
    expected, rename, count = sims.load(tmp_path).finals, Path.rename, itertools.count()

    def dying(path, target):
        if next(count) == renames:
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
        patch.setattr(Path, "rename", dying)
        storage.set_aside(tmp_path)
    if not (tmp_path / "earlier" / "1").exists():
        assert sims.load(tmp_path).finals.equals(expected)
    race(5, 1).save(tmp_path)
    (earlier,) = (tmp_path / "earlier").iterdir()
    assert sims.load(earlier).finals.equals(expected)


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS])
def test_a_disk_with_no_locks_is_still_usable_and_held(number, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(number, "no locks")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with locked(tmp_path), ThreadPoolExecutor(1) as other:
        with pytest.raises(sims.InputError, match="in use"):
            other.submit(race().save, tmp_path).result()
        sims.run(Coin(), Guesser(), 3, 2, compiled=False, store=tmp_path).save(tmp_path)
    assert len(sims.load(tmp_path).finals) == 2
