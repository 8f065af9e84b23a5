"""Run a user's Python file as a module, always from its present text.

Python's bytecode cache goes by a file's size and second of change, so it can miss a quick edit.
Plug-ins and the files that they import from their own folder bypass it, on every load.
"""

import hashlib
import importlib.util
import linecache
import re
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from sims.errors import InputError
from sims.plugins.origins import is_ours


class _FromText(SourceFileLoader):
    def __init__(self, name: str, path: str, hashes: dict[str, str]) -> None:
        super().__init__(name, path)
        self._hashes = hashes

    def get_code(self, fullname: str | None) -> CodeType:
        text = self.get_data(self.path)
        self._hashes[Path(self.path).name] = hashlib.sha256(text).hexdigest()
        linecache.cache.pop(self.path, None)
        return compile(text, self.path, "exec", dont_inherit=True)


class _Siblings:
    """Finds the modules of one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.hashes: dict[str, str] = {}

    def has(self, module: str) -> bool:
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names or top == "__main__" or is_ours(top):
            return False
        return (self.folder / f"{top}.py").is_file() or (
            self.folder / top / "__init__.py"
        ).is_file()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path or [str(self.folder)]) if self.has(name) else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = _FromText(name, spec.loader.path, self.hashes)
        return spec

    def forget_loaded(self) -> None:
        """Drop what an earlier load, or the user's own import, left under a sibling's name."""
        names = {path.stem for path in self.folder.iterdir()}
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in names and self.has(name):
                is_own = getattr(module, "__file__", None) == str(self.folder / f"{name}.py")
                if is_own or isinstance(getattr(module, "__loader__", None), _FromText):
                    del sys.modules[name]
        importlib.invalidate_caches()


class PluginFiles:
    """The files of one study. Each is run once, however many classes are taken from it."""

    def __init__(self) -> None:
        self._modules: dict[Path, ModuleType] = {}
        self._siblings: dict[Path, _Siblings] = {}

    def load(self, path: Path) -> ModuleType:
        if not path.is_file():
            raise InputError(f"there is no file {path}")
        if (path := path.resolve()) not in self._modules:
            if path.parent not in self._siblings:
                self._siblings[path.parent] = _Siblings(path.parent)
                self._siblings[path.parent].forget_loaded()
            self._modules[path] = self._run(path, self._siblings[path.parent])
        return self._modules[path]

    def _run(self, path: Path, siblings: _Siblings) -> ModuleType:
        # A prefix keeps a file called random.py from displacing the real module.
        name = "regretlab_plugin_" + re.sub(r"\W", "_", path.stem)
        if any(module.__name__ == name for module in self._modules.values()):
            name += f"_{len(self._modules)}"
        loader = _FromText(name, str(path), siblings.hashes)
        spec = importlib.util.spec_from_file_location(name, path, loader=loader)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        vars(module)["__source_hashes__"] = siblings.hashes
        others = [finder for finder in sys.meta_path if not isinstance(finder, _Siblings)]
        sys.meta_path[:] = [siblings, *others]
        try:
            loader.exec_module(module)
        finally:  # it stays, as a last resort, for imports inside the plug-in's functions
            sys.meta_path.remove(siblings)
            sys.meta_path.append(siblings)
        return module
