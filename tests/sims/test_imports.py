import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FAMILIES = {"active", "bandits", "experts"}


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


@pytest.mark.parametrize("package", sorted({*FAMILIES, "sims"}))
def test_no_package_imports_another_family(package):
    found = {
        (str(path), name)
        for path in (ROOT / package).rglob("*.py")
        for name in imported_packages(path)
    }
    assert "sims" in {name for _, name in found}
    assert not {(path, name) for path, name in found if name in FAMILIES - {package}}


def test_the_packages_and_the_engine_load_no_heavy_extras():
    loaded = modules_after("import active, bandits, experts, sims; sims.run, sims.load")
    assert "numba" in loaded
    assert not loaded & {"matplotlib", "sklearn", "dask", "distributed"}


def test_help_loads_nothing_heavy():
    loaded = modules_after("from sims.command import main; main(['--help'])")
    assert "typer" in loaded
    assert not loaded & {"matplotlib", "sklearn", "dask", "distributed", "numba", "pandas"}
