import contextlib
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import sims
from sims.command.lock import locked
from sims.engine import store
from sims.engine.workers import Workers
from tests.sims.engine.family import Walk, assert_same_numbers, count_runs, watch_blocks
from tests.sims.toys import Coin, Guesser


def execute(folder, statement, *values):
    with contextlib.closing(sqlite3.connect(folder / store.FILE)) as rows, rows:
        return rows.execute(statement, values).fetchall()


def test_only_what_is_new_is_computed(tmp_path, monkeypatch):
    sims.run(Walk(), Guesser(), runs=1005, store=tmp_path)
    # The five runs past 1,000 are half a group, which cannot be built on.
    for policies, runs, new in [
        ([Guesser()], 1005, 0),
        ([Guesser()], 40, 0),
        ([Guesser()], 1500, 500),
        ([Guesser()], 1203, 3),
        ([Guesser(0.1), Guesser()], 1500, 1500),
    ]:
        expected = sims.run(Walk(), policies, runs=runs)
        with monkeypatch.context() as patch:
            blocks = watch_blocks(patch)
            assert_same_numbers(sims.run(Walk(), policies, runs=runs, store=tmp_path), expected)
        assert count_runs(blocks) == new


@pytest.mark.parametrize("size", [{"runs": 2500}, {"precision": 0.02}])
def test_any_lost_or_damaged_blocks_are_made_again(size, tmp_path, monkeypatch):
    expected = sims.run(Walk(), Guesser(), **size)
    for seed in range(5):
        monkeypatch.setattr(Workers, "block_seconds", 10.0 ** -(3 + seed % 3))
        assert_same_numbers(sims.run(Walk(), Guesser(), store=tmp_path, **size), expected)
        rows, rng = execute(tmp_path, "SELECT rowid FROM blocks"), random.Random(seed)
        damage = "UPDATE blocks SET numbers = zeroblob(length(numbers)) WHERE rowid = ?"
        execute(tmp_path, damage, *rng.choice(rows))
        execute(tmp_path, "DELETE FROM blocks WHERE rowid % 3 = ?", seed % 3)


@dataclass(frozen=True)
class Recorded(Coin):
    table: sims.Vector = (0.0,)

    def simulate(self, policy, run):
        run.scores[0, -1] = self.table[-1] + policy.guess(run.rng)


@dataclass(frozen=True)
class Edited(Guesser):
    pass


@pytest.mark.parametrize("change", ["parameter", "data", "code", "seed", "horizon", "version"])
def test_a_change_is_never_served_from_old_blocks(change, tmp_path, monkeypatch):
    study = {"problems": Recorded(table=np.zeros(9999)), "policies": Edited(), "horizon": 5}
    sims.run(**study, runs=4, compiled=False, store=tmp_path)
    study |= {
        "parameter": {"policies": Edited(0.5 + 1e-12)},
        "data": {"problems": Recorded(table=np.arange(9999) == 5000)},
        "seed": {"seed": 1},
        "horizon": {"horizon": 6},
    }.get(change, {})
    if change == "code":
        monkeypatch.setattr(Edited, "guess", lambda self, rng: True)
    if change == "version":
        monkeypatch.setattr(store, "our_source", lambda: "next")
    blocks = watch_blocks(monkeypatch)
    for _ in range(2):
        sims.run(**study, runs=4, compiled=False, store=tmp_path)
        assert count_runs(blocks) == 4


@dataclass(frozen=True)
class Reading(Coin):
    file: Path = Path()

    def simulate(self, policy, run):
        run.scores[0, -1] = float(self.file.read_text())


def test_a_file_that_is_read_during_a_run_counts_too(tmp_path):
    for text in "1", "20":
        (tmp_path / "score").write_text(text)
        problem = Reading(file=tmp_path / "score")
        result = sims.run(problem, Guesser(), 1, 1, compiled=False, store=tmp_path)
        assert result.scores["mean"][0] == float(text)


def test_a_full_disk_is_an_error_after_which_the_study_carries_on(tmp_path, monkeypatch):
    study = Walk(), Guesser(), 50, 900
    monkeypatch.setattr(Workers, "block_seconds", 1e-4)
    with monkeypatch.context() as patch:
        patch.setattr(store, "_SETUP", store._SETUP + "PRAGMA max_page_count = 20;")
        with pytest.raises(sims.InputError, match=r"disk is full.*carries on"):
            sims.run(*study, store=tmp_path)
    expected, blocks = sims.run(*study), watch_blocks(monkeypatch)
    assert_same_numbers(sims.run(*study, store=tmp_path), expected)
    assert 0 < count_runs(blocks) < 900


def test_a_folder_in_use_is_refused(tmp_path):
    with locked(tmp_path), ThreadPoolExecutor(1) as other:
        second = other.submit(sims.run, Coin(), Guesser(), 5, store=tmp_path)
        with pytest.raises(sims.InputError, match="in use"):
            second.result()


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    (tmp_path / store.FILE).write_text("my notes" * 100)
    with pytest.raises(sims.InputError, match="damaged"):
        sims.run(Coin(), Guesser(), 5, store=tmp_path)
    assert (tmp_path / store.FILE).read_text() == "my notes" * 100


def test_only_old_blocks_past_the_limit_are_dropped(tmp_path, monkeypatch):
    def run(guess):
        sims.run(Walk(), Guesser(guess), 3, 20, store=tmp_path, compiled=False)
        with contextlib.closing(sqlite3.connect(tmp_path / store.FILE)) as rows:
            return dict(rows.execute("SELECT cell, SUM(LENGTH(numbers)) FROM blocks GROUP BY cell"))

    ((oldest, size),) = run(0.1).items()
    monkeypatch.setattr(store, "MOST_OLD", 1.5 * size)
    assert len(before := run(0.2)) == 2
    assert run(0.3).keys() & before.keys() == before.keys() - {oldest}
