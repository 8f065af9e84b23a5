"""What the engine asks of a problem, whatever its family."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sims.annotations import Floats, Ints
from sims.compiling.primitives import trade_signals
from sims.components import Component, State
from sims.errors import InputError, Stopped

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Run(State):
    """One run's inputs and outputs, as ``Problem.simulate`` receives them."""

    number: int
    horizon: int
    steps: Ints  # the checkpoints, rising; the last is the horizon
    scores: Floats  # to fill: metrics by checkpoints, zero at first
    details: Floats  # to fill: ``Match.details`` numbers for ``Problem.charts``, zero at first
    instance: np.random.Generator  # draws the problem; the same under every policy
    feedback: np.random.Generator  # draws rewards and noise
    rng: np.random.Generator  # the policy's own
    signals: Ints
    steps_before: int

    def tick(self, step: int) -> None:
        """Report progress and let Ctrl-C in. Costs a nanosecond; call it at least every 50 ms."""
        if trade_signals(self.signals, self.steps_before + step):
            raise Stopped


@dataclass(frozen=True)
class Policy(Component):
    """Base of whatever is raced: a bandit policy, an expert rule, a query strategy, a ranker."""

    def trial_problems(self) -> list[tuple["Problem", int]]:
        """Small problems, with horizons, for ``check_policy``, which skips any that refuse."""
        raise NotImplementedError

    @property
    def makes_promises(self) -> bool:
        """Whether a shortcut relies on something that this policy declares."""
        return False

    def check_slips(self, horizon: int) -> list[str]:
        """For ``check_policy``: raise PluginError for what a run might meet, or name the checks."""
        return []

    def check_declarations(self, horizon: int, compiled: bool) -> list[str]:
        """Test what this bound policy declares. Raise FalseDeclaration, or name what held."""
        return []


@dataclass(frozen=True)
class Match:
    """A policy bound to a problem and a horizon: every gap filled in, and known to work."""

    problem: "Problem"
    policy: Policy
    horizon: int
    # The first is the main score, where lower is better. One called "bound" is drawn over it.
    metrics: tuple[str, ...] = ("regret",)
    unit: str = "steps"  # what the horizon counts
    told: tuple[str, ...] = ()  # what the policy knows beyond its feedback, such as "β = 1"
    notes: tuple[str, ...] = ()  # sentences that a reader of the ranking should see
    steps: Ints | None = None  # checkpoints, in place of the usual ones
    details: int = 0  # the length of ``Run.details``
    deterministic: bool = False  # no draw matters, so one run is enough
    cumulative: bool = True  # the main score is a sum over steps
    compilable: bool = True  # False where Python objects take part
    memory: int = 0  # about the bytes that one run needs
    exponent: float | None = None  # no policy's regret grows more slowly than horizon**exponent
    lower_bound: float | None = None  # the sharp asymptotic bound on final regret


@dataclass(frozen=True)
class Chart:
    """A family's own figure, as data, so that a report can be redrawn without running code.

    ``points`` has the columns series (text), x and y (numbers). "bars" has a bar for each series,
    in the order of x; "stack" piles the series up.
    """

    title: str
    kind: Literal["bars", "lines", "scatter", "stack"]
    x_label: str
    y_label: str
    points: "pd.DataFrame" = field(repr=False)


@dataclass(frozen=True)
class Problem(Component):
    """Base of every problem. ``simulate`` is compiled; the other methods are plain Python."""

    def bind(self, policy: Any, horizon: int | None) -> Match:
        """Prepare ``policy`` for this problem, or raise InputError with the reason."""
        if horizon is None:
            raise InputError(f"{self.label} has no horizon of its own: give one")
        return Match(self, policy, horizon)

    def simulate(self, policy: Any, run: Run) -> None:
        """Play one run and fill ``run.scores``."""
        raise NotImplementedError

    def references(self, steps: Ints) -> dict[str, Floats]:
        """Curves to draw beside the main score of every policy, such as a lower bound."""
        return {}

    def charts(self, policy: Any, first: Floats, mean: Floats) -> list[Chart]:
        """Figures for one policy, from the first run's ``details`` and their mean over runs."""
        return []

    def tables(self, curves: "pd.DataFrame") -> dict[str, "pd.DataFrame"]:
        """Further tables, by title, from this problem's rows of ``Result.curves`` at a horizon."""
        return {}
