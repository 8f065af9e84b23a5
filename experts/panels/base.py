"""What a panel of experts is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias

import numpy as np
from pydantic import Field

import sims
from experts.binding import bound
from experts.panels.arrays import numbered
from experts.panels.charts import weights_chart
from experts.panels.losses import AnyLoss, FaceValue, StandardLoss, as_loss
from experts.panels.simulation import MOST_CHARTED, Simulation, chart_spacing
from experts.protocol import Rule
from experts.rules.rounds import Round
from experts.setting import Setting
from sims import Floats
from sims.numerics import vectors
from sims.plugins.copies import uses_other_generators
from sims.protocol import horizon_fact

Experts: TypeAlias = Annotated[int, Field(ge=1, le=10**7)]


@dataclass(frozen=True)
class Panel(sims.Problem):
    """Base of a panel of forecasters. Give it ``experts``, and write ``advise`` and ``reveal``.

    It is played a round at a time, so it need never be in memory whole. Regret is measured against
    the best expert so far, over the rounds in which that expert was awake. Charts use its
    ``names``, if it has any.
    """

    if TYPE_CHECKING:  # a parameter or a property, as each panel likes

        @property
        def experts(self) -> int: ...

        @property
        def loss(self) -> AnyLoss: ...

        @property
        def gradient(self) -> bool: ...

    is_random: ClassVar[bool] = True
    constructed: ClassVar[bool] = False  # its rounds follow a rule, and stand for no other data
    score_name: ClassVar[str] = "loss"

    def start(self, horizon: int, rng: np.random.Generator) -> Any:
        """Draw what stays fixed during a run. The other methods get it as ``state``."""
        return 0

    def advise(self, state: Any, t: int, forecasts: Floats, rng: np.random.Generator) -> None:
        """Write each expert's forecast for round ``t``, counted from 0."""
        raise NotImplementedError

    def reveal(self, state: Any, t: int, round: Round, rng: np.random.Generator) -> float:
        """The outcome. An adversary may look at the round's weights and prediction."""
        raise NotImplementedError

    def describe(self) -> Setting:
        """What rules may assume. A panel whose forecasts can be NaN says ``has_sleepers``."""
        loss = as_loss(getattr(self, "loss", "square"))
        return Setting(self.experts, loss, uses_gradient=getattr(self, "gradient", True))

    def bind(self, policy: Rule, horizon: int | None) -> sims.Match:
        return self.match(policy, horizon, self.describe())

    def match(
        self, policy: Rule, horizon: int | None, setting: Setting, table: Floats | None = None
    ) -> sims.Match:
        """``table`` is what the panel reads a row of in each round, so that it is fetched ahead."""
        if horizon is None:
            raise sims.InputError(f"{self.label} has no horizon of its own: give one")
        rule = bound(policy, setting.having(facts=horizon_fact(horizon)))
        setting = rule.setting
        judge, may_sleep = setting.make_judge(), int(setting.has_sleepers)
        steps, has_bound = sims.checkpoints(horizon), rule.has_bound() and policy.keeps_its_proof()
        charted = -(-len(steps) // chart_spacing(len(steps), setting.experts))
        bounds = ("bound", "mistake bound") if self.score_name == "mistakes" else ("bound",)
        return sims.Match(
            Simulation(self, judge, may_sleep, table, shifting=setting.switches > 0),
            rule,
            horizon,
            metrics=("regret", self.score_name, *(bounds if has_bound else ())),
            unit="rounds",
            told=("gradients (gradient trick)",) * setting.uses_gradient
            + tuple(setting.told.values()),
            notes=_notes(setting),
            steps=steps,
            details=charted * (1 + setting.experts) if setting.experts <= MOST_CHARTED else 0,
            deterministic=not (
                self.is_random or policy.is_randomised() or uses_other_generators(self)
            ),
            constructed=self.constructed,
            memory=rule.memory() + 16 * setting.experts * (4 + setting.switches),
        )

    def charts(self, policy: Rule, first: Floats, mean: Floats) -> list[sims.Chart]:
        if not len(first):
            return []
        rows = first.reshape(-1, 1 + policy.setting.experts)
        title = "Weights over time, in the first run" if self.is_random else "Weights over time"
        title = title if policy.convex else title.replace("Weights", "Unnormalised weights")
        names = getattr(self, "names", None) or numbered(self.experts)
        return [weights_chart(title, "rounds", rows[:, 0], rows[:, 1:], names)]


@dataclass(frozen=True)
class VotingPanel(Panel):
    """Base of a panel whose forecasts and outcomes are 0 or 1.

    A rule that predicts a fraction is charged its expected mistakes, were it to draw its vote.
    """

    score_name = "mistakes"

    def describe(self) -> Setting:
        loss = StandardLoss("absolute")
        return Setting(self.experts, loss, has_votes=True, span=1.0, value_range=(0, 1))


@dataclass(frozen=True)
class LossPanel(Panel):
    """Base of a panel that has only losses. Give it ``experts``, and write ``losses``.

    A rule loses the weighted mean of the experts' losses.
    """

    def losses(
        self, state: Any, t: int, weights: Floats, losses: Floats, rng: np.random.Generator
    ) -> None:
        """Write each expert's loss in round ``t``. An adversary may look at the ``weights``."""
        raise NotImplementedError

    def describe(self) -> Setting:
        return Setting(self.experts, FaceValue())

    def advise(self, state: Any, t: int, forecasts: Floats, rng: np.random.Generator) -> None:
        pass

    def reveal(self, state: Any, t: int, round: Round, rng: np.random.Generator) -> float:
        self.losses(state, t, round.weights, round.forecasts, rng)
        round.prediction = vectors.dot(round.weights, round.forecasts)
        return 0.0


def _notes(setting: Setting) -> tuple[str, ...]:
    if setting.switches:
        return (f"Regret is against the best sequence with {setting.switches:,} switches.",)
    if setting.members > 1:
        return ("Regret is against the subcommittee, which is never wrong.",)
    if setting.has_sleepers:
        return ("Regret against an expert counts the rounds in which it was awake.",)
    return ()
