"""Logs that Gaussian Thompson sampling writes on two arms, and how often intervals cover."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

import bandits


def coverage(means, logs, intervals, rounds=2000):
    """Of always pulling the first arm. Probabilities are kept above t^-0.7 / 2."""
    rng, means = np.random.default_rng(0), np.array(means)
    pulls, wins = np.ones((2, logs)), np.full((2, logs), means.mean())
    rewards, chances, arms, guesses, firsts = np.empty((5, rounds, logs))
    for t in range(rounds):
        rates, floor = wins / pulls, (t + 1) ** -0.7 / 2
        spread = np.sqrt(means.mean() * (1 - means.mean()) * (1 / pulls).sum(axis=0))
        first = np.clip(ndtr((rates[0] - rates[1]) / spread), floor, 1 - floor)
        arm = (rng.random(logs) > first).astype(int)
        arms[t], chances[t] = arm, np.where(arm, 1 - first, first)
        rewards[t], cells = rng.random(logs) < means[arm], (arm, np.arange(logs))
        guesses[t], firsts[t] = rates[cells], rates[0]
        pulls[cells] += 1
        wins[cells] += rewards[t]
    tables = [
        bandits.evaluate(r, p, arm == 0, predicted=q, expected=d, interval=way).assign(interval=way)
        for r, p, arm, q, d in zip(rewards.T, chances.T, arms.T, guesses.T, firsts.T, strict=True)
        for way in intervals
    ]
    table = pd.concat(tables).query("estimator in ['IPS', 'SNIPS', 'DR', 'SNDR']")
    table["coverage"] = (table["low"] <= means[0]) & (means[0] <= table["high"])
    table["width"] = table["high"] - table["low"]
    return table.groupby(["interval", "estimator"], sort=False)[["coverage", "width"]].mean()


if __name__ == "__main__":
    for means in [0.5, 0.5], [0.5, 0.6], [0.02, 0.03]:
        print(means, coverage(means, 4000, ("robust", "normal", "sequence")).round(3), sep="\n")
