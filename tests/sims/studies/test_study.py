import contextlib
import hashlib
import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sims
from sims.engine import limits
from sims.studies.families import bundled_studies, templates
from tests.sims.engine.family import assert_same_numbers
from tests.sims.toys import Coin, Guesser

PLUGIN = """\
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
import sims
from tests.sims.toys import Coin, Guesser
import side

@dataclass(frozen=True)
class Fixed(sims.Policy):
    def guess(self, rng):
        return side.call() == 1

@dataclass(frozen=True)
class Wrapper(sims.Policy):
    policy: Guesser
    times: sims.Count
    file: Path | Literal["none"] = "none"

    def guess(self, rng):
        return self.policy.guess(rng)

class Undecorated(Guesser):
    c: float = 1.0
"""
HEAD = 'horizon = 5\nruns = 3\n[[problem]]\nuse = "mine.py:Coin"\nbias = 1\n[[policy]]\n'
GUESSER = 'use = "mine.py:Guesser"\n'


def write_plugins(folder):
    (folder / "mine.py").write_text(PLUGIN)
    (folder / "side.py").write_text("def call(): return 1")
    return folder / "race.toml"


@pytest.fixture
def load(tmp_path):
    path = write_plugins(tmp_path)

    def load(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return sims.load_study(path)

    return load


def test_a_study_is_the_python_call(load):
    text = f'\ufeff# About it.\nseed = 4\n{HEAD}label = "007"\n{GUESSER}heads = 0.3'
    result = load(text.replace("\n", "\r\n")).run(runs=9, compiled=False)
    assert_same_numbers(result, sims.run(Coin(1), {"007": Guesser(0.3)}, 5, 9, 4, compiled=False))
    assert result.manifest["study"] == {"name": "race", "description": "About it."}


def test_a_precision_given_later_is_not_capped_by_the_files_runs(load):
    assert load(HEAD + GUESSER).run(precision=0.05).scores["runs"][0] > 100


@pytest.mark.parametrize(
    "sweep",
    [
        'policy = { use = "mine.py:Guesser", sweep = { heads = [0, 1] } }\nsweep.times = [1, 2]',
        'policy.use = "mine.py:Guesser"\nsweep = { times = [1, 2], policy.heads = [0, 1] }',
        'policy.use = "mine.py:Guesser"\nsweep = { times = [1, 2], "policy.heads" = [0, 1] }',
    ],
)
def test_sweeps_reach_nested_and_required_parameters(load, sweep):
    result = load(f'{HEAD}label = "w"\nuse = "mine.py:Wrapper"\n{sweep}').run(compiled=False)
    assert result.scores["mean"].tolist() == [5, 0, 5, 0]
    assert result.scores["policy"][1] == "w [times=1, policy.heads=1]"


def test_files_are_relative_to_the_study(load, tmp_path):
    text = f'{HEAD}use = "mine.py:Wrapper"\npolicy.use = "mine.py:Guesser"\ntimes = 1\n'
    swept = load(text + 'sweep.file = ["a.csv", "none"]').policies[0].item
    assert [each.file for _, each in swept.variants] == [tmp_path / "a.csv", "none"]


@pytest.mark.parametrize(("name", "old", "new"), [("mine", "== 1", "== 0"), ("side", "1", "0")])
def test_an_edit_that_keeps_a_files_size_and_time_is_seen(load, tmp_path, name, old, new):
    study = HEAD + 'use = "mine.py:Fixed"'
    assert load(study).run(compiled=False, store=tmp_path).scores["mean"][0] == 0
    path = tmp_path / f"{name}.py"
    stamp = path.stat().st_mtime_ns
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(stamp, stamp))
    result = load(study).run(compiled=False, store=tmp_path)
    assert result.scores["mean"][0] == 5
    assert result.manifest["plugins"][path.name] == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("horizon = ", "not valid TOML"),
        ("horizon = 5".encode("utf-16"), "save it as UTF-8"),
        ("horizn = 5", "did you mean 'horizon'"),
        ("runs = 1.5", "runs should be a whole number"),
        ("", r"one or more \[\[problem\]\]"),
        (HEAD, "policy 1: it needs use"),
        (HEAD + GUESSER + "haeds = 1", "did you mean 'heads'"),
        (HEAD + GUESSER + "heads = nan", "heads should be"),
        (HEAD + GUESSER + "seed = 1", "seed goes at the top"),
        (HEAD + GUESSER + "label = 1", "label should be text"),
        (HEAD + GUESSER + "sweep.heads = 1", "should be a list"),
        (HEAD + 'use = "mine.py:Wrapper"', "needs a value for policy"),
        (HEAD + 'use = "mine.py:Fxed"', "did you mean 'Fixed'"),
        (HEAD + 'use = "mine.py:Coin"', "not a subclass of sims.Policy"),
        (HEAD + 'use = "mine.py:Undecorated"\nc = 2', "needs @dataclass"),
        (HEAD + 'use = "mine.Fixed"', "as 'mine.py:Fixed'"),
        (HEAD + 'use = "absent.py:Fixed"', "there is no file"),
        (HEAD + 'use = "bandit.UCB1"', "did you mean 'bandits'"),
        (HEAD + 'use = "os.system"', "cannot be built"),
        (HEAD + 'use = "this.Zen"', "cannot be built"),
        (HEAD + 'use = "pytest.__main__.X"', "should name a class"),
    ],
)
def test_bad_studies_name_the_file_and_the_cause(load, text, message):
    with pytest.raises(sims.InputError, match=rf"race\.toml: .*{message}"):
        load(text)
    assert "this" not in sys.modules


@pytest.mark.parametrize("fault", ["1 / 0", "def (", "import absent", "raise SystemExit"])
def test_a_fault_in_a_plugin_names_its_line(load, tmp_path, fault):
    (tmp_path / "side.py").write_text(f"\n{fault}")
    with pytest.raises(sims.PluginError, match=r"side\.py, line 2"):
        load(HEAD + GUESSER)


def test_a_huge_study_is_refused_unread(load):
    with pytest.raises(sims.InputError, match="10 MB at most"):
        load("#" * (limits.STUDY_BYTES + 1))


@pytest.mark.parametrize(
    "study",
    [*bundled_studies(), *templates().values()],
    ids=lambda each: "-".join(Path(each).parts[-2:]),
)
def test_what_we_ship_loads(study):
    assert sims.load_study(study).description


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return str(value) if isinstance(value, float) else json.dumps(value)


USES = st.sampled_from([f"mine.py:{name}" for name in ("Guesser", "Wrapper", "Coin", "side", "")])
KEYS = st.sampled_from(["use", "sweep", "label", "policy", "policy.heads", "heads", "file", "."])
LEAVES = (
    USES | st.booleans() | st.integers() | st.floats() | st.sampled_from([0, 1, "", "\0", "~x"])
)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=5
)
TABLES = st.builds(
    lambda use, rest: {"use": use, **rest}, USES, st.dictionaries(KEYS, VALUES, max_size=2)
)
CHANGES = st.dictionaries(
    st.sampled_from(["horizon", "runs", "seed", "precision", "problem", "policy"]),
    VALUES | TABLES,
    max_size=2,
)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return write_plugins(tmp_path_factory.mktemp("any"))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(changes=CHANGES, noise=st.just(b"") | st.binary(max_size=4), place=st.integers(0, 90))
def test_any_file_gives_a_plan_or_an_input_error(scratch, changes, noise, place):
    study = {"horizon": 5, "problem": {"use": "mine.py:Coin"}, "policy": {"use": "mine.py:Guesser"}}
    text = "\n".join(f"{key} = {toml(value)}" for key, value in (study | changes).items()).encode()
    scratch.write_bytes(text[:place] + noise + text[place:])
    with contextlib.suppress(sims.InputError):
        assert sims.load_study(scratch).plan().cells
