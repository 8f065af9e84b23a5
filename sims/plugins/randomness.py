"""Make randomness that a plug-in does not take from its ``rng`` follow the seed all the same."""

import contextlib
import pickle
import random
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

GENERATORS = (np.random.Generator, np.random.BitGenerator, np.random.RandomState, random.Random)

# The global generators are the whole process's, so one thread at a time may borrow them.
_LOCK = threading.RLock()
_ENTROPY: Any = np.random.bit_generator
_GLOBAL = [vars(random)["_inst"], vars(np.random.mtrand)["_rand"]]


def is_global_draw(function: Any) -> bool:
    """Whether it is one of the functions of ``random`` or ``np.random``."""
    owner, module = getattr(function, "__self__", None), getattr(function, "__module__", None)
    return isinstance(owner, GENERATORS) or module in ("numpy.random", "numpy.random.mtrand")


@contextlib.contextmanager
def restoring(others: Iterable[Any] = ()) -> Iterator[list[Any]]:
    """Yield the global generators and ``others``, and afterwards restore their states."""
    generators = [each for each in (*_GLOBAL, *others) if not isinstance(each, random.SystemRandom)]
    with _LOCK:
        states, entropy, owner = (
            [*map(_state, generators)],
            _ENTROPY.randbits,
            threading.get_ident(),
        )

        def seeded_bits(count: int) -> int:
            """What seeds ``np.random.default_rng()``."""
            return int((random.getrandbits if threading.get_ident() == owner else entropy)(count))

        _ENTROPY.randbits = seeded_bits
        try:
            yield generators
        finally:
            _ENTROPY.randbits = entropy
            for generator, state in zip(generators, states, strict=True):
                _set_state(generator, state)


def reseed(generators: Iterable[Any], seed: int) -> None:
    """Start each generator on a stream of its own."""
    seeds = random.Random(seed)
    for generator in generators:
        words = [seeds.getrandbits(32) for _ in range(4)]
        if isinstance(generator, random.Random):
            generator.seed(seeds.getrandbits(128))
        elif isinstance(generator, np.random.RandomState):
            generator.seed(words)
        else:
            bits = getattr(generator, "bit_generator", generator)
            bits.state = type(bits)(words).state


def positions(generators: Iterable[Any]) -> bytes:
    """Something that changes whenever one of them is drawn from."""
    return pickle.dumps([*map(_state, generators)])


def _state(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return getattr(generator, "bit_generator", generator).state


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        generator.setstate(state)
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    else:
        getattr(generator, "bit_generator", generator).state = state
