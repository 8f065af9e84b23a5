import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FAMILIES = {"active", "bandits", "experts"}
PACKAGES = sorted({*FAMILIES, "sims"})


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def modules_after(code):
    script = f"import atexit, sys\natexit.register(lambda: print(*sys.modules))\n{code}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return set(done.stdout.decode().splitlines()[-1].split())


@pytest.mark.parametrize("package", PACKAGES)
def test_no_package_imports_another_family(package):
    found = {
        (str(path), name)
        for path in (ROOT / package).rglob("*.py")
        for name in imported_packages(path)
    }
    assert "sims" in {name for _, name in found}
    assert not {(path, name) for path, name in found if name in FAMILIES - {package}}


def sources():
    paths = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    return {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in paths}


def exports():
    """Which module each of the packages' lazy names comes from."""
    for stub in (path for package in PACKAGES for path in (ROOT / package).rglob("*.pyi")):
        package = ".".join(stub.parent.relative_to(ROOT).parts)
        for node in ast.parse(stub.read_bytes()).body:
            yield from ((f"{package}.{a.name}", f"{package}.{node.module}") for a in node.names)


def names_used(path):
    """At any depth, so imports inside functions count, and so does ``sims.run``."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            yield f"{node.value.id}.{node.attr}"


def test_imports_form_no_circle():
    modules, origins = sources(), dict(exports())
    graph = {
        module: {origins.get(name, name) for name in names_used(path)} & modules.keys() - {module}
        for module, path in modules.items()
    }
    assert {"sims.engine.race", "bandits.protocol"} <= graph["bandits.reproductions"] | graph[
        "bandits.loop"
    ]
    graphlib.TopologicalSorter(graph).prepare()


def test_only_the_bridge_and_the_numerics_import_the_compiler():
    users = {
        m for m, path in sources().items() if {"numba", "llvmlite"} & {*imported_packages(path)}
    }
    assert {".".join(module.split(".")[:2]) for module in users} == {
        "sims.compiling",
        "sims.numerics",
    }


def test_sims_names_no_family():
    for path in (ROOT / "sims").rglob("*.py"):
        texts = {
            n.value for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.Constant)
        }
        assert not texts & FAMILIES, path


def test_the_packages_and_the_engine_load_no_heavy_extras():
    loaded = modules_after("import active, bandits, experts, sims; sims.run, sims.load")
    assert "numba" in loaded
    assert not loaded & {"matplotlib", "sklearn", "dask", "distributed"}


def test_help_loads_nothing_heavy():
    loaded = modules_after("from sims.command import main; main(['--help'])")
    assert "typer" in loaded
    assert not loaded & {"matplotlib", "sklearn", "dask", "distributed", "numba", "pandas"}
