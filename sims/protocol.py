"""What the engine asks of a problem, whatever its family."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, cast

import numpy as np

from sims.compiling.marks import compile_options
from sims.compiling.primitives import trade_signals
from sims.components import Component, Floats, Ints, State
from sims.errors import InputError, LogFull, PluginError, Stopped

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
    log: Floats  # for ``record``; it has no rows unless the run is traced
    rows: int = 0  # of the log, so far

    def tick(self, step: int) -> None:
        """Report progress and let Ctrl-C in. Costs a nanosecond; call it at least every 50 ms."""
        if trade_signals(self.signals, self.steps_before + step):
            raise Stopped

    def is_traced(self) -> bool:
        return len(self.log) > 0

    @compile_options(inline=False)
    def record(self, values: tuple[float, ...]) -> None:
        """In a traced run, add a row of up to six floats for ``Problem.trace_table``."""
        if self.rows == len(self.log):
            raise LogFull
        for place in range(len(values)):
            self.log[self.rows, place] = values[place]
        self.rows += 1


@dataclass(frozen=True)
class Fact:
    value: float
    origin: str = ""  # "given" or "estimated", unless the problem knows it exactly


class Unmet(InputError):
    """A need of the policy that is being bound. Whoever binds it puts its name in front."""


@dataclass(frozen=True)
class Setting:
    """The problem as ``Policy.bind`` sees it. What steers a policy must come through ``tell``."""

    facts: dict[str, Fact] = field(default_factory=dict, kw_only=True, repr=False, compare=False)
    told: dict[str, str] = field(default_factory=dict, kw_only=True, repr=False, compare=False)

    fills_in: ClassVar[tuple[str, ...]] = ("horizon",)  # parameters that are told unasked
    symbols: ClassVar[Mapping[str, str]] = {}  # how the ranking writes a fact's name

    def tell(self, name: str, given: Any = None) -> Any:
        """``given``, or else the fact of this name. The ranking says that the policy knew it."""
        if isinstance(size := vars(self).get(name), int):  # of the problem, which all may know
            return size if given is None else given
        fact = self.facts.get(name) if given is None else Fact(given, "given")
        word = self.symbols.get(name, name)
        if fact is None:
            raise Unmet(f"needs {word}, which nobody gave and is not known here: give {name}=")
        value = f"{fact.value:,.0f}" if 100 <= fact.value < 1e9 else f"{fact.value:.3g}"
        text = word if name == "horizon" else f"{word} = {value}"
        self.told[name] = f"{text} ({fact.origin})" if fact.origin else text
        return fact.value


def horizon_fact(horizon: int | None) -> dict[str, Fact]:
    return {} if horizon is None else {"horizon": Fact(horizon)}


@dataclass(frozen=True)
class Policy(Component):
    """Base of whatever is raced: a bandit policy, an expert rule, a query strategy, a ranker."""

    def bind(self, setting: Any) -> "Policy":
        """This policy as it will play in its family's ``Setting``; or raise InputError.

        It is plain Python, and runs once. This one fills in parameters such as ``horizon=None``.
        """
        names = [each.name for each in fields(self) if each.name in setting.fills_in]
        return self.having(**{name: setting.tell(name, getattr(self, name)) for name in names})


AnyPolicy = TypeVar("AnyPolicy", bound=Policy)


def call_bind(policy: AnyPolicy, setting: Setting) -> AnyPolicy:
    """``policy.bind(setting)``, with errors that name the policy."""
    name = type(policy).__name__
    try:
        bound = policy.bind(setting)
    except Unmet as unmet:
        raise InputError(f"{name} {unmet}") from None
    if not isinstance(bound, Policy):
        raise PluginError(f"{name}.bind should return a policy, such as self.having(...)")
    return cast(AnyPolicy, bound)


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
    constructed: bool = False  # the steps are made by rule, so a score has no error over them
    compilable: bool = True  # False where Python objects take part
    memory: int = 0  # about the bytes that one run needs
    exponent: float | None = None  # no policy's regret grows more slowly than horizon**exponent
    lower_bound: float | None = None  # the sharp asymptotic bound on final regret
    # The last of the metrics, where the user has added some: each is a function of a run's trace.
    measures: tuple[Callable[["pd.DataFrame"], Any], ...] = ()


@dataclass(frozen=True)
class Chart:
    """A family's own figure, as data, so that a report can be redrawn without running code.

    ``points`` has the columns series (text), x and y (numbers). "bars" has a bar for each series,
    in the order of x; "stack" piles the series up; "intervals" draws each series as a line
    between two more columns, low and high.
    """

    title: str
    kind: Literal["bars", "intervals", "lines", "scatter", "stack"]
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

    def traced(self) -> "Problem":
        """This bound problem, ready for a traced run. Its draws and scores must stay the same."""
        return self

    def trace_table(self, policy: Any, log: Floats, cuts: Ints) -> "pd.DataFrame | None":
        """What ``Run.record`` took, as a table whose columns are "step", who acted, and others.

        A row of many steps should be split at the ``cuts``. Without this, a trace has only scores.
        """
        return None

    def remarks(self, finals: Floats, horizon: int) -> list[str]:
        """Notes on one policy's final scores, which are runs by metrics."""
        return []

    def charts(self, policy: Any, first: Floats, mean: Floats) -> list[Chart]:
        """Figures for one policy, from the first run's ``details`` and their mean over runs."""
        return []

    def tables(self, curves: "pd.DataFrame") -> dict[str, "pd.DataFrame"]:
        """Further tables, by title, from this problem's rows of ``Result.curves`` at a horizon."""
        return {}
