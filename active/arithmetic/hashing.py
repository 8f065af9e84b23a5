"""Well-mixed bits from a number."""

import numpy as np


def scrambled(key: np.uint64) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood 2014). Its high bits are the best mixed."""
    mixed = key * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
