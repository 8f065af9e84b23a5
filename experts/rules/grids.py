"""Tune `EWA` or `FixedShare` under the gradient trick, with the work on each round shared.

The results are those of `Tuned`, up to rounding. Under the trick, a candidate that predicts p has
the regret ``slope × (p − x)`` against a forecast x. So the forecasts are centred once for all the
candidates, the sum of a candidate's squared regrets follows from their variance, and its largest
regret from their extremes. That leaves one exponential and a few products for each expert.
"""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.rounds import ROUNDING, Judge, Round
from experts.rules.tuned import leader_of
from sims import Floats
from sims.numerics import vectors
from sims.numerics.exponentials import (
    LOG2_E,
    exponential_sums,
    exponential_weights,
    fading_powers_of_two,
)
from sims.numerics.fused import fused
from sims.numerics.maxima import extremes
from sims.numerics.memory import zeros
from sims.numerics.traced import small_powers_of_two

_SAFE_EXPONENT = 800.0


@dataclass
class Candidates(sims.State):
    table: Floats  # a row for each: its regrets, or its posterior
    rates: Floats
    variations: Floats
    shifts: Floats
    masses: Floats
    leads: Floats  # each one's prediction, less the mean forecast
    slopes: Floats
    totals: Floats
    gaps: Floats  # each forecast less the mean; 0 for a sleeper, and in the padding
    awake: Floats
    leader: int
    mean: float


@dataclass(frozen=True)
class Grid(Rule):
    """Each candidate's rate is its scale over the root of its summed squared regrets."""

    _reads_regrets = False

    scales: Floats
    judge: Judge

    def memory(self) -> int:
        return 8 * len(self.scales) * (self.setting.experts + 16)

    def start(self, experts: int) -> Candidates:
        count, width = len(self.scales), (experts + 3) // 4 * 4
        table, each = zeros(count * width).reshape(count, width), np.zeros((7, count))
        each[0] = 1.0
        rates, variations, shifts, masses = each[0], each[1], each[2], each[3]
        leads, slopes, totals, gaps, awake = each[4], each[5], each[6], zeros(width), zeros(width)
        return Candidates(
            table, rates, variations, shifts, masses, leads, slopes, totals, gaps, awake, 0, 0.0
        )

    def centre(self, state: Candidates, round: Round) -> None:
        experts = len(round.awake)
        state.mean = vectors.dot(round.forecasts, round.awake) / (experts - round.sleepers)
        _centre(
            state.gaps[:experts], state.awake[:experts], round.forecasts, round.awake, state.mean
        )

    def settle(self, state: Candidates, round: Round) -> tuple[float, float]:
        """Score each candidate's lead, and set its slope and rate. Gives the extreme gaps."""
        awake, (low, high) = len(round.awake) - round.sleepers, extremes(state.gaps, state.awake)
        variance = vectors.dot(state.gaps, state.gaps) / awake
        differ = high - low > ROUNDING * abs(state.mean)
        for c in range(len(self.scales)):
            prediction = state.mean + state.leads[c]
            state.totals[c] += self.judge.measure.value(prediction, round.outcome)
            state.slopes[c] = self.judge.slope(prediction, round.outcome) if differ else 0.0
        _set_rates(state.rates, state.variations, self.scales, state.slopes, state.leads, variance)
        if not math.isfinite(vectors.total(state.slopes)):
            raise sims.PluginError("the loss or its slope is not finite in round {}", round.t)
        state.leader = leader_of(state.totals)
        return low, high


@dataclass(frozen=True)
class RateGrid(Grid):
    def choose(self, state: Candidates, round: Round, rng: np.random.Generator) -> None:
        c, regrets = state.leader, state.table[state.leader, : len(round.weights)]
        state.shifts[c] = exponential_weights(
            round.weights, regrets, state.rates[c], round.awake, state.shifts[c]
        )

    def update(self, state: Candidates, round: Round) -> None:
        self.centre(state, round)
        table, gaps, awake = sims.borrowed((state.table, state.gaps, state.awake))
        for c in range(len(table)):
            state.shifts[c], mass, mixed = exponential_sums(
                table[c], state.rates[c], awake, gaps, state.shifts[c]
            )
            state.leads[c] = mixed / mass
        self.settle(state, round)
        for c in range(len(table)):
            _add_regrets(table[c], gaps, awake, state.slopes[c], state.leads[c])


@dataclass(frozen=True)
class ShareGrid(Grid):
    shares: Floats

    def start(self, experts: int) -> Candidates:
        state = Grid.start(self, experts)
        for c in range(len(self.shares)):
            for k in range(experts):
                state.table[c, k] = 1.0
        return state

    def choose(self, state: Candidates, round: Round, rng: np.random.Generator) -> None:
        posterior, share = state.table[state.leader], self.shares[state.leader]
        experts = len(round.weights)
        floor = share / experts * vectors.total(posterior[:experts])
        share_out(round.weights, posterior[:experts], floor, 1 - share)

    def update(self, state: Candidates, round: Round) -> None:
        self.centre(state, round)
        table, gaps, awake = sims.borrowed((state.table, state.gaps, state.awake))
        experts, count = len(round.awake), len(table)
        evenly, part_awake = 1 / experts, 1 - round.sleepers / experts
        for c in range(count):
            mass, mixed = _dots(awake, gaps, table[c])
            state.masses[c] = whole = vectors.total(table[c, :experts]) if round.sleepers else mass
            kept, floors = 1 - self.shares[c], self.shares[c] * whole * part_awake
            state.leads[c] = kept * mixed / (kept * mass + floors)  # the gaps sum to 0
        low, high = self.settle(state, round)
        for c in range(count):
            pace, lead = LOG2_E * state.rates[c] * state.slopes[c], state.leads[c]
            top = max(pace * (lead - low), pace * (lead - high))
            floor, kept = self.shares[c] * evenly, (1 - self.shares[c]) / state.masses[c]
            reach = abs(pace) * max(lead - low, high - lead)
            if round.sleepers or 2 * reach > _SAFE_EXPONENT:
                _move(table[c], gaps, awake, pace, pace * lead, top, floor, kept)
                # `_move_all` treats the padding as an expert who forecasts the mean. By Jensen's
                # inequality it never outweighs the others, unless it rests while they lose weight.
                vectors.fill(table[c, experts:], 0.0)
            elif reach > 0.5:
                _move_all(table[c], gaps, -pace, pace * lead - top, floor, kept)
            else:
                _nudge_all(table[c], gaps, -pace, pace * lead, floor, kept)


@fused
def _centre(gaps: Floats, flags: Floats, forecasts: Floats, awake: Floats, mean: float) -> None:
    gaps[:], flags[:] = (forecasts - mean) * awake, awake


@fused
def _set_rates(
    rates: Floats,
    variations: Floats,
    scales: Floats,
    slopes: Floats,
    leads: Floats,
    variance: float,
) -> None:
    variations += slopes * slopes * (variance + leads * leads)
    rates[:] = np.where(variations > 0, scales / np.sqrt(variations), 1.0)


@fused
def _add_regrets(regrets: Floats, gaps: Floats, awake: Floats, slope: float, lead: float) -> None:
    regrets += slope * (lead * awake - gaps)


@fused
def share_out(weights: Floats, posterior: Floats, floor: float, kept: float) -> None:
    weights[:] = floor + kept * posterior


@fused
def _dots(first: Floats, second: Floats, weights: Floats) -> tuple[float, float]:
    return (weights * first).sum(), (weights * second).sum()


@fused
def _move(
    posterior: Floats,
    gaps: Floats,
    awake: Floats,
    pace: float,
    gain: float,
    top: float,
    floor: float,
    kept: float,
) -> None:
    powers = fading_powers_of_two(gain * awake - top - pace * gaps)
    posterior[:] = (floor + kept * posterior) * powers


@fused
def _move_all(
    posterior: Floats, gaps: Floats, slope: float, offset: float, floor: float, kept: float
) -> None:
    """`_move` for the usual round, which needs no mask and no lower limit."""
    posterior[:] = (floor + kept * posterior) * np.exp2(slope * gaps + offset)


@fused
def _nudge_all(
    posterior: Floats, gaps: Floats, slope: float, offset: float, floor: float, kept: float
) -> None:
    """`_move_all` where no exponent passes one half, as at the lower rates."""
    posterior[:] = (floor + kept * posterior) * small_powers_of_two(slope * gaps + offset)
