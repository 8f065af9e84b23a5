"""Against the predictions of R opera 1.2.2."""

import numpy as np
import pandas as pd
import pytest

import experts
from tests.experts.samples import reference

SQUARE_RATES = {"electric_weekly": 1e-7, "regional_covid": 1e-8, "trump_approval_sleeping": 0.05}
RULES = {
    "EWA": experts.EWA,
    "FS": lambda rate: experts.FixedShare(rate, 0.01),
    "BOA": lambda rate: experts.BOA(),
    "MLpol": lambda rate: experts.MLPoly(),
    "MLprod": lambda rate: experts.MLProd(),
    "MLewa": lambda rate: experts.MLEWA(),
    "OGD": lambda rate: experts.OGD(),
    "Ridge": lambda rate: experts.Ridge(1e6),
    "uniform": lambda rate: experts.Uniform(),
}


@pytest.mark.parametrize("name", SQUARE_RATES)
def test_every_column(shared, name):
    x, y = reference(shared, name)
    for column, theirs in pd.read_csv(shared / "experts" / f"{name}.opera.csv").items():
        rule, loss, *trick = column.split("_")
        if rule == "oracle":
            ours = getattr(experts, f"best_{loss}")(x, y)
            assert ours.loss <= ((theirs - y) ** 2).mean() * (1 + 1e-12), column
            np.testing.assert_allclose(ours.predictions, theirs, rtol=1e-6, err_msg=column)
            continue
        rate = {"square": SQUARE_RATES[name], "percentage": 10}.get(loss, 2e-4)
        loss = experts.Pinball(0.9) if loss == "pinball" else loss
        fit = experts.blend(x, y, RULES[rule](rate), loss, gradient=trick == ["grad"])
        np.testing.assert_allclose(fit.predictions, theirs, rtol=1e-8, err_msg=column)


@pytest.mark.parametrize(
    ("name", "best"), [("regional_covid", 1057.0), ("electric_weekly", 1457.5)]
)
def test_the_default_matches_the_best_untuned_rule(shared, name, best):
    x, y = reference(shared, name)
    assert np.sqrt(np.mean((experts.blend(x, y).predictions - y) ** 2)) <= best
