"""Each command as a user runs it: a new process, from an empty cache and then a warm one."""

import os
import shutil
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


def shops(rows, rng):
    table = forecasts(rows, rng)
    shop, day = np.divmod(np.arange(rows), 60)
    return table.assign(shop=np.char.add("shop ", shop.astype(str)), date=table["date"][day].values)


def hub(rows, rng):
    """Six models at five quantile levels, for each of 10 weeks in each place."""
    task, model, level = np.unravel_index(np.arange(rows), (rows // 30, 6, 5))
    outcomes, errors = rng.normal(50, 5, rows // 30)[task], rng.normal(size=(rows // 30, 6))
    columns = {
        "date": pd.date_range("2020", periods=10, freq="W")[task % 10],
        "location": np.char.add("place ", (task // 10).astype(str)),
        "model": np.char.add("model ", model.astype(str)),
        "quantile": np.array([0.05, 0.25, 0.5, 0.75, 0.95])[level],
        "value": outcomes + errors[task, model] + level - 2,
        "y": outcomes,
    }
    return pd.DataFrame(columns).round({"value": 3, "y": 3})


def log(rows, rng):
    table = pd.DataFrame(rng.normal(size=(rows, 6))).add_prefix("feature ").round(3)
    arms = rng.integers(4, size=rows)
    rewards = rng.random(rows) < 0.3 + 0.2 * np.tanh(table.to_numpy()[np.arange(rows), arms])
    return table.assign(arm=np.array([*"abcd"])[arms], reward=rewards.astype(int), probability=0.25)


def votes(rows, rng):
    first = rng.integers(models := max(rows // 2000, 7), size=rows)
    second = (first + rng.integers(1, models, size=rows)) % models
    names, chars = np.char.add("model ", np.arange(models).astype(str)), rng.normal(size=rows)
    first_wins = rng.logistic(size=rows) < (first - second) / models + chars
    columns = {
        "model_a": names[first],
        "model_b": names[second],
        "winner": np.where(first_wins, "model_a", "model_b"),
        "chars_a": (900 + 100 * chars).round(),
        "chars_b": 900,
        "prompt": np.arange(rows) // 3,
    }
    return pd.DataFrame(columns)


def measured(arguments, folder):
    """Wall seconds and peak megabytes."""
    environment = {**os.environ, "REGRETLAB_CACHE": str(folder / "cache")}
    start, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as output:
        child = psutil.Popen(
            [COMMAND, *arguments],
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
            if time.perf_counter() - start > 200:
                child.kill()
    assert child.returncode == 0, (folder / "log").read_text()
    return time.perf_counter() - start, peak / 1e6


def record(benchmark, case, cold, warm):
    (cold, memory), (warm, _) = zip(*cold, strict=True), zip(*warm, strict=True)
    benchmark.extra_info.update(command=case, cold=cold, memory=max(memory), warm=warm)
    print(f"\n{case}: {benchmark.extra_info}")


ON_A_FILE = {
    "blend": ("--target y --out {}", forecasts),
    "blend --interval": ("--target y --interval 90 --out {}", forecasts),
    "blend --by": ("--target y --by shop --out {}", shops),
    "blend, on quantiles": ("--target y --by location --out {}", hub),
    "evaluate": ("--policy LinUCB --out {}", log),
    "suggest": ("--label label --out {}.csv", pool),
    "suggest --predict": ("--label label --predict --out {}.csv", pool),
    "suggest --audit": ("--label label --audit --out {}.csv", pool),
    "rank --next": ("--next 20 --out {}.csv", matches),
    "rank --report": ("--out {}.csv --report {}.html", matches),
    "rank --covariates": ("--covariates chars --cluster prompt --out {}.csv", votes),
}


@pytest.mark.parametrize("case", ON_A_FILE)
def test_commands_on_a_users_file(benchmark, tmp_path, case):
    (options, make), times = ON_A_FILE[case], []
    for rows in (300, 300_000):
        make(rows, np.random.default_rng(0)).to_csv(tmp_path / f"{rows}.csv", index=False)

    def all_four():
        for rows in (300, 300_000):
            shutil.rmtree(tmp_path / "cache", ignore_errors=True)
            for name in ("cold", "warm"):
                line = [case.split()[0].strip(","), f"{rows}.csv"]
                line += options.replace("{}", f"{name}{rows}").split()
                times.append(measured(line, tmp_path))

    benchmark.pedantic(all_four, rounds=1)
    record(benchmark, case, times[0::2], times[1::2])


@pytest.mark.parametrize(
    "line",
    [
        "run infinite-arms --out {}",
        "run scaling --out {}",
        "run mine/study.toml --out {}",
        "score mine/my_policy.py:MyUCB --out {}",
        "trace mine/study.toml --policy mine --out {}",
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
    record(benchmark, line.partition(" --out")[0].removesuffix(" {}"), [cold], [warm])
    if line.startswith("run"):
        assert cold[1] < 500
        assert cold[0] < 60
