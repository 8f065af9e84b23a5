"""Kernels that play whole runs, so that no state has to go back to Python.

That lets a plug-in keep its state as it likes (layouts.py). It also lets the plug-in be compiled
apart from the loop (links.py), which makes an edit cheap. Linked and fused code give the same bits.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
from numba.core.compiler_lock import global_compiler_lock

from sims.compiling import cache, sites
from sims.compiling.copies import fresh_copy
from sims.compiling.fingerprints import Fingerprint, code_fingerprint
from sims.compiling.frozen import Frozen, freeze
from sims.compiling.kernels import Kernel, obtained
from sims.compiling.layouts import Known, Layouts
from sims.compiling.links import FRESH, Sealed, Site, slot_of
from sims.compiling.structs import ComponentType, state_classes_in, state_key, types_in
from sims.components import parts_of
from sims.errors import CannotCompile, CannotLink
from sims.plugins.copies import holds_plugin
from sims.plugins.origins import is_plugin
from sims.plugins.wrappers import own_members

_MOST_ATTEMPTS = 40
_SETTLED: dict[str, Known] = {}


class Prepared(NamedTuple):
    call: Callable[..., Any]
    is_linked: bool


class RunKernel(Kernel):
    """Its function takes no states, and plays each run with a ``fresh_copy`` of its components."""

    def prepare(self, *arguments: Any) -> Callable[..., Any]:
        return self.prepared(*arguments).call

    def prepared(self, *arguments: Any, fused: bool = False) -> Prepared:
        """Plug-ins are linked, unless they are asked to be ``fused`` or have been before."""
        if not (self.is_compiled and self._has_plugin):
            return Prepared(super().prepare(*arguments), False)
        if self._ready is None or (fused and self._ready.is_linked):
            with global_compiler_lock:
                given = tuple(map(numba.typeof, arguments))
                self._ready = self._settled(functools.partial(self._attempt, given, fused))
        return self._ready

    _ready: Prepared | None = None

    @functools.cached_property
    def code_key(self) -> str:
        """The same for all components that would share their machine code."""
        return Fingerprint(self._code.digest, [f._numba_type_.name for f in self._frozen]).digest

    @functools.cached_property
    def digest(self) -> str:
        """Properties and containers may turn out to be compiled, and to reach any attribute."""
        whole = []
        for part in (each for frozen in self._frozen for each in frozen.parts()):
            members = {
                n: m
                for n, m in own_members(part.component).items()
                if n[0] != "_" or n[:2] not in ("__", "_a")
            }
            if members and (part.opaque or any(isinstance(m, property) for m in members.values())):
                whole += [[getattr(m, "fget", m) for m in members.values()], vars(part.component)]
        return Fingerprint(super().digest, whole).digest

    @functools.cached_property
    def _has_plugin(self) -> bool:
        return holds_plugin(*self._components)

    def _settled(self, attempt: Callable[[Layouts], Prepared]) -> Prepared:
        shapes = [_shape(v) for f in self._frozen for p in f.parts() for v in p.opaque.values()]
        name = f"{Fingerprint(self.code_key, shapes).digest}.layouts"
        layouts = first = Layouts(_SETTLED.get(name) or cache.load(name))
        for _ in range(_MOST_ATTEMPTS):
            try:
                with layouts.in_use():
                    ready = attempt(layouts)
            except CannotCompile:
                if not layouts.requests:
                    raise
            if not layouts.requests:
                if layouts is not first:
                    cache.store(name, layouts.known)
                _SETTLED[name] = layouts.known
                return ready
            layouts = layouts.widened()
        raise CannotCompile("its state never settles on one type")

    def _attempt(self, given: tuple[Any, ...], is_fused: bool, layouts: Layouts) -> Prepared:
        whole = freeze(self._code.attributes, self._components, layouts)
        if layouts.requests:
            raise CannotCompile("the types of its attributes are not known yet")
        if not (is_fused or self._entry(whole, given, may_compile=False)):
            try:
                return Prepared(self._linked(whole, given, layouts), True)
            except CannotLink:
                if layouts.requests:
                    raise
        return Prepared(
            functools.partial(self._entry(whole, given).result.entry_point, *whole), False
        )

    def _linked(self, whole: list[Frozen], given: tuple[Any, ...], layouts: Layouts) -> Any:
        frozen = freeze(self._code.attributes, self._components, layouts, links=True)
        linked = [part for each in frozen for part in each.parts() if part.table is not None]
        mark = (
            f"{Fingerprint(self._code.digest, [f._numba_type_.name for f in frozen]).digest}.fused"
        )
        if not linked or cache.read(mark) is not None:
            raise CannotLink("the loop needs more of the plug-in than its base declares")
        try:
            entry = self._entry(frozen, given)
        except CannotCompile as error:
            cache.write(mark, b"")
            raise CannotLink(str(error)) from None
        _Linker(whole, linked, layouts, self._check_unchanged).fill(entry.sites)
        return functools.partial(entry.result.entry_point, *frozen)


class _Linker:
    """Fills the tables of linked components."""

    def __init__(
        self, whole: list[Frozen], linked: list[Frozen], layouts: Layouts, check: Callable[[], None]
    ) -> None:
        self._linked, self._layouts, self._check = linked, layouts, check
        parts = [part for each in whole for part in each.parts()]
        self._whole = {id(part.component): part for part in parts}
        classes = [c for part in parts for c in part.code.classes if is_plugin(c)]
        for cls in classes:  # their makers may come from the disk, and so register nothing
            state_key(cls)
        self._names = code_fingerprint(*dict.fromkeys(classes)).attributes

    def fill(self, wanted: set[Site]) -> None:
        done: set[Site] = set()
        sealed: dict[int, dict[Any, Any]] = {id(part): {} for part in self._linked}
        while waiting := sorted(wanted - done, key=_order):
            if len({site[:2] for site in wanted}) < len(wanted):
                raise CannotLink("a method is called with arguments of several types")
            refusals, done = [], set(wanted)
            for part in self._linked:
                for site in (each for each in waiting if each.owner == part._numba_type_):
                    try:  # the other methods may have requests that this one needs
                        wanted = wanted | self._link(part, site, sealed[id(part)])
                    except CannotCompile as error:
                        refusals.append(error)
            if refusals:
                raise refusals[0]

    def _link(self, part: Frozen, site: Site, sealed: dict[Any, Any]) -> set[Site]:
        whole, results = self._whole[id(part.component)], dict(site.owner.links)
        changes = any(each._numba_type_.own for each in whole.parts())
        if site.method == FRESH and not changes:
            return set()
        held = {id(each) for each in parts_of(part.component)[1:]}
        if changes and any(id(other.component) in held for other in self._linked):
            raise CannotLink("a part that changes would be copied twice")
        is_made = (
            kind in sealed
            for kind in site.arguments
            if kind in results.values() and isinstance(kind, Sealed)
        )
        if not all(is_made):
            raise CannotLink("a sealed value has no maker")
        function = _fresh if site.method == FRESH else getattr(part.component, site.method).__func__
        inner = tuple(sealed.get(kind, kind) for kind in site.arguments)
        if not changes:  # so that editing one method leaves the others as they are
            states = code_fingerprint(*state_classes_in(inner)).attributes
            names = code_fingerprint(function).attributes | self._names | states
            (whole,) = freeze(names, [part.component], self._layouts)
        call = sites.Call(function, whole._numba_type_, site.arguments, inner, results[site.method])
        key = Fingerprint(call.key, self._layouts.digest).digest
        method = obtained(key, sites.load_method, lambda: self._compile(key, call))
        box, slot = method.boxed(whole), slot_of(site.owner, site.method)
        part.table[slot : slot + 2] = method.address, box.data
        part.linked.append((box, whole))
        if isinstance(call.declared, Sealed):
            sealed[call.declared] = method.result
        return set(method.sites)

    def _compile(self, key: str, call: sites.Call) -> sites.LinkedMethod:
        self._check()
        state_classes_in(call.inner)
        try:
            return sites.compile_method(key, call)
        except CannotCompile as error:
            shows_others = any(isinstance(kind, ComponentType) for kind in types_in(call.inner))
            if shows_others and any(word in str(error) for word in ("Unknown attribute", "sealed")):
                raise CannotLink(str(error)) from None
            raise


def _fresh(component: Any) -> Any:
    return fresh_copy(component)


def _order(site: Site) -> tuple[Any, ...]:
    """What makes a sealed value comes before what takes it."""
    is_maker = isinstance(dict(site.owner.links)[site.method], Sealed)
    return not is_maker, sum(isinstance(kind, Sealed) for kind in site.arguments), site.method


def _shape(value: Any, depth: int = 0) -> Any:
    """What decides the types of a container's contents."""
    items = value if isinstance(value, dict) else getattr(value, "__dict__", None)
    if depth < 4 and isinstance(value, list | tuple):
        return sorted({repr(_shape(item, depth + 1)) for item in value})
    if depth < 4 and isinstance(items, dict) and not isinstance(value, Exception):
        return [(str(name), _shape(item, depth + 1)) for name, item in items.items()]
    return type(value).__name__, str(getattr(value, "dtype", "")), getattr(value, "ndim", 0)
