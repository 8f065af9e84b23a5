"""Which estimate to believe, if any, in a table and in words."""

import dataclasses

import pandas as pd

from bandits.logs.estimators import Estimate, Overlap
from sims.report.numbers import with_interval

FEWEST_EFFECTIVE_ROWS = 30


def tabled(
    found: list[Estimate],
    overlap: Overlap,
    bounds: tuple[float, float],
    subject: str,
    trusts_model: bool = True,
) -> pd.DataFrame:
    """``attrs`` has the ``verdict`` in words, the ``overlap``, and whether it ``can_answer``."""
    names = ("SNIPS", "SNDR") if trusts_model else ("SNIPS",)
    best = min((each for each in found if each[0] in names), key=lambda e: e.high - e.low)
    if doubt := _doubt(best, overlap, bounds):
        lead = f"This log cannot tell how {subject} would do: {doubt}."
    else:
        value, ends = with_interval(best.estimate, best.low, best.high)
        lead = f"{subject} would earn about {value} a round (95% interval {ends}, by {best[0]})."
        lead = lead[0].upper() + lead[1:]
    table = pd.DataFrame(found)
    table["recommended"] = [each is best and not doubt for each in found]
    sentence = (
        f"Overlap: {overlap.effective_rows:,.0f} effective rows of {overlap.rows:,}. The weights "
        f"have mean {overlap.mean_weight:.3g}, which should be near 1, and the largest is "
        f"{overlap.largest_weight:,.1f}."
    )
    facts = dataclasses.asdict(overlap)
    table.attrs.update(verdict=[lead, sentence], overlap=facts, can_answer=not doubt, notes=[])
    return table


def _doubt(best: Estimate, overlap: Overlap, bounds: tuple[float, float]) -> str:
    if not overlap.effective_rows >= FEWEST_EFFECTIVE_ROWS:
        count = f"{overlap.effective_rows:.0f}"
        return (
            f"its {overlap.rows:,} rows count as only {count} effective row{'s' * (count != '1')}, "
            f"and it takes {FEWEST_EFFECTIVE_ROWS}. Log with more exploration, or for longer"
        )
    if abs(overlap.mean_weight - 1) > max(0.1, 4 * overlap.weight_stderr):
        cause = "the log seldom or never makes some of its choices, or " * (overlap.mean_weight < 1)
        mean = f"the weights have mean {overlap.mean_weight:.3g}"
        return f"{mean}, so {cause}the probabilities are wrong"
    if best.high - best.low > (overlap.reward_deviation or (bounds[1] - bounds[0]) / 2):
        ends = with_interval(best.estimate, best.low, best.high)[1]
        return f"a few heavy rows leave an interval of {ends}, which is too wide to be of use"
    return ""
