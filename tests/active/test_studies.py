import pytest

import sims
from active.reproductions import REPRODUCTIONS

STUDIES = [
    "cluster-starts",
    "naive-bayes-or-logistic",
    "query-strategies",
    "relevance-feedback",
    "semi-supervised",
    "threshold",
]


@pytest.mark.parametrize("name", REPRODUCTIONS)
def test_reproductions(name):
    rows = list(REPRODUCTIONS[name]())
    assert rows
    assert [row for row in rows if not row.is_met] == []


@pytest.mark.parametrize("name", STUDIES)
def test_bundled_studies_run(name):
    result = sims.load_study(name).run(horizon=12, runs=1, compiled=False, jobs=1)
    errors = result.summary().query("metric == 'error'")["mean"]
    assert errors.between(0, 0.9).all()
