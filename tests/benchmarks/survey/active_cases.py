"""The survey's case for each strategy, learner and ranker."""

import numpy as np
from sklearn.linear_model import LogisticRegression

import active
from tests.benchmarks import plain
from tests.benchmarks.survey.size import SMALL, Size

NEEDED = {
    "active.WithLearner": {"learner": {"use": "active.GaussianNB"}},
    "active.Estimator": {"estimator": LogisticRegression()},  # Python only
    **{
        f"active.{wrapper}": {"strategy": {"use": "active.Margin"}}
        for wrapper in ("ClusterStart", "DensityWeighted", "Diverse", "Subsample")
    },
}


def size_of(kind, name, scale):
    part = {"use": name, **NEEDED.get(name, {})}
    if issubclass(kind, active.Ranker):
        return _ranking(kind, part, scale)
    return (_sentences if issubclass(kind, active.SentenceStrategy) else _pool)(kind, part, scale)


def _ranking(kind, ranker, scale):
    items, queries = 14 * scale if scale > SMALL else 30, 300 * scale
    problem = {"use": "active.PlantedOrder", "items": items}

    def baseline():
        import choix

        pairs = np.random.default_rng(0).integers(items, size=(queries, 2))
        pairs = [(min(pair), max(pair)) for pair in pairs.tolist() if pair[0] != pair[1]]
        return lambda: choix.ilsr_pairwise(items, pairs, alpha=0.01), 1

    text = f"{items:,} items, {queries:,} queries"
    return Size(problem, ranker, queries, text, "choix's fit alone", baseline)


def _sentences(kind, strategy, scale):
    problem = {"use": "active.GeneratedSentences", "count": 40 * scale, "batch": 70}
    return Size(problem, strategy, 280, f"{40 * scale:,} sentences, 280 tokens")


def _pool(kind, part, scale):
    looks_ahead = kind in (active.ExpectedErrorReduction, active.ExpectedInformationGain)
    rows, queries = max((7 if looks_ahead else 200) * scale, 70), 30
    problem = {"use": "active.Gaussians", "rows": rows, "features": 12}
    strategy = part
    if issubclass(kind, active.Learner):
        problem["learner"], strategy = part, {"use": "active.Margin"}
    if kind in (active.BernoulliNB, active.MultinomialNB, active.SemiSupervised, active.Rocchio):
        problem = {"use": "active.Documents", "rows": rows, "learner": part}
    if kind is active.Ridge:
        strategy = {"use": "active.VarianceReduction"}
    if kind is active.MostRelevant:
        problem["relevant"] = 1

    def baseline():
        pool = np.random.default_rng(0).normal(size=(int(0.7 * rows), 12))
        labels = np.arange(len(pool)) % 2
        pool[:, 0] += labels
        return lambda: plain.margin(pool, labels, range(10), queries), 1

    text = f"{rows:,} rows, {queries} queries"
    return Size(problem, strategy, queries, text, "plain.margin", baseline)
