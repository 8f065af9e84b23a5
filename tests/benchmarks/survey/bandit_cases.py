"""The survey's case for each bandit policy and feature, beside a plain loop that does that job."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import bandits
import sims
from tests.bandits import plain_twins
from tests.benchmarks import plain, plain_contextual
from tests.benchmarks.survey import plain_bandits, plain_bandits_infinite
from tests.benchmarks.survey.plain_bandits_infinite import on_a_sample
from tests.benchmarks.survey.size import SMALL, Size, built

NEEDED = {
    "bandits.FirstArms": {"policy": {"use": "bandits.KLUCB"}},
    "bandits.GrowingArms": {"policy": {"use": "bandits.Thompson"}},
    "bandits.Doubling": {"policy": {"use": "bandits.MOSS"}},
    "bandits.UCBE": {"a": 10},
}
BETA, CAP = 1.5, 10**8
LONG = 70_000  # pulls, where a pull is so quick that fewer would time only the set-up of a call


@dataclass(frozen=True)
class Job:
    """A problem at one size, and a plain loop's way to play it."""

    problem: dict
    horizon: int
    text: str
    score: Callable  # of a plain run, from a horizon and a Generator
    metric: str = "regret"
    in_memory: Callable | None = None


@dataclass(frozen=True)
class Case:
    """A slow ``loop`` is timed for only ``most`` steps. Its work grows as their ``power``."""

    baseline: str
    job: Callable  # from the loop and a scale
    loop: Callable
    most: int = CAP
    power: float = 1.0
    policy: str | None = None  # of a feature


def use(name, **parameters):
    return {"use": f"bandits.{name}", **parameters}


def finite(loop, scale, pulls=7000, plays=1):
    means, horizon = np.random.default_rng(2).random(7 if scale == SMALL else 70), pulls * scale

    def regret(horizon, rng):
        return horizon * np.sort(means)[-plays:].sum() - loop(means, horizon, rng) @ means

    problem = use("BernoulliArms", means=means.tolist())
    return Job(problem, horizon, f"{len(means)} arms, {horizon:,} pulls", regret)


def switching(loop, scale):
    job = finite(loop, scale)
    means = job.problem["means"]
    problem = use("SwitchingArms", means=[means, means[::-1]])
    return replace(job, problem=problem, text=f"{job.text}, one switch")


def late(loop, scale, delay=0, batch=1):
    job = finite(lambda *given: loop(*given, delay, batch), scale)
    return replace(job, problem=use("Delayed", problem=job.problem, delay=delay, batch=batch))


def in_batches(loop, scale):
    """For a loop that waits for no reward: the A/B test ends with a batch."""
    job = finite(loop, scale, LONG)
    return replace(job, problem=use("Delayed", problem=job.problem, batch=1750))


def several(loop, scale):
    job = finite(lambda *given: loop(*given, 3), scale, plays=3)
    problem = use("MultiplePlays", problem=job.problem, plays=3)
    return replace(job, problem=problem, text=job.text.replace("pulls", "rounds of 3 plays"))


def best_arm(loop, scale):
    job = finite(loop, scale, LONG)
    means = 0.5 + np.array(job.problem["means"]) / 20  # so close that the best is often missed
    problem = use("BestArm", problem=use("BernoulliArms", means=means.tolist()))
    return replace(job, problem=problem, score=lambda *run: means.max() - means[loop(means, *run)])


def until_sure(loop, scale, first_gap=0.4):
    """The pulls that are needed grow with the scale, as the gaps shrink."""
    arms, gap = 4 if scale == SMALL else 17, first_gap / math.sqrt(scale)
    means = np.append(0.8 - gap * np.linspace(1, 1.5, arms - 1), 0.8)
    problem = use("FixedConfidence", problem=use("BernoulliArms", means=means.tolist()))
    text = f"{arms} arms, a gap of {gap:.2g}, δ = 0.05"
    return Job(problem, CAP, text, lambda *run: loop(means, *run).sum(), "pulls")


def infinite(loop, scale, pulls=7000):
    horizon = pulls * scale
    text = f"β = {BETA}, {horizon:,} pulls"
    return Job(use("InfiniteArms", beta=BETA), horizon, text, partial(loop, BETA))


def best_of_infinite(loop, scale):
    job = infinite(loop, scale)
    return replace(job, problem=use("BestArm", problem=job.problem))


def contextual(loop, scale, kind="LinearArms", draw=plain_contextual.draw):
    def regret(rounds, rng):
        contexts, rewards, gaps = draw(7, 17, rounds, rng)
        return gaps[np.arange(rounds), loop(contexts, rewards, rng=rng)].sum()

    text = f"7 arms, 17 features, {700 * scale:,} rounds"
    return Job(use(kind, arms=7, features=17), 700 * scale, text, regret)


def labelled(loop, scale):
    rows = 700 * scale
    X, scores, _ = plain_contextual.draw(7, 17, rows, np.random.default_rng(0))
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), scores.argmax(axis=1)
    contexts, rewards = np.column_stack([X, np.ones(rows)]), np.eye(7)[y]

    def mistakes(rounds, rng):
        order = rng.permutation(rows)[:rounds]
        return (loop(contexts[order], rewards[order], rng=rng) != y[order]).sum()

    problem = use("LabelledRows", X=X.tolist(), y=y.tolist())
    return Job(
        problem,
        rows,
        f"7 classes, 17 features, {rows:,} rows",
        mistakes,
        in_memory=partial(bandits.LabelledRows, X, y),
    )


def lin_ucb(contexts, rewards, rng, delta=None):
    return plain_contextual.linear(contexts, rewards, delta=delta)


def glr_klucb(means, horizon, rng):
    return plain_twins.glr_klucb(means, horizon, rng, horizon // 2)


long, long_infinite = partial(finite, pulls=LONG), partial(infinite, pulls=LONG)
close = partial(until_sure, first_gap=0.12)
logistic = partial(contextual, kind="LogisticArms", draw=plain_contextual.draw_logistic)
ab_test = partial(plain_bandits.explore_then_commit, is_ab_test=True)
forgetful, longest_run = plain_bandits.forgetful_ucb, plain_bandits_infinite.longest_run
SCANS = 1 + BETA / (BETA + 1)  # each pull scans a sample that grows with the horizon

POLICIES = {
    "ABTest": Case("A/B test", long, ab_test),
    "AnytimeMOSS": Case("anytime MOSS", finite, plain_bandits.anytime_moss),
    "BayesUCB": Case("Bayes-UCB", finite, plain_bandits.bayes_ucb, 1000),
    "Boltzmann": Case("Boltzmann", finite, plain_bandits.boltzmann),
    "Doubling": Case("doubling MOSS", long, plain_bandits.doubling_moss),
    "EpsilonGreedy": Case("ε-greedy", finite, plain_bandits.epsilon_greedy),
    "Exp3": Case("Exp3", finite, plain_bandits.exp3),
    "Exp3IX": Case("Exp3-IX", finite, plain_bandits.exp3_ix),
    "ExploreThenCommit": Case("explore-then-commit", long, plain_bandits.explore_then_commit),
    "GaussianThompson": Case("Gaussian Thompson", finite, plain_bandits.gaussian_thompson),
    "Greedy": Case("greedy", long, plain_bandits.greedy),
    "IMED": Case("IMED", finite, plain_twins.imed, 70_000),
    "InformationDirected": Case(
        "IDS", partial(finite, pulls=70), plain_twins.information_directed, 50
    ),
    "KLUCB": Case("KL-UCB", finite, plain_bandits.klucb, 7000),
    "MOSS": Case("MOSS", long, plain_bandits.moss),
    "MOSSPlusPlus": Case("MOSS++", finite, plain_bandits.moss_plus_plus),
    "PerturbedHistory": Case("perturbed history", finite, plain_twins.perturbed_history, 70_000),
    "RobustUCB": Case("robust UCB", finite, plain_twins.robust_ucb),
    "Thompson": Case("Thompson", finite, plain.thompson, 70_000),
    "TsallisINF": Case("Tsallis-INF", finite, plain_bandits.tsallis_inf),
    "UCB1": Case("UCB1", finite, plain.ucb1),
    "UCB1Tuned": Case("UCB1-Tuned", finite, plain_bandits.ucb1_tuned),
    "UCBV": Case("UCB-V", finite, plain.ucbv),
    "DiscountedUCB": Case("discounted UCB", switching, partial(forgetful, has_window=False)),
    "SlidingWindowUCB": Case("sliding-window UCB", switching, partial(forgetful, has_window=True)),
    "GLRKLUCB": Case("GLR-klUCB", switching, glr_klucb, 7000),
    "SuccessiveHalving": Case("successive halving", best_arm, plain_bandits.successive_halving),
    "SuccessiveRejects": Case("successive rejects", best_arm, plain_bandits.successive_rejects),
    "UCBE": Case("UCB-E", best_arm, partial(plain_bandits.ucbe, **NEEDED["bandits.UCBE"])),
    "LUCB": Case("LUCB", close, plain_twins.lucb),
    "SuccessiveElimination": Case("elimination", close, plain_twins.successive_elimination),
    "TopTwoThompson": Case("top-two Thompson", until_sure, plain_twins.top_two_thompson, 30_000),
    "TrackAndStop": Case("Track-and-Stop", until_sure, plain_twins.track_and_stop, 2000),
    "CBT": Case("CBT", long_infinite, plain_bandits_infinite.cbt),
    "EmpiricalCBT": Case("empirical CBT", infinite, plain_bandits_infinite.empirical_cbt),
    "KFailure": Case("1-failure", long_infinite, plain_bandits_infinite.one_failure),
    "MLearning": Case("m-learning", long_infinite, partial(longest_run, is_learning=True)),
    "MRun": Case("m-run", long_infinite, partial(longest_run, is_learning=False)),
    "NonRecallingMRun": Case(
        "non-recalling m-run", long_infinite, plain_bandits_infinite.non_recalling_m_run
    ),
    "TwoTarget": Case("two-target", long_infinite, plain_bandits_infinite.two_target),
    "SiRI": Case("SiRI", best_of_infinite, plain_bandits_infinite.siri),
    "FirstArms": Case(
        "KL-UCB on a sample", infinite, on_a_sample(plain_bandits.klucb), 5000, SCANS
    ),
    "GrowingArms": Case(
        "Thompson on growing arms",
        infinite,
        on_a_sample(plain_bandits.thompson, True),
        20_000,
        SCANS,
    ),
    "SubsampledGreedy": Case(
        "greedy on a sample", infinite, on_a_sample(plain_bandits.greedy), 200_000, SCANS
    ),
    "UCBF": Case("UCB-F", infinite, on_a_sample(plain_bandits.log_log_ucbv), 200_000, SCANS),
    "UCBAIR": Case(
        "UCB-AIR", infinite, on_a_sample(plain_bandits.log_log_ucbv, True), 200_000, SCANS
    ),
    "Bagging": Case("bagging", contextual, plain_contextual.bagging),
    "ContextualEpsilonGreedy": Case(
        "linear ε-greedy", contextual, partial(plain_contextual.greedy, epsilon=0.05)
    ),
    "ContextualGreedy": Case("linear greedy", contextual, plain_contextual.greedy),
    "Exp4": Case("Exp4", logistic, plain_contextual.exp4),
    "LinUCB": Case("LinUCB", contextual, lin_ucb),
    "LinearThompson": Case("linear Thompson", contextual, plain_contextual.linear),
    "LogisticThompson": Case("logistic Thompson", logistic, plain_contextual.logistic_thompson),
    "OFUL": Case("OFUL", contextual, partial(lin_ucb, delta=0.05)),
    "SquareCB": Case("SquareCB", contextual, partial(plain_contextual.greedy, scale=10.0)),
}


def late_thompson(baseline, **timing):
    job, loop = partial(late, **timing), plain_bandits.late_thompson
    return Case(f"Thompson {baseline}", job, loop, 70_000, policy="Thompson")


PROBLEMS = {
    "Delayed, by 70 rounds": late_thompson("with delays", delay=70),
    "Delayed, in batches of 70": late_thompson("in small batches", batch=70),
    "Delayed, in batches of 1,700": late_thompson("in large batches", batch=1700),
    "Delayed, an A/B test in batches": Case("A/B test", in_batches, ab_test, policy="ABTest"),
    "MultiplePlays, Thompson": Case(
        "Thompson", several, plain_twins.several_thompson, 70_000, policy="Thompson"
    ),
    "MultiplePlays, UCB1": Case("UCB1", several, plain_bandits.several_ucb1, policy="UCB1"),
    "LabelledRows": Case("LinUCB", labelled, lin_ucb, policy="LinUCB"),
}
CASES = {f"bandits.{name}": case for name, case in (POLICIES | PROBLEMS).items()}


def policy_of(name):
    return use(CASES[name].policy) if CASES[name].policy else {"use": name, **NEEDED.get(name, {})}


def size_of(kind, name, scale):
    case, policy = CASES[name], policy_of(name)
    job = case.job(case.loop, scale)

    def baseline():
        steps = min(case.most, job.horizon)

        def play():
            return job.score(steps, np.random.default_rng(0))

        if job.metric != "pulls":
            return play, (steps / job.horizon) ** case.power
        # When a run stops is a matter of luck, so the loop is charged for as many pulls as ours.
        result = sims.run(built(job.problem), built(policy), job.horizon, runs=1, jobs=1)
        return play, play() / result.finals.query("metric == 'pulls'")["value"].item()

    return Size(
        job.problem,
        policy,
        job.horizon,
        job.text,
        f"plain {case.baseline}",
        baseline,
        job.in_memory,
    )


FEATURES = {name: partial(size_of, None, name) for name, case in CASES.items() if case.policy}
