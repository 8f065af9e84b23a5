"""A policy's state as JSON, and back. Reading builds only classes that a new state has too."""

import base64
import collections
import hashlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sims.components import Component, State
from sims.errors import InputError
from sims.plugins.origins import is_plugin
from sims.tables.atomic import write_atomically

_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}


def write_state(path: Path, kind: str, version: int, body: Any) -> None:
    text = json.dumps(body)
    head = json.dumps({"format": kind, "version": version, "sha256": _digest(text)})
    with write_atomically(path) as temporary:
        temporary.write_text(f'{head[:-1]}, "body": {text}}}', encoding="ascii")


def read_state(path: Path, kind: str, version: int) -> Any:
    try:
        saved = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        saved = None
    if not isinstance(saved, dict) or saved.get("format") != kind:
        raise InputError(f"{path} is damaged, or is not a saved {kind}")
    if saved.get("version") != version:
        raise InputError(
            f"{path} has format version {saved.get('version')}, and this regretlab reads "
            f"{version}: use the regretlab that wrote it, or a later one"
        )
    if saved.get("sha256") != _digest(json.dumps(saved.get("body"))):
        raise InputError(f"{path} is damaged: it has changed since it was saved")
    return saved["body"]


def encoded(value: Any) -> Any:
    """Raises InputError for what JSON cannot hold."""
    arrays = [each for each in _walk(value) if isinstance(each, np.ndarray) and each.size]
    spans = sorted(map(np.lib.array_utils.byte_bounds, arrays))
    if any(second[0] < first[1] for first, second in itertools.pairwise(spans)):
        raise InputError("its state has two names for one array, which only pickle can store")
    return _encoded(value)


def decoded(tree: Any, like: Any) -> Any:
    """``like`` is a new state of the same policy."""
    known = {type(each).__name__: type(each) for each in _walk(like) if _is_record(each)}
    return _decoded(tree, known)


def has_shape_of(value: Any, like: Any) -> bool:
    """Whether compiled code, which checks no index, can take this in the place of ``like``."""
    if isinstance(like, np.ndarray):
        return isinstance(value, np.ndarray) and (value.shape, value.dtype) == (
            like.shape,
            like.dtype,
        )
    if isinstance(like, State):
        names = vars(like).keys()
        is_same = type(value) is type(like) and vars(value).keys() == names
        return is_same and all(has_shape_of(vars(value)[n], vars(like)[n]) for n in names)
    if isinstance(like, tuple):
        return len(value) == len(like) and all(map(has_shape_of, value, like))
    return True


def _encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufUM":
        data = base64.b64encode(value.tobytes()).decode()
        kind = "array" if isinstance(value, np.ndarray) else "number"
        return {kind: [value.dtype.str, value.shape, data]}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) in _SEQUENCES.values():
        return {type(value).__name__: [*map(_encoded, value)]}
    if type(value) is collections.deque:
        return {"deque": [[*map(_encoded, value)], value.maxlen]}
    if type(value) is dict:
        return {"dict": [[_encoded(key), _encoded(item)] for key, item in value.items()]}
    if isinstance(value, np.random.Generator):
        return {"generator": _encoded(value.bit_generator.state)}
    if _is_record(value):
        return {"object": [type(value).__name__, _encoded(_attributes(value))]}
    raise InputError(f"it holds a {type(value).__name__}, which only pickle can store")


def _decoded(tree: Any, known: dict[str, type]) -> Any:
    if not isinstance(tree, dict):
        return tree
    ((kind, parts),) = tree.items()
    if kind in ("array", "number"):
        array = np.frombuffer(base64.b64decode(parts[2]), parts[0]).reshape(parts[1]).copy()
        return array if kind == "array" else array[()]
    if kind in _SEQUENCES:
        return _SEQUENCES[kind](_decoded(each, known) for each in parts)
    if kind == "deque":
        return collections.deque((_decoded(each, known) for each in parts[0]), parts[1])
    if kind == "dict":
        return {_decoded(key, known): _decoded(item, known) for key, item in parts}
    if kind == "generator":
        state = _decoded(parts, known)
        makers = {cls.__name__: cls for cls in np.random.BitGenerator.__subclasses__()}
        bits = makers[state["bit_generator"]]()
        bits.state = state
        return np.random.Generator(bits)
    if parts[0] not in known:
        raise InputError(f"it holds a {parts[0]}, and a new state of this policy has none")
    record: Any = object.__new__(known[parts[0]])
    vars(record).update(_decoded(parts[1], known))
    return record


def _is_record(value: Any) -> bool:
    is_plain = (
        hasattr(value, "__dict__") and getattr(type(value), "__new__", None) is object.__new__
    )
    is_known = isinstance(value, State) or is_plugin(type(value))
    return is_plain and is_known and not isinstance(value, Component)


def _attributes(record: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if name != "_numba_type_"}


def _walk(value: Any, depth: int = 0) -> Iterator[Any]:
    if depth > 50:
        raise InputError("its state refers to itself, which only pickle can store")
    yield value
    items = _attributes(value) if _is_record(value) else value
    items = items.values() if isinstance(items, dict) else items
    if isinstance(items, list | tuple | collections.deque | type({}.values())):
        for item in items:
            yield from _walk(item, depth + 1)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
