"""SplitMix64 (Steele, Lea and Flood 2014): random words as a function of a counter."""

from typing import Any

import numpy as np

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # the step between a stream's counters


def mixed(word: Any) -> Any:
    """A well-mixed function of an unsigned 64-bit word, or of each word in an array."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
