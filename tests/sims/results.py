"""Results made straight from arrays, so that tests of what users see compile nothing."""

import numpy as np
import pandas as pd

import sims

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x_1", "_a", "../x", "$\\frac$ | a&b {{7*7}} 100%"]
QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}


def cell(policy, finals=None, problem="P", horizon=1000, metric="regret", paths=None, **facts):
    """A cell whose runs grow as √step to ``finals``, or follow ``paths`` (runs by rounds)."""
    steps = sims.checkpoints(horizon if paths is None else np.shape(paths)[1])
    if paths is None:
        paths = np.outer(finals, np.sqrt(steps / horizon))
    else:
        paths = np.asarray(paths, float)[:, steps - 1]
    runs = len(paths)
    key = {"problem": problem, "policy": policy, "horizon": int(steps[-1]), "metric": metric}
    with np.errstate(all="ignore"):
        curve = {"mean": paths.mean(axis=0), "stderr": np.sqrt(paths.var(axis=0) / (runs - 1))}
        curve |= dict(zip(QUANTILES, np.quantile(paths, [*QUANTILES.values()], 0), strict=True))
    score = {"runs": runs, "seconds": 0.1, "worst": paths[:, -1].max(), "told": "", "unit": "pulls"}
    score |= {"deterministic": False, "cumulative": True, "exponent": np.nan, "lower_bound": np.nan}
    return (
        key | {name: values[-1] for name, values in curve.items()} | score | facts,
        pd.DataFrame(key | {"step": steps} | curve),
        pd.DataFrame(key | {"run": range(runs), "value": paths[:, -1]}),
    )


def result_of(*cells, seed=0, **tables):
    scores, curves, finals = zip(*cells, strict=True)
    return sims.Result(
        scores=pd.DataFrame(scores),
        curves=pd.concat(curves, ignore_index=True),
        finals=pd.concat(finals, ignore_index=True),
        **{"manifest": {"seed": seed}} | tables,
    )


def chart_rows(policy, title, kind, series, x, y, problem="P", horizon=1000, label="x"):
    names = {"title": title, "kind": kind, "x_label": label, "y_label": label}
    place = {"problem": problem, "policy": policy, "horizon": horizon}
    return pd.DataFrame(place | names | {"series": series, "x": x, "y": y})


def swept(score, group="G", problem="P", **axes):
    """A sweep of a policy over every combination of ``axes``: its cells, and its table."""
    noise = np.random.default_rng(0).exponential(size=20)
    cells, rows = [], []
    for values in pd.MultiIndex.from_product(axes.values()):
        label = f"{group}{tuple(map(str, values))}"
        cells.append(cell(label, score(*values) + noise, problem))
        rows += [
            (problem, label, "policy", group, name, str(value))
            for name, value in zip(axes, values, strict=True)
        ]
    columns = ["problem", "policy", "side", "group", "parameter", "value"]
    return cells, pd.DataFrame(rows, columns=columns)


def hostile_result():
    """Every kind of text that a result holds, each of it hostile."""
    rng, problem = np.random.default_rng(0), HOSTILE[0] + HOSTILE[4] + HOSTILE[5]
    facts = {"problem": problem, "told": HOSTILE[0], "unit": HOSTILE[5]}
    cells = [
        cell(label, rng.exponential(size=20) + place, metric=metric, **facts)
        for place, label in enumerate(HOSTILE)
        for metric in ("regret", HOSTILE[4])
    ]
    settings, sweeps = swept(lambda _: 9, HOSTILE[5], problem, **{HOSTILE[5]: HOSTILE})
    place = {"problem": problem, "policy": HOSTILE[0], "horizon": 1000}
    charts = [
        chart_rows(
            HOSTILE[5], kind + HOSTILE[5], kind, HOSTILE, range(6), 1.0, problem, label=label
        )
        for kind, label in [("bars", HOSTILE[5]), ("stack", HOSTILE[0])]
    ]
    return result_of(
        *cells,
        *settings,
        sweeps=sweeps,
        charts=pd.concat(charts),
        notes=pd.DataFrame([place | {"note": HOSTILE[0]}]),
        failures=pd.DataFrame([place | {"error": HOSTILE[0]}]),
        tables=[(problem, 1000, HOSTILE[0], pd.DataFrame({HOSTILE[0]: HOSTILE}))],
        manifest={"seed": 0, "study": {"name": HOSTILE[0], "description": HOSTILE[0]}},
    )
