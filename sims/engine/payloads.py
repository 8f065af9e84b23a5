"""Carry matches to workers that share no disk with us.

A match travels as payloads named by their hashes: one for itself, with the code of any plug-in,
and one for each large array, which many matches may share. A worker keeps what it is sent,
so a task need only name its payloads.
"""

import contextlib
import hashlib
import io
import pickle
import platform
import sys
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from sims.compiling.fingerprints import Fingerprint
from sims.engine.blocks import Block, Job, Simulator, new_signals
from sims.errors import InputError, RegretlabError
from sims.plugins.error_lines import blamed_on
from sims.plugins.origins import is_users
from sims.plugins.sources import our_source
from sims.protocol import Match

_LARGE = 2**14  # bytes
_MOST_STUDIES, _MOST_SIMULATORS = 2, 64

Payloads = dict[str, Any]


class BlockRequest(NamedTuple):
    """What a worker is asked to simulate. The first payload is the match."""

    study: str
    payloads: tuple[str, ...]
    name: str
    versions: tuple[str, str]
    job: tuple[int, int, bool, bool]  # all but its match
    first: int
    last: int


@dataclass
class StudyCache:
    """What one process holds of one study."""

    payloads: Payloads = field(default_factory=dict)
    matches: dict[str, Match] = field(default_factory=dict)
    simulators: dict[tuple[Any, ...], Simulator] = field(default_factory=dict)


STUDY_CACHES: dict[str, StudyCache] = {}


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, name_of: Callable[[Any], str | None]) -> None:
        super().__init__(file)
        self._name_of = name_of

    def persistent_id(self, value: Any) -> str | None:
        return self._name_of(value)


class Packer:
    """Packs matches into a cache, from which a worker in this process takes them as they are."""

    def __init__(self) -> None:
        self.cache = StudyCache()
        self._arrays: dict[int, tuple[str, Any]] = {}  # holding an array keeps its id unique

    def pack(self, match: Match) -> tuple[str, ...]:
        needed: dict[str, None] = {}

        def name_of(value: Any) -> str | None:
            if type(value) is not np.ndarray or value.nbytes < _LARGE or value.dtype.hasobject:
                return None
            if id(value) not in self._arrays:
                self._arrays[id(value)] = Fingerprint(value, value.strides).digest, value
            name = self._arrays[id(value)][0]
            self.cache.payloads[name], needed[name] = value, None
            return name

        packed = io.BytesIO()
        _Pickler(packed, name_of).dump(match)
        name = hashlib.sha256(packed.getvalue()).hexdigest()
        self.cache.payloads[name], self.cache.matches[name] = packed.getvalue(), match
        return name, *needed


@contextlib.contextmanager
def users_code_by_value() -> Iterator[None]:
    """Have cloudpickle send the code of modules that are not installed, not just their names."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in registered
        and (file := str(getattr(module, "__dict__", {}).get("__file__"))).endswith(".py")
        and module.__name__ == name
        and is_users(name, file)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def answer_request(request: BlockRequest, sent: Payloads) -> Block | RegretlabError | list[str]:
    """On a worker: the block, its error, or the names of the payloads that are missing."""
    if (cache := STUDY_CACHES.get(request.study)) is None:
        for old in list(STUDY_CACHES)[:-_MOST_STUDIES]:  # no executor says when a study is over
            STUDY_CACHES.pop(old, None)
        cache = STUDY_CACHES.setdefault(request.study, StudyCache())
    cache.payloads.update(sent)
    if missing := [name for name in request.payloads if name not in cache.payloads]:
        return missing
    try:
        with blamed_on(request.name):
            return _simulator(cache, request).simulate(request.first, request.last, new_signals())
    except RegretlabError as error:
        return error


def versions() -> tuple[str, str]:
    """What a worker must share with us. Code is sent as bytecode, which each Python changes."""
    return f"{platform.python_implementation()} {sysconfig.get_python_version()}", our_source()


def _check_versions(theirs: tuple[str, str]) -> None:
    python, source = versions()
    if python != theirs[0]:
        raise InputError(f"a worker runs {python} and the study {theirs[0]}: use one version")
    if source != theirs[1]:
        raise InputError("a worker has other versions of regretlab, numba or numpy: match them")


def _simulator(cache: StudyCache, request: BlockRequest) -> Simulator:
    name = request.payloads[0]
    if (simulator := cache.simulators.get((name, *request.job))) is None:
        _check_versions(request.versions)
        if len(cache.simulators) >= _MOST_SIMULATORS:
            cache.simulators.clear()
        match = cache.matches.get(name) or _unpack(name, cache.payloads)
        simulator = cache.simulators[name, *request.job] = Simulator(Job(match, *request.job))
    return simulator


def _unpack(name: str, payloads: Payloads) -> Match:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, array: str) -> Any:
            return payloads[array]

    match: Match = Unpickler(io.BytesIO(payloads[name])).load()
    return match
