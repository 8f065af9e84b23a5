"""Each command as a user runs it: a new process, from an empty cache and then a warm one."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

COMMAND = Path(sys.executable).with_name("regretlab")


def forecasts(rows, rng):
    outcomes = 100 + rng.normal(size=rows).cumsum()
    table = pd.DataFrame(outcomes[:, None] + rng.normal(size=(rows, 12))).add_prefix("model ")
    return (
        table.assign(y=outcomes).round(3).assign(date=pd.date_range("2020", periods=rows, freq="h"))
    )


def pool(rows, rng):
    table = pd.DataFrame(rng.normal(size=(rows, 12))).add_prefix("feature ").round(3)
    labels = np.where(table["feature 0"] > 0, "yes", "no")
    return table.assign(label=np.where(np.arange(rows) < 30, labels, ""))


def matches(rows, rng):
    teams = max(rows // 70, 7)
    first = rng.integers(teams, size=rows)
    second = (first + rng.integers(1, teams, size=rows)) % teams
    names = np.char.add("team ", np.arange(teams).astype(str))
    return pd.DataFrame({"winner": names[first], "loser": names[second]})


def measured(arguments, folder):
    """Wall seconds and peak megabytes."""
    environment = {**os.environ, "REGRETLAB_CACHE": str(folder / "cache")}
    start, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        child = psutil.Popen(
            [COMMAND, *arguments], cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT
        )
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
            if time.perf_counter() - start > 200:
                child.kill()
    assert child.returncode == 0, (folder / "log").read_text()
    return time.perf_counter() - start, peak / 1e6


def record(benchmark, case, cold, *warm):
    benchmark.extra_info.update(
        command=case, cold=cold[0], memory=cold[1], warm=[w[0] for w in warm]
    )
    print(f"\n{case}: {benchmark.extra_info}")


@pytest.mark.parametrize(
    ("line", "make"),
    [
        ("blend {}.csv --target y --out {}", forecasts),
        ("suggest {}.csv --label label --out {}-next.csv", pool),
        ("rank {}.csv --next 20 --out {}-next.csv", matches),
    ],
    ids=["blend", "suggest", "rank"],
)
def test_commands_on_a_users_file(benchmark, tmp_path, line, make):
    times = []
    for name, rows in {"cold": 300, "small": 300, "large": 300_000}.items():
        make(rows, np.random.default_rng(0)).to_csv(tmp_path / f"{name}.csv", index=False)
        times.append(lambda name=name: measured(line.replace("{}", name).split(), tmp_path))
    cold, small, large = benchmark.pedantic(lambda: [each() for each in times], rounds=1)
    record(benchmark, line.split()[0], (cold[0], max(cold[1], large[1])), small, large)


@pytest.mark.parametrize(
    "line",
    [
        "run infinite-arms --out {}",
        "run scaling --out {}",
        "run mine/study.toml --out {}",
        "check mine/my_policy.py:MyUCB",
        "reproduce finite-arms",
        "report saved --out {}.html",
        "new {}",
        "list",
    ],
)
def test_commands_of_the_engine(benchmark, tmp_path, line):
    measured(["new", "mine"], tmp_path)
    if line.startswith("report"):
        small = ["--horizon", "100", "--runs", "3", "--no-compile"]
        measured(["run", "infinite-arms", *small, "--out", "saved"], tmp_path)

    def both():
        return [measured(line.replace("{}", name).split(), tmp_path) for name in ("cold", "warm")]

    cold, warm = benchmark.pedantic(both, rounds=1)
    record(
        benchmark, line.removesuffix(".html").removesuffix(" {}").removesuffix(" --out"), cold, warm
    )
    if line.startswith("run"):
        assert cold[1] < 500
        assert cold[0] < 60
