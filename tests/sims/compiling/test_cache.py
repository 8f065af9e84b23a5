"""An edited plug-in never gets its old results, from memory or from the disk."""

import os
import subprocess
import sys
import types

import pytest

import sims
from sims.compiling import cache

PLUGIN = """
from dataclasses import dataclass
import numpy as np
import sims

CONSTANT = 1
TABLE = np.array([10.0])

def helper(x, extra=100):
    return x + extra + (lambda: 1000)()

def make(closed):
    return lambda: closed

from_closure = make(10_000)

@dataclass
class Memory(sims.State):
    start: float = 100_000

    def read(self):
        return self.start + 1e6

@dataclass(frozen=True)
class Plugin(sims.Component):
    attribute = 1e7

    def value(self):
        own = helper(CONSTANT + TABLE[0]) + from_closure() + Memory().read()
        return own + self.attribute + 1e8 + library.far()
"""
EDITS = {
    "CONSTANT = 1": 1,
    "[10.0": 10,
    "extra=100": 100,
    "lambda: 1000": 1000,
    "make(10_000": 10_000,
    "= 100_000": 100_000,
    "+ 1e6": 1e6,
    "= 1e7": 1e7,
    "+ 1e8": 1e8,
}


def value_of(plugin):
    return plugin.value()


def edited(text):
    return PLUGIN.replace(text, text.replace("1", "2", 1), 1)


@pytest.fixture
def notebook():
    """A namespace whose cells are run again and again."""
    library = types.ModuleType("library")
    exec("def far(): return 0", vars(library))
    scope = {"__name__": __name__, "library": library}
    exec(PLUGIN, scope)
    return scope


@pytest.mark.parametrize("text", EDITS)
def test_a_live_edit_is_followed(notebook, text):
    assert sims.Kernel(value_of, notebook["Plugin"]())() == 111_111_111
    exec(edited(text), notebook)
    assert sims.Kernel(value_of, notebook["Plugin"]())() == 111_111_111 + EDITS[text]


def test_edits_around_an_existing_object_are_followed(notebook):
    plugin = notebook["Plugin"]()
    before = sims.Kernel(value_of, plugin)()
    notebook["TABLE"][0] += 5
    assert sims.Kernel(value_of, plugin)() == before + 5
    exec("def far(): return 2", vars(notebook["library"]))
    assert sims.Kernel(value_of, plugin)() == before + 7


def test_the_disk_cache_is_used_survives_damage_and_is_never_stale(tmp_path):
    cache, main = tmp_path / "cache", "print(sims.Kernel(lambda p: p.value(), Plugin())())"

    def run(far, folder=cache):
        (tmp_path / "library.py").write_text(f"def far(): return {far}")
        (tmp_path / "plugin.py").write_text(f"import library\n{PLUGIN}\n{main}")
        environment = {**os.environ, "REGRETLAB_CACHE": str(folder)}
        command = [sys.executable, "-B", tmp_path / "plugin.py"]
        return float(subprocess.check_output(command, env=environment)) - 111_111_111

    assert run(0) == 0
    [stored] = cache.rglob("*.bin")
    written = stored.stat().st_mtime_ns
    assert run(0) == 0
    assert stored.stat().st_mtime_ns == written
    assert run(3) == 3
    stored.write_bytes(stored.read_bytes()[:-100])
    assert run(0) == 0
    assert run(4, folder=tmp_path / "plugin.py" / "not a folder") == 4


def test_remembered_fingerprints_follow_rebinding(notebook):
    exec(
        "def helper(x): return x\nclass Lean(sims.Component):\n def value(s): return helper(1)",
        notebook,
    )
    kernel = lambda: sims.Kernel(value_of, notebook["Lean"]())  # noqa: E731
    assert kernel()() == 1
    notebook["helper"].__code__ = (lambda x: x + 1).__code__
    assert kernel()() == 2
    exec("def helper(x, y=5): return x + y", notebook)
    assert kernel()() == 6
    notebook["helper"].__defaults__ = (7,)
    assert kernel()() == 8


READ_WHILE_COMPILING = """
import threading, time
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from sims.compiling import cache
with global_compiler_lock:
    threading.Thread(target=cache.read, args=("nothing",)).start()
    time.sleep(0.3)
    cpu_target.target_context
"""


def test_a_first_read_does_not_lock_out_the_first_compile():
    subprocess.run([sys.executable, "-c", READ_WHILE_COMPILING], check=True, timeout=60)


def test_the_cache_keeps_what_was_used_last_within_its_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("REGRETLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "LARGEST", 100_000)
    (mine := tmp_path / "notes" / "thesis.bin").parent.mkdir()
    mine.write_bytes(bytes(200_000))
    names = [f"{number:024x}.bin" for number in range(40)]
    for name in names:
        cache.write(name, bytes(9_000))
        assert cache.read(names[0])
    assert 80_000 < sum(path.stat().st_size for path in tmp_path.glob("*/0*")) <= 100_000
    assert cache.read(names[-1])
    assert cache.read(names[1]) is None
    assert mine.exists()


SPECIAL = """
from scipy.special import betaincinv, logsumexp
import numpy as np
import bandits, sims
from sims.compiling import watchers

class Quantile(bandits.IndexPolicy):
    def index(self, pulls, mean, variance, t):
        return betaincinv(1 + pulls * mean, 1 + pulls * (1 - mean), 0.9) + logsumexp(np.ones(2))

{}
result = sims.run(bandits.BernoulliArms([0.4, 0.6]), Quantile(), 200, 5, compiled=True)
print(result.finals["value"].sum())
"""


def test_code_that_calls_scipy_is_found_on_the_disk_by_a_new_process():
    def run(line):
        return subprocess.check_output([sys.executable, "-c", SPECIAL.format(line)], text=True)

    assert float(run("")) == float(run("watchers.compiling = None")) > 0
