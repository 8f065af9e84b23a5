"""Uncompiled runs are reused after no change, and never after one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import sims
from sims.plugins import origins
from tests.sims.engine.family import count_runs, watch_blocks
from tests.sims.plugins.test_independence import plugin
from tests.sims.toys import Guesser

PROBLEM = """
import dataclasses, functools, json, pathlib
{before}
@dataclass(frozen=True)
class Base(sims.Problem):
    size: float = {size}
    def value(self): return self.size
@dataclass(frozen=True)
class P(Base):
    def simulate(self, policy, run):
        run.scores[0, -1] = {value}
"""

# What comes before the problem, and its score. Every N is first 1, then 2.
WAYS = {
    "super": ("", "super().value()"),
    "getattr": ("", "getattr(self, 'si' + 'ze')"),
    "asdict": ("", "sum(dataclasses.asdict(self).values())"),
    "a class constant": ("class Config: SIZE = N", "Config.SIZE"),
    "a helper's method": ("class H:\n def get(self): return N", "H().get()"),
    "a helper's property": ("class H:\n x = property(lambda self: N)", "H().x"),
    "an operator": ("class H:\n def __neg__(self): return N", "-H()"),
    "partial": ("add = functools.partial(lambda a, b: a + b, N)", "add(0)"),
    "a decorated helper": ("@np.vectorize\ndef get(x): return N", "get(0)"),
    "__post_init__": (
        "@dataclass\nclass S(sims.State):\n x: int = 0\n def __post_init__(s): s.x = N",
        "S().x",
    ),
    "a set": ("known = {'a', 'b', N}", "1 + (2 in known)"),
    "a frame": ("import pandas as pd; table = pd.DataFrame({'a': [N]})", "table.a[0]"),
    "a file": ("", "float(open('size.txt').read())"),
    "a file with a computed name": ("", "np.loadtxt(''.join('siz' + 'e.' + c for c in ['txt']))"),
    "a file that Python does not open": (
        "import pyarrow as pa",
        "int(pa.OSFile('size.txt').read())",
    ),
    "a folder": ("", "len(os.listdir('folder'))"),
    "the environment": ("", "int(os.environ['SIZE'])"),
}
UNKNOWABLE = {
    "eval": ("hidden = N", "eval('hid' + 'den')"),
    "globals": ("hidden = N", "globals()['hidden']"),
    "an import in a method": ("", "__import__('helper').size"),
    "a command": (
        "import subprocess",
        "int(subprocess.check_output(['cat', 'siz' + 'e.t' + 'xt'[:]]))",
    ),
}


@pytest.mark.parametrize("way", WAYS | UNKNOWABLE)
def test_a_change_is_never_served_old_runs(way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    before, value = (WAYS | UNKNOWABLE)[way]
    blocks, has_size = watch_blocks(monkeypatch), way in ("super", "getattr", "asdict")
    for size in 1, 2, 2:
        Path("size.txt").write_text(str(size))
        Path("folder", str(size)).touch()
        monkeypatch.setenv("SIZE", str(size))
        monkeypatch.setitem(sys.modules, "helper", plugin(f"size = {size}"))
        text = PROBLEM.format(before=before, value=value, size=size if has_size else 0)
        problem = plugin(text.replace(" N", f" {size}").replace("[N", f"[{size}")).P()
        result = sims.run(problem, Guesser(), 1, 2, compiled=False, store="kept")
        assert result.scores["mean"][0] == size
    assert count_runs(blocks) == (4 if way in WAYS else 6)


def test_a_helper_changed_in_a_live_process_is_followed(tmp_path):
    text = PROBLEM.format(before="class Config: SIZE = 1", value="Config.SIZE", size=0)
    module = plugin(text)
    for module.Config.SIZE in 1, 2:
        result = sims.run(module.P(), Guesser(), 1, 2, compiled=False, store=tmp_path)
        assert result.scores["mean"][0] == module.Config.SIZE


def test_a_memo_of_a_file_is_followed_into_later_blocks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = "@functools.cache\ndef get(name): return float(open(name + 'txt').read())"
    for size in 1, 2:
        Path("size.txt").write_text(str(size))
        problem = plugin(PROBLEM.format(before=before, value="get('size.')", size=0)).P()
        result = sims.run(problem, Guesser(), 1, 9, compiled=False, store="kept")
        assert set(result.finals["value"]) == {size}


SCRIPT = """
import sims, helper
from tests.sims.toys import Guesser
class P(sims.Problem):
    def simulate(self, policy, run):
        print("run")
        run.scores[0, -1] = helper.Settings().size
print(sims.run(P(), Guesser(), 1, 2, compiled=False, store="kept").scores["mean"][0])
"""


def test_a_script_carries_on_in_a_new_process_until_a_helper_is_edited(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(size):
        (tmp_path / "helper.py").write_text(f"class Settings:\n size = {size}\n names = {{*'abc'}}")
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
        command = [sys.executable, "-B", "script.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [run(1), run(1), run(2)] == [["run", "run", "1.0"], ["1.0"], ["run", "run", "2.0"]]


def test_debians_folders_count_as_installed(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, "/usr/local/lib/python3.12/dist-packages"])
    assert not origins.is_users("river", "/usr/local/lib/python3.12/dist-packages/river/base.py")
    assert origins.is_users("mine", "/home/me/site-packages-notes/mine.py")
