"""The plain average."""

from dataclasses import dataclass

from experts.rules.regret_rule import RegretRule, RegretSums
from experts.rules.rounds import Round


@dataclass(frozen=True)
class Uniform(RegretRule):
    """The mean of the experts that are awake: the baseline that a rule has to beat.

    >>> import experts
    >>> experts.blend([[1, 3], [2, 6]], [1, 2], experts.Uniform()).predictions.tolist()
    [2.0, 4.0]
    """

    takes_gradient = False

    @property
    def _reads_regrets(self) -> bool:  # type: ignore[override]
        return type(self) is not Uniform

    def update(self, state: RegretSums, round: Round) -> None:
        if self._reads_regrets:
            state.add(round.regrets)

    def weight(self, regret: float, squares: float, t: float) -> float:
        return 1.0
