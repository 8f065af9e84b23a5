import collections
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression, Ridge, SGDRegressor
from sklearn.tree import DecisionTreeClassifier

import bandits
import sims
from tests.bandits.naive import finals

POLICIES = [
    kind()
    for kind in (getattr(bandits, name) for name in bandits.__all__)
    if isinstance(kind, type) and issubclass(kind, bandits.ContextualPolicy)
    if kind is not bandits.ContextualPolicy
]
ROUNDS = bandits.LogisticArms(3, 2, slope=4)


def name(policy):
    return type(policy).__name__


@pytest.mark.parametrize("policy", POLICIES, ids=name)
def test_conforms_compiled_and_not(policy):
    assert sims.check_policy(policy)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("policy", POLICIES, ids=name)
def test_plain_python_gives_no_warning(policy):
    live = bandits.Live(policy, 2, horizon=9, features=3, seed=0, compiled=False)
    for t in range(9):
        live.update(live.choose([1, 0, 100 * t]), t % 2)


@pytest.mark.parametrize("policy", POLICIES, ids=name)
def test_it_beats_a_policy_with_no_context(policy):
    problem = bandits.LogisticArms(3, 4)
    blind = finals(problem, bandits.EpsilonGreedy(), 3000, 20).mean()
    assert finals(problem, policy, 3000, 20).mean() < 0.75 * blind


@pytest.mark.parametrize(
    "model",
    [Ridge(), SGDRegressor(eta0=0.1), LogisticRegression(), DecisionTreeClassifier()],
    ids=name,
)
def test_a_scikit_learn_model_is_the_oracle(model):
    policy = bandits.ContextualEpsilonGreedy(0.1, model=model)
    ours = finals(ROUNDS, policy, 300, 2)
    assert (
        ours.mean() < 0.7 * finals(ROUNDS, bandits.EpsilonGreedy(1), 300, 2, compiled=False).mean()
    )
    assert ours[0] == finals(ROUNDS, policy, 300, 1)[0]
    assert not hasattr(model, "n_features_in_")


def test_a_classifier_is_refused_real_rewards():
    with pytest.raises(sims.InputError, match="needs Bernoulli rewards"):
        sims.run(bandits.LinearArms(), bandits.SquareCB(model=LogisticRegression()), 10)


@pytest.mark.parametrize("scale", [0.1, 1, 2])
def test_the_logistic_model_moves_to_the_posteriors_mode(scale):
    rng, model = np.random.default_rng(0), bandits.LogisticModel(2)
    state, means, precisions = model.start(1, 3), np.zeros(3), np.full(3, 2.0)
    for reward in 1, 0, 0, 1, 0.3:
        x = scale * rng.normal(size=3)

        def slope(w, x=x, reward=reward, means=means, precisions=precisions):
            return precisions * (w - means) + (special.expit(w @ x) - reward) * x

        means = optimize.root(slope, means, method="lm", tol=1e-14).x
        precisions = precisions + x**2 * special.expit(means @ x) * special.expit(-means @ x)
        model.learn(state, bandits.Context(x, np.zeros((1, 0)), np.ones(1, bool)), 0, reward, 1)
        np.testing.assert_allclose(state.own.means[0], means, rtol=1e-5)
        np.testing.assert_allclose(1 / state.own.variances[0], precisions, rtol=1e-5)


class Counting(bandits.RewardModel):
    def start(self, arms, features):
        return np.zeros(arms)

    def predict(self, state, context):
        return state

    def learn(self, state, context, arm, reward, weight):
        WEIGHTS[weight] += 1


WEIGHTS = collections.Counter()


def test_bagging_learns_each_row_a_poisson_number_of_times():
    live = bandits.Live(bandits.Bagging(model=Counting()), 2, features=1, seed=0, compiled=False)
    for _ in range(1000):
        live.update(live.choose([1]), 0)
    seen = [10_000 - WEIGHTS.total(), WEIGHTS[1], WEIGHTS[2]]
    expected = 10_000 * stats.poisson(1).pmf(range(3))
    assert (
        stats.chisquare([*seen, 10_000 - sum(seen)], [*expected, 10_000 - sum(expected)])[1] > 1e-4
    )


class Given(bandits.RewardModel):
    def predict(self, state, context):
        return context.features


@pytest.mark.parametrize("offered", [[1, 1, 1, 1, 1], [0, 1, 1, 0, 1], [1, 0, 1, 1, 1]], ids=str)
@pytest.mark.parametrize(
    "kind", [bandits.ContextualGreedy, bandits.ContextualEpsilonGreedy, bandits.SquareCB]
)
def test_choices_follow_the_stated_probabilities(kind, offered):
    policy, rng = kind(model=Given()), np.random.default_rng(0)
    predictions = np.array([0.9, 0.2, 0.7, 0.9, 0.7])
    context = bandits.Context(predictions, np.zeros((5, 0)), np.array(offered, bool))
    chances = policy.choice_probabilities(None, context, 4)
    counts = np.bincount([policy.choose(None, context, 4, rng) for _ in range(5000)], minlength=5)
    assert not counts[chances == 0].any()
    assert stats.chisquare(counts[chances > 0], 5000 * chances[chances > 0]).pvalue > 1e-4


def advice(features):
    lean = 0.9 if features[0] > 0 else 0.1
    return np.array([[lean, 1 - lean], [1 - lean, lean], [0.5, 0.5]])


def test_exp4_weighs_a_late_reward_by_the_probability_of_its_time():
    rng, losses, waiting = np.random.default_rng(0), np.zeros(3), []
    live = bandits.Live(bandits.Exp4(advice, 0.1), 2, features=1, seed=0, compiled=True)
    for x in rng.normal(size=(200, 1)):
        chances = special.softmax(-0.1 * losses) @ advice(x)
        np.testing.assert_allclose(live.probabilities(x), chances)
        waiting.append((x, arm := live.choose(x), chances[arm]))
        if len(waiting) > 7:
            x, arm, chance = waiting.pop(rng.integers(8))
            live.update(arm, reward := arm == (x[0] > 0), x)
            losses += advice(x)[:, arm] * (1 - reward) / chance


def test_each_random_rule_of_exp4_backs_its_highest_arm_on_offer():
    problem, rng = bandits.LogisticArms(3, 2, arm_features=2), np.random.default_rng(0)
    policy = problem.bind(bandits.Exp4(9, 0.3), 100).policy
    state, losses = policy.start(3, 2), np.zeros(9)
    context = bandits.Context(np.zeros(2), np.zeros((3, 2)), np.ones(3, bool))  # all arms tie
    for t in range(100):
        scores = (context.features @ policy.rules)[:, :9]
        scores += context.arm_features @ policy.arm_rules
        backs = np.eye(3)[:, np.where(context.offered[:, None], scores, -np.inf).argmax(axis=0)]
        chances = backs @ special.softmax(-0.3 * losses)
        np.testing.assert_allclose(policy.choice_probabilities(state, context, t), chances)
        context.probability = chances[arm := rng.choice(3, p=chances)]
        policy.update(state, context, arm, 0.5)
        losses += backs[arm] * 0.5 / context.probability
        if t % 3 == 2:  # each part of the context changes alone
            context.offered[:] = rng.permutation([True, True, t % 2])
        else:
            (context.features, context.arm_features[rng.integers(3)])[t % 3][:] = rng.normal(size=2)


class Remembers(bandits.ContextualPolicy):
    """Nearest neighbour. It keeps the arrays that it is shown, and writes on them."""

    def start(self, arms, features):
        self.rows, self.arms = [], []

    def choose(self, state, context, t, rng):
        if len(self.rows) < 5 or rng.random() < 0.2:
            return rng.choice(np.flatnonzero(context.offered))
        arm = self.arms[np.argmin([np.sum((row - context.features) ** 2) for row in self.rows])]
        context.features[:] = 0
        return arm

    def update(self, state, context, arm, reward):
        if reward:
            self.rows.append(context.features)
            self.arms.append(arm)


@dataclass(frozen=True)
class Through(bandits.ContextualPolicy):
    policy: bandits.ContextualPolicy

    def start(self, arms, features):
        return self.policy.start(arms, features)

    def choose(self, state, context, t, rng):
        return self.policy.choose(state, context, t, rng)

    def update(self, state, context, arm, reward):
        self.policy.update(state, context, arm, reward)


def test_a_plugin_has_its_own_copy_of_each_context():
    compiled = finals(ROUNDS, Remembers(), 400, 6, compiled=True)
    np.testing.assert_allclose(compiled, finals(ROUNDS, Remembers(), 400, 6, compiled=False))
    assert compiled.mean() < 0.75 * finals(ROUNDS, bandits.EpsilonGreedy(1), 400, 6).mean()


def test_a_wrapper_scores_as_the_policy_inside():
    wrapped = finals(ROUNDS, Through(bandits.LinUCB()), 300, 5, compiled=True)
    np.testing.assert_allclose(wrapped, finals(ROUNDS, bandits.LinUCB(), 300, 5))


def test_a_choice_that_is_not_on_offer_is_an_error():
    with pytest.raises(sims.PluginError, match=r"not in context\.offered"):
        sims.run(bandits.LogisticArms(3, 2, offered=2), Remembers(), 300, 2, compiled=False)


@dataclass(frozen=True)
class Sleepy(bandits.ContextualProblem):
    """The best arm sleeps in every other round, and the context says which round it is."""

    arms: int = 3
    features: int = 1

    def draw(self, hidden, t, context, means, rng):
        context.features[0] = 1 + t % 2
        means[:] = np.array([0.9, 0.6, 0.1])
        context.offered[0] = t % 2 == 0


@pytest.mark.parametrize(
    "policy", [bandits.UCB1(), bandits.Thompson(), bandits.ExploreThenCommit()], ids=name
)
def test_a_context_free_policy_keeps_to_the_offer_and_meets_the_best_arm_on_it(policy):
    result = sims.run(Sleepy(), policy, 4000, 3, compiled=name(policy) == "UCB1")
    if name(policy) == "ExploreThenCommit":
        assert "Cannot choose among" in result.notes["note"][0]
    else:
        assert 0 < result.finals["value"].max() < 400


@pytest.mark.parametrize(
    ("problem", "policy", "message"),
    [
        (bandits.BernoulliArms([0.1, 0.2]), bandits.LinUCB(), "needs a context"),
        (bandits.LinearArms(), bandits.LinUCB(form="hybrid"), "needs arm_features"),
        (bandits.LinearArms(), bandits.LogisticThompson(), "known range"),
        (bandits.LinearArms(3, offered=4), bandits.LinUCB(), "at most the 3 arms"),
        (bandits.LinearArms(1000, 1000), bandits.LinUCB(), "the limit is 250,000,000"),
        (bandits.LinearArms(2, 10**6), bandits.LinUCB(), "at most 10,000 features"),
        (bandits.LinearArms(), bandits.ContextualPolicy(), "needs a method choose"),
    ],
)
def test_what_cannot_work_is_refused(problem, policy, message):
    with pytest.raises(sims.RegretlabError, match=message):
        sims.run(problem, policy, 10)


def test_labelled_rows_count_mistakes_from_arrays_frames_and_files(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": 1e6 + rng.normal(size=300), "hue": rng.choice(["a", "b"], 300)})
    labels = np.where(frame["size"] > 1e6, "big", np.where(frame["hue"] == "a", "pale", "dark"))
    frame.assign(id=range(300), kind=labels).to_csv(tmp_path / "rows.csv", sep=";", decimal=",")
    problems = [
        bandits.LabelledRows(pd.get_dummies(frame).to_numpy(float), labels),
        bandits.LabelledRows(frame, labels),
        bandits.LabelledRows(file=tmp_path / "rows.csv", column="Kind"),
    ]
    mistakes = [finals(problem, bandits.LinUCB(), None, 5).tolist() for problem in problems]
    assert mistakes[0] == mistakes[1] == mistakes[2]
    assert all(count % 1 == 0 and 0 < count < 50 for count in mistakes[0])
    assert len(set(mistakes[0])) > 1
    with pytest.raises(sims.InputError, match="has 300 rows"):
        sims.run(problems[0], bandits.LinUCB(), 301)


@pytest.mark.parametrize(
    ("base", "compiled"),
    [
        (bandits.ContextualGreedy, False),
        (bandits.ContextualEpsilonGreedy, False),
        (bandits.SquareCB, True),
    ],
)
def test_a_subclass_is_played_by_its_own_probabilities(base, compiled):
    class AlwaysLast(base):
        def choice_probabilities(self, state, context, t):
            return np.array([0.0, 0.0, 1.0])

    assert set(sims.trace(ROUNDS, AlwaysLast(), 30, compiled=compiled)["arm"]) == {2}
