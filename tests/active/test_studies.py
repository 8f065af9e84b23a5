from dataclasses import replace

import pytest
from scipy import stats

import sims
from active.reproductions import REPRODUCTIONS

# Each study's labels to spend, and runs enough to show its claim.
STUDIES = {
    "cluster-starts": (12, 6),
    "naive-bayes-or-logistic": (60, 20),
    "query-strategies": (25, 100),
    "relevance-feedback": (60, 5),
    "semi-supervised": (30, 10),
    "threshold": (16, 20),
}
# On this problem and metric, the first policy scores lower than the second.
CLAIMS = [
    ("cluster-starts", "ten Gaussians", "error", "start: k-means", "Margin"),
    (
        "naive-bayes-or-logistic",
        "Gaussians, 30 features",
        "error",
        "naive Bayes",
        "logistic, C = 10,000",
    ),
    ("query-strategies", "wine", "area", "Margin", "Random"),
    ("relevance-feedback", "5% relevant", "recall", "Random", "MostRelevant, Rocchio"),
    ("semi-supervised", "documents from the model", "error", "with EM", "labels alone"),
    ("threshold", "a threshold on [0, 1]", "error", "Margin", "Random"),
]


@pytest.mark.parametrize("name", REPRODUCTIONS)
def test_reproductions(name):
    rows = list(REPRODUCTIONS[name]())
    assert rows
    assert [row for row in rows if not row.is_met] == []


@pytest.mark.parametrize("name", STUDIES)
def test_every_policy_of_a_bundled_study_learns(name):
    result = sims.load_study(name).run(horizon=STUDIES[name][0], runs=2, compiled=False, jobs=1)
    errors = result.summary().query("metric == 'balanced_error'").set_index("policy")["mean"]
    if name == "relevance-feedback":
        errors = errors.drop("Random")  # it meets too few relevant rows, as the study shows
    assert errors.max(skipna=False) < 0.4  # any guess has 1/2 or more, however uneven the classes


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim[0])
def test_a_bundled_study_shows_its_claim(claim):
    name, problem, metric, *labels = claim
    study, (horizon, runs) = sims.load_study(name), STUDIES[name]
    problems = [each for each in study.problems if each.label == problem]
    policies = [each for each in study.policies if (each.label or each.item.label) in labels]
    study = replace(study, problems=problems, policies=policies)
    finals = study.run(horizon=horizon, runs=runs, compiled=False, jobs=1).finals
    finals = finals[finals["metric"] == metric]
    lower, higher = (finals["value"][finals["policy"] == label].to_numpy() for label in labels)
    assert stats.ttest_rel(lower, higher, alternative="less").pvalue < 0.01
