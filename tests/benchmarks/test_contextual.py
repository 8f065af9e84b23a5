"""The plain loop's time includes drawing its problem, as ours does."""

import time

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import bandits
import sims
from sims import tables
from tests.benchmarks import plain_contextual
from tests.benchmarks.test_commands import measured

POLICIES = {"LinUCB": bandits.LinUCB(), "Linear Thompson": bandits.LinearThompson()}
SIZES = [(10, 10, 2.3), (50, 10, 2.5), (20, 100, 5)]
AWKWARD_SIZES = [(1, 2, 0.9), (3, 3, 0.9), (2, 700, 0.9), (300, 3, 0.9)]


@pytest.fixture(autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


def ours(problem, policy, horizon, runs=1):
    return lambda: sims.run(problem, policy, horizon, runs=runs, seed=1, jobs=1)


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize(("features", "arms", "target"), SIZES + AWKWARD_SIZES)
def test_the_gaussian_problem(race, name, features, arms, target):
    rng, rounds = np.random.default_rng(1), 10**4 if features > 100 else 10**5

    def theirs():
        contexts, rewards, gaps = plain_contextual.draw(arms, features, rounds, rng)
        chosen = plain_contextual.linear(contexts, rewards, rng=None if name == "LinUCB" else rng)
        return gaps[np.arange(rounds), chosen].sum()

    case = f"{name}, {features} features, {arms} arms, {rounds:,} rounds"
    simulate = ours(bandits.LinearArms(arms, features), POLICIES[name], rounds)
    race(case, simulate, "the plain loop", theirs, target, rounds=5)


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize(("data", "target"), [("mushroom", 1.5), ("shuttle", 0.9), ("letter", 0.9)])
def test_real_rows(race, shared, name, data, target):
    file, rng = shared / "contextual" / "data" / f"{data}.csv", np.random.default_rng(1)
    problem = bandits.LabelledRows(file=file, column="class", intercept=data != "mushroom")
    rewards = np.eye(len(problem.names))[problem.answers]

    def theirs():
        order = rng.permutation(len(rewards))
        rows = problem.contexts[order], rewards[order]
        plain_contextual.linear(*rows, rng=None if name == "LinUCB" else rng)

    simulate = ours(problem, POLICIES[name], None)
    race(f"{name}, {data}", simulate, "the plain loop", theirs, target, rounds=5)


@pytest.mark.parametrize(("features", "arms"), [size[:2] for size in SIZES])
def test_against_vowpal_wabbit(race, tmp_path, features, arms):
    """Its fastest whole simulation that we found: greedy, with plain gradient steps."""
    library, rng = pytest.importorskip("vowpalwabbit"), np.random.default_rng(0)
    contexts, rewards, _ = plain_contextual.draw(arms, features, 10**5, rng)
    with (file := tmp_path / "rows.vw").open("w") as text:
        for row, best in zip(contexts, rewards.argmax(axis=1) + 1, strict=True):
            print(best, "|", *(f"x{k}:{value:.4f}" for k, value in enumerate(row)), file=text)
    flags = f"--cbify {arms} --cb_type dm --cb_force_legacy --epsilon 0 --sgd --quiet -d {file} -c"

    def theirs():
        library.Workspace(flags).finish()

    simulate = ours(bandits.LinearArms(arms, features), bandits.LinUCB(), 10**5)
    case = f"LinUCB, {features} features, {arms} arms, 100,000 rounds"
    race(case, simulate, "Vowpal Wabbit", theirs, 3, timer=time.perf_counter)


def test_a_live_step(race):
    river, rng = pytest.importorskip("river.bandit"), np.random.default_rng(0)
    contexts, rewards, _ = plain_contextual.draw(10, 10, 20_000, rng)
    named = [dict(enumerate(row)) for row in contexts[:1000].tolist()]

    def steps():
        live = bandits.Live(bandits.LinUCB(), 10, features=10)
        for x, paid in zip(contexts, rewards, strict=True):
            live.update(arm := live.choose(x), paid[arm], x)

    def theirs():
        policy, arms = river.LinUCBDisjoint(), list(range(10))
        for x, paid in zip(named, rewards, strict=False):
            policy.update(arm := policy.pull(arms, context=x), x, paid[arm])

    race("LinUCB through Live, 10 features, 10 arms, 20,000 steps", steps, "river", theirs, 20, 20)


def test_batches_cost_the_same_whatever_their_size(race):
    def days(visitors):
        problem = bandits.Delayed(bandits.BernoulliArms([0.02, 0.021, 0.022]), batch=visitors)
        return ours(problem, bandits.Thompson(), 365 * visitors, runs=20)

    case = "Thompson, 20 runs of 365 batches of 1,000,000"
    race(case, days(10**6), "batches of 1,000", days(1000), 0.5)


@pytest.mark.parametrize("has_model", [False, True])
def test_estimates_from_a_million_rows(race, has_model):
    rng, rows = np.random.default_rng(0), 10**6
    rewards, logged = 1.0 * (rng.random(rows) < 0.1), rng.uniform(0.02, 0.5, rows)
    target, (predicted, expected) = (
        rng.dirichlet([1] * 10, rows)[:, 0].copy(),
        rng.random((2, rows)),
    )
    model = {"predicted": predicted, "expected": expected} if has_model else {}

    def theirs():
        weights = target / logged
        terms = [weights * rewards]
        snips = terms[0].sum() / weights.sum()
        terms.append(snips + weights * (rewards - snips) / weights.mean())
        terms += [expected, expected + weights * (rewards - predicted)] if has_model else []
        return [(each.mean(), each.std(ddof=1) / np.sqrt(rows)) for each in terms]

    def estimate():
        return bandits.evaluate(rewards, logged, target, **model)

    case = f"Estimates from 1,000,000 rows, with{'out' * (not has_model)} a model"
    race(case, estimate, "NumPy", theirs, 2, rounds=9)


def test_the_command_on_a_million_rows(benchmark, tmp_path):
    log = bandits.simulate_log(bandits.LinearArms(), bandits.SquareCB(0.01), 10**6)
    tables.write_table(log.round(6), tmp_path / "log.csv")
    line = ["evaluate", "log.csv", "--policy", "LinUCB"]
    seconds, peak = benchmark.pedantic(lambda: measured(line, tmp_path), rounds=1, warmup_rounds=1)
    case = "regretlab evaluate --policy LinUCB, 1,000,000 rows of 10 features: peak memory"
    benchmark.extra_info.update(case=case, ours=seconds, amount=peak, unit="MB", limit=1000)
    print(f"\n{case}: {peak:.0f} MB, {seconds:.1f} s (target 1000)")
    assert peak < 1000
