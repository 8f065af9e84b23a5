"""The manual and the examples are run as a reader would run them."""

import doctest
import importlib
import pkgutil
import re
import runpy
import shlex
import sys
import tomllib
import types
from pathlib import Path

import pytest

import sims
from sims.command import main
from tests import readers_files
from tests.sims.engine.clusters import local_client

ROOT = Path(__file__).parents[1]
MANUAL = sorted({*(ROOT / "docs").rglob("*.md")} - {*(ROOT / "docs" / "reference").iterdir()})
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]
FAMILIES = ["active", "active.ranking", "bandits", "experts"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def command_lines(page):
    text = "".join(blocks(page, r"\w*")).replace("\\\n", " ")
    return [
        shlex.split(line, comments=True) for line in re.findall(r"(?m)(?:^|/)regretlab (.*)", text)
    ]


def carry_out(arguments):
    """Simulations are cut short, since their full sizes have tests of their own."""
    short = {"run": "--horizon 40 --runs 2 --no-compile", "score": "--runs 2 --no-compile"}
    with pytest.raises(SystemExit) as leaving:
        main([*arguments, *short.get(arguments[0], "").split()])
    assert leaving.value.code == 0, arguments


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=name_of)
def test_python_blocks_run(page, monkeypatch):
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), vars(module))


@pytest.mark.parametrize("page", [p for p in PAGES if command_lines(p)], ids=name_of)
def test_command_lines_run(page, monkeypatch):
    monkeypatch.setattr("bandits.suites._HORIZON", 400)
    readers_files.write_all()
    for arguments in command_lines(page):
        if "--scheduler" in arguments:  # the page's address stands for a cluster of the reader's
            with local_client(1) as client:
                carry_out(
                    [*arguments[: arguments.index("--scheduler") + 1], client.scheduler.address]
                )
        else:
            carry_out(arguments)
        if "--out" in arguments:
            readers_files.fill_in(Path(arguments[arguments.index("--out") + 1]))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "toml")], ids=name_of)
def test_study_files_run(page):
    """A block that shows only problems or only policies gets the rest."""
    readers_files.write_all()
    for block in blocks(page, "toml"):
        study = tomllib.loads(block)
        if study.keys() & {"problem", "policy"}:
            usual = {"problem": "InfiniteArms", "policy": "TwoTarget"}
            rest = [f'[[{k}]]\nuse = "bandits.{v}"\n' for k, v in usual.items() if k not in study]
            Path("shown.toml").write_text("".join([block, *rest]), "utf-8")
            carry_out(["run", "shown.toml"])


@pytest.mark.parametrize("package", ["active", "bandits", "experts", "sims"])
def test_the_reference_is_up_to_date(package):
    page = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["page"]
    assert (ROOT / "docs" / "reference" / f"{package}.md").read_text("utf-8") == page(package)


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_examples_run(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out or any(Path().iterdir())


@pytest.mark.parametrize("package", ["active", "bandits", "experts", "sims"])
def test_docstring_examples_hold(package):
    found = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    modules = [importlib.import_module(m.name) for m in found if not m.name.endswith("__main__")]
    assert [module.__name__ for module in modules if doctest.testmod(module).failed] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("family", FAMILIES)
def test_every_policy_and_problem_is_in_the_manual(family):
    package, manual = importlib.import_module(family), " ".join(p.read_text("utf-8") for p in PAGES)
    kinds = {name: getattr(package, name) for name in package.__all__}
    parts = [n for n, k in kinds.items() if isinstance(k, type) and issubclass(k, sims.Component)]
    assert [name for name in parts if not re.search(rf"\b{name}\b", manual)] == []
