"""Each plain loop does the job that its export does. Each check also meets a planted error."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import active
import sims
from active.pools.split import split
from tests.benchmarks.survey import active_cases, plain_active, plain_active_rankers
from tests.benchmarks.survey.active_cases import plain_name, plain_parts
from tests.benchmarks.survey.cases import exports, size_of
from tests.benchmarks.survey.size import SMALL, built, kind_of

KINDS = [kind_of(name) for name in exports() if name.startswith("active.")]
RANKERS = [kind for kind in KINDS if issubclass(kind, active.Ranker)]
FOR_SENTENCES = [kind for kind in KINDS if issubclass(kind, active.SentenceStrategy)]
RANDOM_SCORES = [active.Bagging, active.Boosting, active.Committee, active.UncertaintyHerding]
RANDOM_RUNS = [active.CliffordNetwork, active.ClusterStart, active.Random, active.Subsample]
RANDOM_RUNS += [active.WithLearner]
EXACT = [k for k in KINDS if k not in RANKERS + FOR_SENTENCES + RANDOM_SCORES + RANDOM_RUNS]


def case(kind, scale=SMALL):
    return size_of(f"active.{kind.__name__}", scale)


def traced(size, module, monkeypatch):
    """Our run, and the two sides of its split."""
    sides = []
    monkeypatch.setattr(f"{module}.split", lambda *given: sides.append(split(*given)) or sides[-1])
    problem, policy = built(size.problem), built(size.policy)
    return sims.trace(problem, policy, size.horizon, compiled=False), sides[-1]


def agree(ours, theirs):
    """Whether the columns' means are all within four standard errors."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    variance = ours.var(axis=0) / len(ours) + theirs.var(axis=0) / len(theirs)
    return (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 4 * np.sqrt(variance)).all()


@pytest.mark.parametrize("kind", EXACT)
def test_it_would_choose_our_rows_and_has_our_errors(kind, monkeypatch):
    if kind is not active.Estimator:  # there, both sides stop short of the minimum alike
        monkeypatch.setitem(LogisticRegression.__init__.__kwdefaults__, "tol", 1e-9)
    size = case(kind)
    trace, sides = traced(size, "active.loop", monkeypatch)
    rows, table = np.searchsorted(sides[0], trace["row"]), active_cases.table_of(size.problem)

    def shortfall_and_errors(parts):
        shortfalls, rng = [], np.random.default_rng(0)

        def follow(pool, scores):
            """Ties fall at random, so the plain loop is made to take our row."""
            row = rows[len(pool.labelled)]
            shortfalls.append((scores.max() - scores[row]) / scores[pool.unlabelled].std())
            return row

        parts |= {"start": lambda pool: rows[: plain_active.INITIAL], "pick": follow}
        errors, whole = plain_active.labelling(*table, sides, len(rows), rng, **parts)
        return max(shortfalls), [*errors[plain_active.INITIAL - 1 :], whole]

    shortfall, errors = shortfall_and_errors(plain_parts(kind))
    assert shortfall < 1e-4
    ours = [*trace["error"][plain_active.INITIAL - 1 :], trace.attrs["scores"]["whole_pool_error"]]
    np.testing.assert_allclose(errors, ours, atol=1e-9)

    assert shortfall_and_errors(plain_parts(kind) | {"rate": plain_active.random})[0] > 0.01


@pytest.mark.parametrize("kind", RANDOM_SCORES)
def test_its_scores_have_the_means_of_ours(kind):
    X, y = active.Gaussians(rows=60, features=3).load()
    model, seeds = LogisticRegression().fit(X[:20], y[:20]), range(80)
    ours = [active.Labeller(X, kind(), seed=s).teach(range(20), y[:20]).scores() for s in seeds]

    def plain(rate, labels=20):
        pools = (plain_active.Pool(X, y, np.random.default_rng(s), [*range(labels)]) for s in seeds)
        return np.array([rate(pool, model)[20:] for pool in pools])

    assert agree(np.array(ours)[:, 20:], plain(plain_parts(kind)["rate"]))
    assert not agree(np.array(ours)[:, 20:], plain(plain_parts(kind)["rate"], labels=8))


@pytest.mark.parametrize("kind", RANDOM_RUNS)
def test_its_errors_and_kinds_of_row_have_the_means_of_ours(kind):
    size = case(kind, 3)
    (X, y), runs = active_cases.table_of(size.problem), range(20)
    across = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)

    def summary(rows, errors, whole):
        """With how far the first rows are from the centre, and the rest from the boundary."""
        first, rest = np.split(X[rows] - X.mean(axis=0), [plain_active.INITIAL])
        return *errors[9::10], whole, np.square(first).mean(), np.abs(rest @ across).mean()

    def ours(run):
        trace = sims.trace(built(size.problem), built(size.policy), size.horizon, run, 0, False)
        return summary(trace["row"], trace["error"], trace.attrs["scores"]["whole_pool_error"])

    def plain(run, **changes):
        rng, pools, parts = np.random.default_rng(run), [], plain_parts(kind) | changes
        sides, learner = active_cases.random_sides(len(y), rng), parts["learner"]
        parts["learner"] = lambda pool: pools.append(pool) or learner(pool)
        scores = plain_active.labelling(X, y, sides, size.horizon, rng, **parts)
        return summary(sides[0][pools[0].labelled], *scores)

    found = [ours(run) for run in runs]
    assert agree(found, [plain(run) for run in runs])
    is_random = plain_parts(kind)["rate"] is plain_active.random
    other = plain_active.margin if is_random else plain_active.random
    assert not agree(found, [plain(run, rate=other) for run in runs[:10]])


@pytest.mark.parametrize("kind", FOR_SENTENCES)
def test_it_tags_with_our_errors(kind, monkeypatch):
    from tests.benchmarks.survey import plain_active_sentences as plain

    size = case(kind, 3)
    trace, sides = traced(size, "active.sequences.pools", monkeypatch)
    items, tags = active_cases.sentences_of(size.problem)
    owners = np.repeat(np.arange(len(tags)), [len(each) for each in tags])
    pool, test = (np.unique(owners[side]) for side in sides)
    first = trace["sentence"][trace["step"] == trace["step"].min()].to_numpy()
    rest = sorted(np.setdiff1d(pool, first), key=lambda k: -len(tags[k]))  # so that no more fit
    given = items, tags, (np.append(first, rest), test), active_cases.BATCH_OF_TOKENS, size.horizon
    ours = trace.groupby("step")["error"].last().tolist()
    assert plain.tagging(*given, getattr(plain, plain_name(kind))) == pytest.approx(ours)
    other = plain.token_margin if kind is active.TokenEntropy else plain.token_entropy
    assert plain.tagging(*given, other) != pytest.approx(ours)


@pytest.mark.parametrize("kind", RANKERS)
def test_it_ranks_as_well_as_ours(kind):
    items, queries, runs = 100, 1500, range(60)
    traces = [sims.trace(active.PlantedOrder(items), kind(), queries, run) for run in runs]
    ours = [[trace.attrs["scores"][name] for name in ("regret", "kendall")] for trace in traces]

    def plain(twin):
        rngs = map(np.random.default_rng, runs)
        return [plain_active_rankers.ranking(twin, items, queries, rng)[-1] for rng in rngs]

    assert agree(ours, plain(getattr(plain_active_rankers, plain_name(kind))))
    other = active.RandomPairs if kind is active.QuickSort else active.QuickSort
    assert not agree(ours, plain(getattr(plain_active_rankers, plain_name(other))))
