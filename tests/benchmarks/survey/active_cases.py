"""The survey's case for each strategy, learner and ranker, with a plain loop for the same job."""

import functools
import re

import numpy as np
from sklearn import linear_model, naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import StandardScaler

import active
from tests.benchmarks.survey import plain_active, plain_active_learners, plain_active_rankers
from tests.benchmarks.survey.size import SMALL, Size, built

NEEDED = {
    "active.WithLearner": {"learner": {"use": "active.GaussianNB"}},
    "active.Estimator": {"estimator": linear_model.LogisticRegression()},  # Python only
    **{
        f"active.{wrapper}": {"strategy": {"use": "active.Margin"}}
        for wrapper in ("ClusterStart", "DensityWeighted", "Diverse", "Subsample")
    },
}
QUERIES, TOKENS, BATCH_OF_TOKENS = 30, 280, 70
LOOK_AHEAD = (active.ExpectedErrorReduction, active.ExpectedInformationGain)
FOR_TEXT = (active.BernoulliNB, active.MultinomialNB, active.SemiSupervised, active.Rocchio)
ROWS_FOR_EACH_SCALE = dict.fromkeys(LOOK_AHEAD, 7) | {active.MaxHerding: 50}

# Where an export's plain loop is not logistic regression with the scores of the export's name.
PLAIN_PARTS = {
    active.BernoulliNB: {"learner": lambda pool: naive_bayes.BernoulliNB(), "scaler": None},
    active.CliffordNetwork: {"learner": plain_active_learners.ComplexNetwork},
    active.ClusterStart: {"start": plain_active.cluster_start},
    active.Diverse: {},  # a batch of one is the strategy's own
    active.Estimator: {},
    active.GaussianNB: {"learner": lambda pool: naive_bayes.GaussianNB()},
    active.Logistic: {},
    active.MultinomialNB: {"learner": lambda pool: naive_bayes.MultinomialNB(), "scaler": None},
    active.NearestNeighbours: {"learner": lambda pool: plain_active_learners.Neighbours()},
    active.Perceptron: {"learner": plain_active_learners.PocketPerceptron},
    active.Ridge: {
        "learner": lambda pool: linear_model.Ridge(),
        "rate": plain_active.variance_reduction,
    },
    active.Rocchio: {"learner": plain_active_learners.Rocchio, "scaler": TfidfTransformer},
    active.SemiSupervised: {"learner": plain_active_learners.SemiSupervised, "scaler": None},
    active.WithLearner: {
        "learner": lambda pool: naive_bayes.GaussianNB(),
        "judge": linear_model.LogisticRegression,
        "rate": plain_active.random,
    },
}


def size_of(kind, name, scale):
    part = {"use": name, **NEEDED.get(name, {})}
    if issubclass(kind, active.Ranker):
        return _ranking(kind, part, scale)
    return (_sentences if issubclass(kind, active.SentenceStrategy) else _pool)(kind, part, scale)


def plain_name(kind):
    """``d_optimal`` for ``DOptimal``."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", kind.__name__).lower()


def plain_parts(kind):
    usual = {
        "scaler": StandardScaler,
        "learner": lambda pool: linear_model.LogisticRegression(),
        "rate": plain_active.margin,
    }
    if kind in PLAIN_PARTS:
        return usual | PLAIN_PARTS[kind]
    return usual | {"rate": getattr(plain_active, plain_name(kind))}


def table_of(problem):
    """Documents are counted outside the timed job, as they are for ours."""
    X, y = built(problem).load()
    return (CountVectorizer(dtype=float).fit_transform(X) if isinstance(X, list) else X), y


def sentences_of(problem):
    words, tags = zip(*built(problem).load(), strict=True)
    from pycrfsuite import ItemSequence

    return [ItemSequence(active.CRF().features(each)) for each in words], tags


def random_sides(count, rng):
    return np.split(rng.permutation(count), [round(0.7 * count)])


def _baseline_name(kind):
    return "plain " + plain_name(kind).replace("_", " ")


def _ranking(kind, ranker, scale):
    items, queries = 14 * scale if scale > SMALL else 30, 300 * scale
    problem = {"use": "active.PlantedOrder", "items": items}

    def job():
        twin = getattr(plain_active_rankers, plain_name(kind))
        return plain_active_rankers.ranking(twin, items, queries, np.random.default_rng(0))

    text = f"{items:,} items, {queries:,} queries"
    return Size(problem, ranker, queries, text, _baseline_name(kind), lambda: (job, 1))


def _sentences(kind, strategy, scale):
    count = 40 * scale
    problem = {"use": "active.GeneratedSentences", "count": count, "batch": BATCH_OF_TOKENS}

    def baseline():
        from tests.benchmarks.survey import plain_active_sentences as plain

        # Ours keeps the features and the whole pool's error between runs, so neither is timed.
        given = *sentences_of(problem), random_sides(count, np.random.default_rng(0))
        doubt = getattr(plain, plain_name(kind))
        return functools.partial(plain.tagging, *given, BATCH_OF_TOKENS, TOKENS, doubt), 1

    text = f"{count:,} sentences, {TOKENS} tokens"
    return Size(problem, strategy, TOKENS, text, _baseline_name(kind), baseline)


def _pool(kind, part, scale):
    rows = max(ROWS_FOR_EACH_SCALE.get(kind, 200) * scale, 70)
    problem = {"use": "active.Gaussians", "rows": rows, "features": 12}
    strategy = part
    if issubclass(kind, active.Learner):
        problem["learner"], strategy = part, {"use": "active.Margin"}
    if kind in FOR_TEXT:
        problem = {"use": "active.Documents", "rows": rows, "learner": part}
    if kind is active.Ridge:
        strategy = {"use": "active.VarianceReduction"}
    if kind is active.MostRelevant:
        problem["relevant"] = 1

    def baseline():
        (X, y), first = table_of(problem), plain_active.INITIAL
        queries = first + 1 if kind in LOOK_AHEAD else QUERIES  # their choices are all the work

        def job():
            rng = np.random.default_rng(0)
            sides = random_sides(rows, rng)
            return plain_active.labelling(X, y, sides, queries, rng, **plain_parts(kind))

        return job, (queries - first) / (QUERIES - first)

    name = _baseline_name(active.Margin if PLAIN_PARTS.get(kind) == {} else kind)
    return Size(problem, strategy, QUERIES, f"{rows:,} rows, {QUERIES} queries", name, baseline)
