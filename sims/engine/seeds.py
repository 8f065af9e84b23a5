"""Three random streams for each run, from the seed and the run's number alone.

Making a Generator costs more than a short run. So each thread keeps three, and the compiled loop
writes each run's starting words straight into their state.
"""

import ctypes
import functools
import threading

import numpy as np
from numpy.typing import NDArray

from sims.compiling.boxing import UniformTuple
from sims.numerics.draws import GOLDEN, mixed

Words = NDArray[np.uint64]

STREAMS = 3  # the problem's instance, its feedback, and the policy
_STATE_WORDS = 5  # SFC64: three words, a counter, and a spare 32-bit draw with its flag
_own = threading.local()


def starting_words(seed: int, first: int, last: int) -> Words:
    """The state of each stream for runs ``first`` to ``last - 1``."""
    runs = np.arange(first + 1, last + 1, dtype=np.uint64)[:, None, None]
    words = np.zeros((last - first, STREAMS, _STATE_WORDS), np.uint64)
    words[:, :, :3] = mixed(_keys(seed) + runs * GOLDEN)
    return words


def thread_streams() -> tuple[tuple[np.random.Generator, ...], tuple[Words, ...]]:
    """This thread's generators, and a writable view of each one's state."""
    if not hasattr(_own, "generators"):
        _own.generators = UniformTuple(_new_generators())
        _own.states = UniformTuple(map(state_view, _own.generators))
    return _own.generators, _own.states


def state_view(generator: np.random.Generator) -> Words:
    address = generator.bit_generator.ctypes.state_address
    return np.ctypeslib.as_array((ctypes.c_uint64 * _STATE_WORDS).from_address(address))


def run_streams(seed: int, run: int) -> list[np.random.Generator]:
    """New generators for a run's instance, feedback and policy, to replay it by hand."""
    generators = _new_generators()
    for generator, words in zip(generators, starting_words(seed, run, run + 1)[0], strict=True):
        state_view(generator)[:] = words
    return generators


def _new_generators() -> list[np.random.Generator]:
    return [np.random.Generator(np.random.SFC64(0)) for _ in range(STREAMS)]


@functools.lru_cache(maxsize=8)
def _keys(seed: int) -> Words:
    keys = np.random.SeedSequence(seed).generate_state(STREAMS * 3, np.uint64)
    return keys.astype(np.uint64).reshape(STREAMS, 3)
