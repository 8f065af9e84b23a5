"""Reports, beside the figures alone as one would write them in matplotlib."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from tests.sims.results import cell, result_of


def plain_figures(result):
    for problem, curves in result.curves.groupby("problem"):
        lines, boxes = Figure(layout="constrained"), Figure(layout="constrained")
        ax = lines.subplots()
        for policy, curve in curves.groupby("policy"):
            step, mean, reach = curve["step"], curve["mean"], 1.96 * curve["stderr"]
            ax.plot(step, mean, label=policy)
            ax.fill_between(step, mean - reach, mean + reach, alpha=0.2)
        lines.legend(loc="outside lower center", ncols=4)
        runs = result.finals[result.finals["problem"] == problem]
        finals = dict(iter(runs.groupby("policy")["value"]))
        boxes.subplots().boxplot(list(finals.values()), tick_labels=list(finals))
        for figure in lines, boxes:
            figure.savefig(io.BytesIO(), format="svg")


@pytest.mark.parametrize(("policies", "problems"), [(3, 1), (30, 10)])
def test_report(race, tmp_path, policies, problems):
    finals = np.random.default_rng(0).lognormal(size=(policies, 100))
    result = result_of(
        *(cell(f"p{i}", finals[i], f"P{j}") for j in range(problems) for i in range(policies))
    )
    race(
        f"HTML report with its figures, {policies} policies × {problems} problems",
        lambda: result.report(tmp_path / "report.html", figures=tmp_path / "figures"),
        "the figures alone in plain matplotlib",
        lambda: plain_figures(result),
        rounds=2,
    )
