"""Draw a run's pool, test set and noisy labels, without looking at any label."""

import numpy as np

import sims
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.draws import draw_below
from sims.numerics.selection import first_numbers, sample


@accelerated
def split(groups: Ints, sizes: Ints, quota: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The pool's rows and at most ``quota`` test rows. Each group goes whole to one side."""
    groups, sizes = sims.borrowed(groups), sims.borrowed(sizes)
    order = sample(first_numbers(len(sizes)), len(sizes), rng)
    is_tested, tested = np.zeros(len(sizes), np.int64), 0
    for i in range(len(order)):
        if tested == quota:
            break
        if tested + sizes[order[i]] <= quota:
            is_tested[order[i]] = 1
            tested += sizes[order[i]]
    pool, test, pooled = np.empty(len(groups) - tested, np.int64), np.empty(tested, np.int64), 0
    for row in range(len(groups)):
        if is_tested[groups[row]]:
            test[row - pooled] = row
        else:
            pool[pooled] = row
            pooled += 1
    return pool, test


@accelerated
def corrupt(labels: Floats, classes: int, noise: float, rng: np.random.Generator) -> None:
    """Change a share ``noise`` of the classes to another, or add that much Gaussian noise."""
    for row in range(len(labels)):
        if classes == 0:
            labels[row] += noise * rng.standard_normal()
        elif rng.random() < noise:
            labels[row] = (int(labels[row]) + 1 + draw_below(classes - 1, rng)) % classes
