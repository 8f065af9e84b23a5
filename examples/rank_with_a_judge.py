"""Rank 200 items with a judge who is wrong one time in ten, and who goes home half-way."""

import numpy as np

import active

rng = np.random.default_rng(1)
quality = rng.normal(size=200)
answers: list[tuple[int, int]] = []


def judge(i: int, j: int) -> bool:
    return bool(quality[i] > quality[j]) != (rng.random() < 0.1)


def tired_judge(i: int, j: int) -> bool:
    if len(answers) == 1500:
        raise TimeoutError("back tomorrow")
    return judge(i, j)


try:
    active.rank(200, tired_judge, budget=3000, answers=answers)
except TimeoutError:
    print(f"Stopped with {len(answers):,} answers kept.")

order = active.rank(200, judge, budget=3000, answers=answers)
error = np.abs(np.argsort(order) - np.argsort(np.argsort(-quality))).mean()
print(f"After {len(answers):,} of the 19,900 pairs, items are {error:.1f} places out on average.")
