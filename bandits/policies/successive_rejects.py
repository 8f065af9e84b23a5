from dataclasses import dataclass

import numpy as np

from bandits.policies.bases.elimination import Elimination


@dataclass(frozen=True)
class SuccessiveRejects(Elimination):
    """Drop the worst arm after each of ``arms - 1`` phases.

    By the end of the phase with k arms, each has had ``⌈(horizon - arms) / (k L)⌉`` pulls, where
    ``L = 1/2 + Σ 1/i`` for i from 2 to the number of arms. The chance of error is at most
    ``arms² exp(-(horizon - arms) / (L H₂)) / 2``, where ``H₂ = max i / gap_i²``.

    Audibert, Bubeck and Munos (2010), Conference on Learning Theory.
    """

    def schedule(self, arms: int, horizon: int) -> tuple[list[int], list[int]]:
        sizes = np.arange(arms, 1, -1)
        harmonic = 0.5 + (1 / sizes).sum()
        totals = np.ceil((horizon - arms) / (sizes * harmonic) - 1e-9).astype(np.int64)
        # Phases that add no pull are merged: they only drop more arms on the same evidence.
        totals, firsts = np.unique(totals, return_index=True)
        keeps = np.append(sizes[firsts[1:]], 1)[: len(totals)]
        return np.diff(totals, prepend=0).tolist(), keeps.tolist()
