import doctest
import importlib
import pkgutil

import pytest

import active

FOLDERS = ["learners", "mixtures", "pools", "strategies"]
MODULES = ["active.live"] + [
    f"active.{folder}.{module.name}"
    for folder in FOLDERS
    for module in pkgutil.iter_modules([f"{active.__path__[0]}/{folder}"])
]


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    assert doctest.testmod(importlib.import_module(name)).failed == 0
