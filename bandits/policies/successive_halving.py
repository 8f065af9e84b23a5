from dataclasses import dataclass

from bandits.policies.bases.elimination import Elimination


@dataclass(frozen=True)
class SuccessiveHalving(Elimination):
    """Share the horizon among ``⌈log₂ arms⌉`` phases, and keep the better half after each.

    Arms are judged on each phase's rewards alone. The chance of error is at most
    ``3 log₂(arms) exp(-horizon / (8 H₂ log₂ arms))``, where ``H₂ = max i / gap_i²``.

    Karnin, Koren and Somekh (2013), International Conference on Machine Learning.
    """

    forgets_each_phase = True

    def schedule(self, arms: int, horizon: int) -> tuple[list[int], list[int]]:
        phases = (arms - 1).bit_length()
        sizes = [-(-arms // 2**phase) for phase in range(phases + 1)]
        return [horizon // (size * phases) for size in sizes[:-1]], sizes[1:]
