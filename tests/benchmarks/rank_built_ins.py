"""Score every built-in on its family's suite, and rewrite the tables of docs/scores.md.

python -m tests.benchmarks.rank_built_ins [SUITE ...]
"""

import re
import sys
from pathlib import Path

import pandas as pd

import active
import bandits
import sims
from sims.studies.families import suite_for
from tests.benchmarks.survey import cases, size

PAGE = Path(__file__).parents[2] / "docs" / "scores.md"
# In place of a wrapper's bare class, or of a default that most scenarios would refuse.
VARIANTS = {
    "bandits.FirstArms": [bandits.FirstArms(bandits.UCBV(0.1))],
    "bandits.GrowingArms": [bandits.GrowingArms(bandits.Thompson())],
    "bandits.UCBV": [bandits.UCBV(), bandits.UCBV(0.1)],
    "active.MaxHerding": [active.MaxHerding(), active.MaxHerding(unit_length=False)],
    "active.WithLearner": [],
    "active.Subsample": [],
}
FEWER_RUNS = {  # these would take hours
    bandits.InformationDirected: 20,
    active.ExpectedErrorReduction: 10,
    active.ExpectedInformationGain: 10,
}


def built_ins():
    by_suite = {}
    for name in cases.exports():
        if issubclass(size.kind_of(name), sims.Policy):
            usual = [size.built({"use": name, **cases.NEEDED.get(name, {})})]
            for policy in VARIANTS.get(name, usual):
                by_suite.setdefault(suite_for(policy).name, []).append(policy)
    return by_suite


def means(policies):
    """Policies by scenarios; NaN where one was refused, or stopped with an error."""
    cards = []
    for runs in dict.fromkeys([None, *(FEWER_RUNS.get(type(each)) for each in policies)]):
        some = [each for each in policies if FEWER_RUNS.get(type(each)) == runs]
        try:
            cards.append(sims.score(some, runs).scorecard())
        except sims.InputError as refusal:
            print(refusal, file=sys.stderr)
    cards = pd.concat(cards)
    print(*cards.query("verdict == 'failed'")["reason"], sep="\n", file=sys.stderr)
    table = cards.pivot(index="policy", columns="scenario", values="mean")
    return table[cards["scenario"].unique()].dropna(how="all")


def as_markdown(table):
    """Best first, by the mean of its ranks; a refusal ranks last. The best of a column is bold."""
    order = table.rank(na_option="bottom").mean(axis=1).sort_values(kind="stable").index
    lines = [["policy", *table], [":--", *["--:"] * table.shape[1]]]
    for policy, row in table.loc[order].iterrows():
        texts = ["–" if pd.isna(x) else f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}" for x in row]
        is_best = row == table.min()
        lines.append(
            [f"`{policy}`", *(f"**{t}**" if b else t for t, b in zip(texts, is_best, strict=True))]
        )
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    for suite, policies in built_ins().items():
        if suite in (sys.argv[1:] or [suite]):
            version = suite_for(policies[0]).version
            section = f"## The {suite} suite, version {version}\n\n{as_markdown(means(policies))}"
            old = re.search(rf"## The {suite} suite.*\n\n(\|.*\n)*", PAGE.read_text("utf-8"))
            PAGE.write_text(old.string.replace(old[0], section), "utf-8")
