import importlib.metadata
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sims
from sims.command import main, reproduce
from sims.command.lock import locked
from sims.command.terminal import show_table
from tests.sims.engine.family import assert_same_numbers, count_runs, watch_blocks

ROOT = Path(__file__).parents[3]
STUDY = 'horizon = 9\nruns = 4\n[[problem]]\nuse = "tests.sims.toys.Coin"\n'


def policy(label, use="tests.sims.toys.Guesser", heads=0.5):
    return f'[[policy]]\nlabel = "{label}"\nuse = "{use}"\nheads = {heads}\n'


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    Path("race.toml").write_text(STUDY + policy("one"))

    def command(line, status=0):
        with pytest.raises(SystemExit) as leaving:
            main(line.split())
        printed = capsys.readouterr()
        assert leaving.value.code == status, printed.err
        return printed.out + printed.err

    return command


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("sims.report.study.planned_figures", lambda cells: [])


def test_run_prints_the_ranking_and_writes_everything(command):
    hostile = r"[red]../x\u001b[2J <script> " + "long" * 30
    Path("race.toml").write_text(STUDY + policy("sure", heads=1) + policy(hostile, heads=0))
    printed = command("run race.toml --runs 3e1 --horizon 2e1 --seed 3 --jobs 1")
    assert "20 steps, 30 runs" in printed
    assert printed.index("sure") < printed.index("[red]../x [2J")
    assert "worse by" in printed
    assert max(map(len, printed.splitlines())) <= 80
    written = {path.name for path in Path("results/race").iterdir()}
    assert written >= {"summary.csv", "curves.parquet", "manifest.json", "report.html", "figures"}
    assert sorted(os.listdir()) == ["race.toml", "results"]
    assert sims.load("results/race").manifest["seed"] == 3


def test_a_narrow_terminal_breaks_no_name_within_a_word(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "40")
    show_table(["a", "b", "c"], [["InformationDirected", "long " * 9, "1" * 9]], ["c"])
    assert "InformationDirected" in capsys.readouterr().out


def test_running_again_reuses_runs_and_loses_nothing(command, no_figures, monkeypatch):
    command("run race")
    blocks = watch_blocks(monkeypatch)
    command("run race")
    Path("race.toml").write_text(STUDY + policy("one") + policy("two", heads=0.2))
    command("run race")
    assert count_runs(blocks) == 4
    assert not Path("results/race/earlier").exists()
    before = sims.load("results/race")
    Path("race.toml").write_text(STUDY + policy("one") + policy("two", heads=0.9))
    assert "earlier results are now in" in command("run race")
    assert count_runs(blocks) == 8
    assert_same_numbers(sims.load("results/race/earlier/1"), before)
    assert_same_numbers(sims.load("results/race"), sims.load_study("race").run())
    assert "race-2" in command("run race --seed 5")


def test_a_grown_study_leaves_no_stale_figures(command):
    command("run race --out out")
    Path("out/figures/mine.svg").write_text("mine")
    second = '[[problem]]\nuse = "tests.sims.toys.Coin"\nbias = 0.1\n'
    Path("race.toml").write_text(STUDY + second + policy("one"))
    command("run race --out out")
    assert not Path("out/earlier").exists()
    assert [name for name in os.listdir("out/figures") if name[0] not in "12"] == ["mine.svg"]


def test_a_folder_with_other_results_is_refused_untouched(command, no_figures):
    command("run race --out out")
    Path("other.toml").write_text(STUDY + policy("two"))
    Path("site").mkdir()
    Path("site/report.html").write_text("mine")
    before = {path: path.stat().st_mtime_ns for path in Path().glob("*/*")}
    for line in "other --out out", "race --out out --seed 1", "race --out out --horizon 3":
        assert "holds other results" in command(f"run {line}", 2)
    assert "already has a report.html" in command("run race --out site", 2)
    assert "is a file" in command("run race --out other.toml", 2)
    assert before == {path: path.stat().st_mtime_ns for path in Path().glob("*/*")}


def test_a_failing_plugin_is_named_and_the_rest_is_kept(command, no_figures):
    broken = policy("bad", "tests.sims.engine.family.Broken")
    Path("race.toml").write_text(STUDY + broken + policy("good"))
    printed = command("run race --no-compile --out out", 2)
    assert "1 of 2 cells failed" in printed
    assert "family.py, line" in printed
    assert sims.load("out").scores["policy"].tolist() == ["good"]
    assert "oops" in Path("out/report.html").read_text("utf-8")


def test_report_sets_folders_side_by_side(command, no_figures):
    command("run race --out a"), command("run race --out b --seed 1")
    Path("a/report.html").unlink()
    command("report a")
    assert Path("a/report.html").exists()
    assert "b: one" in command("report a b")
    assert "comparison-2.html" in command("report a b")
    assert "would be lost" in command("report a b --out race.toml", 2)
    assert "no such folder" in command("report c", 2)


def test_new_check_and_list(command):
    command("new mine")
    assert "exists already" in command("new mine", 2)
    assert "MyUCB(c=2) passes" in command("check mine/my_policy.py:MyUCB --set c=2 --no-compile")
    assert "did you mean 'MyUCB'" in command("check mine/my_policy.py:MyUBC", 2)
    assert "infinite-arms" in command("list")
    assert "bandits.TwoTarget" in command("list bandits")
    assert "did you mean 'infinite-arms'" in command("run infinite-arm", 2)


def test_an_edit_that_makes_a_declaration_false_is_not_run(command):
    command("new mine")
    sims.load_study("mine").run(horizon=9, runs=1, compiled=False)
    plugin = Path("mine/my_policy.py")
    plugin.write_text(plugin.read_text().replace("math.log(t)", "100 / t"))
    with pytest.raises(sims.FalseDeclaration, match="rises_with_t is declared, but"):
        sims.load_study("mine").run(horizon=9, runs=1, compiled=False)
    Path("mine/study.toml").write_text(
        'horizon = 9\npolicy.use = "my_policy.py:MyUCB"\nproblem.use = "bandits.RandomArms"'
    )
    assert "Remove that declaration" in command("run mine", 2)


def test_reproduce_has_a_true_exit_status(command, monkeypatch):
    known = {
        "near": lambda: [sims.Reproduced("a", 1.0, 1.05, 0.1, "a book")],
        "far": lambda: [sims.Reproduced("b", 1.0, 1.25, 0.1, "a book")],
    }
    monkeypatch.setattr(reproduce, "reproductions", lambda: known)
    assert "1.05" in command("reproduce near")
    assert "MISSED" in command("reproduce", 1)
    command("reproduce nowhere", 2)


def test_a_broken_entry_point_breaks_only_itself(command, monkeypatch):
    point = importlib.metadata.EntryPoint("extra", "absent:extra", "regretlab.commands")
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: [point])
    assert "reproduce" in command("--help")
    assert "absent:extra cannot be loaded" in command("extra", 2)


STALLING = """
import os, pathlib, time
from dataclasses import dataclass
import sims
from tests.sims.toys import Coin

def stall():
    if os.environ.get("STALL"):
        pathlib.Path("stalled").touch()
        time.sleep(100)

@dataclass(frozen=True)
class Stalling(Coin):
    def simulate(self, policy, run):
        if run.number == 3:
            stall()
        super().simulate(policy, run)
"""


def stalled(*options, code=""):
    """The command, in a process of its own, once it has got stuck."""
    script = f"import signal; signal.signal(2, signal.default_int_handler)\n{code}\n"
    script += "from sims.command import main; main()"
    process = subprocess.Popen(
        [sys.executable, "-c", script, "run", "race", "--out", "out", *options],
        env=os.environ | {"STALL": "1", "PYTHONPATH": str(ROOT)},
        stderr=subprocess.PIPE,
        text=True,
    )
    while not Path("stalled").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    return process


def test_after_kill_9_the_same_command_carries_on(command, no_figures, monkeypatch):
    Path("stalling.py").write_text(STALLING)
    problem = STUDY.replace("tests.sims.toys.Coin", "stalling.py:Stalling")
    Path("race.toml").write_text(problem + policy("one"))
    with stalled("--no-compile") as process:
        try:
            with pytest.raises(sims.InputError, match="in use"), locked(Path("out")):
                pass
        finally:
            process.kill()
    expected, blocks = sims.load_study("race").run(compiled=False), watch_blocks(monkeypatch)
    command("run race --out out --no-compile")
    assert 0 < count_runs(blocks) < 4
    assert_same_numbers(sims.load("out"), expected)


def test_ctrl_c_does_not_wait_for_the_compiler(command):
    endless = (
        "import pathlib, time, sims.compiling.kernels as kernels\n"
        "kernels.obtained = lambda *_: pathlib.Path('stalled').touch() or time.sleep(100)"
    )
    with stalled(code=endless) as process:
        process.send_signal(signal.SIGINT)
        try:
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Interrupted" in errors
    assert "Traceback" not in errors


ENDLESS = """
import signal, sims
from tests.sims.toys import Coin, Guesser
signal.signal(2, signal.default_int_handler)
class Endless(Coin):
    def simulate(self, policy, run):
        run.tick(1)
        for _ in range(2**62):
            run.rng.random()
sims.run(Endless(), Guesser(), 5, progress=lambda now: now.seconds_left and print(flush=True))
"""


def test_ctrl_c_ends_a_script_whose_plugin_never_returns():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", ENDLESS], cwd=ROOT, **pipes) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()


@pytest.mark.parametrize("module", ["typer", "numpy", "pandas"])
def test_ctrl_c_during_an_import_leaves_no_traceback(module):
    script = (
        "import os, signal, sys; signal.signal(2, signal.default_int_handler)\n"
        f"sys.addaudithook(lambda _, a: a[:1] == ({module!r},) and os.kill(os.getpid(), 2))\n"
        "from sims.command import main; main()"
    )
    command = [sys.executable, "-c", script, "run", "infinite-arms"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (130, False)
