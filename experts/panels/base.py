"""The protocol of a panel, and the loop that plays a rule against it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias

import numpy as np
from pydantic import Field

import sims
from experts import vectors
from experts.charts import weights_chart
from experts.checks import numbered
from experts.losses import AnyLoss, FaceValue, StandardLoss, as_loss
from experts.memory import zeros
from experts.oracles.switching import new_paths
from experts.rounds import Judge, Round, issue, new_round
from experts.rules.base import Rule, Setting, check_rule
from experts.rules.shield import prepared
from sims import Floats
from sims.plugins.copies import draws_apart

Experts: TypeAlias = Annotated[int, Field(ge=1, le=10**7)]
_MOST_CHARTED, _MOST_KEPT = 2000, 40_000  # experts, and their weights in all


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
    score_name: ClassVar[str] = "loss"

    # Set by ``match``. ``may_sleep`` is a number, so that one compiled loop serves both ways.
    judge: Judge = field(init=False, repr=False, compare=False)
    may_sleep: int = field(init=False, repr=False, compare=False)
    shifting: bool = field(init=False, repr=False, compare=False)

    def start(self, horizon: int, rng: np.random.Generator) -> Any:
        """Draw what stays fixed during a run. The other methods get it as ``state``."""
        return 0

    def advise(self, state: Any, t: int, forecasts: Floats, rng: np.random.Generator) -> None:
        """Write each expert's forecast for round ``t``, counted from 0."""
        raise NotImplementedError

    def reveal(self, state: Any, t: int, round: Round, rng: np.random.Generator) -> float:
        """The outcome. An adversary may look at the round's weights and prediction."""
        raise NotImplementedError

    def look_ahead(self, t: int, third: int) -> None:
        """Called three times in a round, so that a table can fetch its next row in parts."""

    def describe(self) -> Setting:
        """What rules may assume. A panel whose forecasts can be NaN says ``has_sleepers``."""
        loss = as_loss(getattr(self, "loss", "square"))
        return Setting(self.experts, loss, uses_gradient=getattr(self, "gradient", True))

    def bind(self, policy: Any, horizon: int | None) -> sims.Match:
        return self.match(policy, horizon, self.describe())

    def match(self, policy: Any, horizon: int | None, setting: Setting) -> sims.Match:
        check_rule(policy)
        if horizon is None:
            raise sims.InputError(f"{self.label} has no horizon of its own: give one")
        setting = setting.for_rule(policy)
        rule = prepared(policy, setting)
        judge, shifting = setting.make_judge(), setting.switches > 0
        panel = self.having(judge=judge, may_sleep=int(setting.has_sleepers), shifting=shifting)
        steps, has_bound = sims.checkpoints(horizon), rule.has_bound() and policy.keeps_its_proof()
        charted = -(-len(steps) // _spacing(len(steps), setting.experts))
        return sims.Match(
            panel,
            rule,
            horizon,
            metrics=("regret", self.score_name, "bound")[: 2 + has_bound],
            unit="rounds",
            told=("gradients (gradient trick)",) * setting.uses_gradient + rule.told(),
            notes=_notes(setting),
            steps=steps,
            details=charted * (1 + setting.experts) if setting.experts <= _MOST_CHARTED else 0,
            deterministic=not (self.is_random or policy.is_randomised() or draws_apart(self)),
            memory=rule.memory() + 16 * setting.experts * (4 + setting.switches),
        )

    def simulate(self, policy: Any, run: sims.Run) -> None:
        experts, switches = policy.setting.experts, policy.setting.switches
        paths = new_paths(experts, switches) if self.shifting else None
        tallies = zeros(experts), zeros(experts), paths
        states = self.start(run.horizon, run.instance), policy.start(experts), new_round(experts)
        self._play(policy, states, tallies, run)

    def _play(self, rule: Any, states: Any, tallies: Any, run: sims.Run) -> None:
        state, learnt, round = sims.borrowed(states)
        totals, ever_awake, paths = sims.borrowed(tallies)
        measure, total, begun = self.judge.measure, 0.0, 0
        spacing = _spacing(len(run.steps), len(totals))
        for point in range(len(run.steps)):
            for t in range(begun, run.steps[point]):
                run.tick(t)
                self.advise(state, t, round.forecasts, run.feedback)
                if self.may_sleep:
                    round.find_sleepers()
                    if round.sleepers == len(totals):
                        continue
                    vectors.add(ever_awake, round.awake)
                self.look_ahead(t, 0)
                issue(rule, learnt, round, run.rng)
                self.look_ahead(t, 1)
                round.outcome = self.reveal(state, t, round, run.feedback)
                self.judge.settle(round)
                rule.update(learnt, round)
                self.look_ahead(t, 2)
                round.t += 1
                total += measure.value(round.prediction, round.outcome)
                # A sleeper is charged the rule's loss, which leaves the regret against it as it is.
                measure.charge(totals, round.forecasts, round.outcome)
                if self.shifting:
                    paths.extend(totals, t)
                    vectors.scale(totals, 0.0)
            begun = run.steps[point]
            best = paths.least() if self.shifting else _least(totals, ever_awake, self.may_sleep)
            best = 0.0 if rule.setting.members else best
            run.scores[0, point], run.scores[1, point] = total - best, total
            if len(run.scores) > 2:
                run.scores[2, point] = rule.bound(learnt, begun, best)
            if len(run.details) and (len(run.steps) - 1 - point) % spacing == 0:
                start = point // spacing * (1 + len(totals))
                run.details[start] = begun
                for k in range(len(totals)):
                    run.details[start + 1 + k] = round.weights[k]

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


def _spacing(checkpoints: int, experts: int) -> int:
    """A wide panel's weights are kept at every so many checkpoints, counting from the last."""
    return checkpoints * experts // _MOST_KEPT + 1


def _least(totals: Floats, ever_awake: Floats, may_sleep: int) -> float:
    least = np.inf
    for k in range(len(totals)):
        if totals[k] < least and (ever_awake[k] or not may_sleep):
            least = totals[k]
    return least if least < np.inf else 0.0


def _notes(setting: Setting) -> tuple[str, ...]:
    if setting.switches:
        return (f"Regret is against the best sequence with {setting.switches:,} switches.",)
    if setting.members > 1:
        return ("Regret is against the subcommittee, which is never wrong.",)
    if setting.has_sleepers:
        return ("Regret against an expert counts the rounds in which it was awake.",)
    return ()
