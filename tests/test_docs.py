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
import typer

import sims
from sims.command.app import _application

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
FAMILIES = ["active", "active.ranking", "bandits", "experts"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_blocks_run(page, monkeypatch):
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), vars(module))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_command_lines_parse(page):
    """Most name a file of the reader's own, so they are parsed and not carried out."""
    commands = typer.main.get_command(_application()).commands
    for block in blocks(page, r"\w*"):
        for line in re.findall(r"^regretlab (.*)", block.replace("\\\n", " "), re.M):
            name, *arguments = shlex.split(line, comments=True)
            assert commands[name].make_context(name, arguments).command.name == name


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "toml")], ids=lambda p: p.name)
def test_study_blocks_name_real_classes_and_parameters(page):
    def check(part):
        if isinstance(part, dict) and re.fullmatch(r"\w+\.\w+", part.get("use", "")):
            package, name = part["use"].split(".")
            kind = getattr(importlib.import_module(package), name)
            assert part.keys() <= {"use", "label", "sweep", *kind.__dataclass_fields__}
        for item in part.values() if isinstance(part, dict) else part:
            if isinstance(item, dict | list):
                check(item)

    for block in blocks(page, "toml"):
        check(tomllib.loads(block))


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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
