"""Against values from other libraries."""

import json

import numpy as np
import pandas as pd
import pytest

import bandits
import sims
from tests.bandits.contextual.test_policies import Given

pytestmark = pytest.mark.usefixtures("shared")


@pytest.fixture
def folder(shared):
    return shared / "contextual"


@pytest.fixture
def history(folder):
    rows = pd.read_csv(folder / "reference" / "history.csv")
    x, z = rows.filter(regex="^x").to_numpy(), rows.filter(regex="^z").to_numpy().reshape(-1, 3, 2)
    values = json.loads((folder / "reference" / "history.json").read_text())
    return x, z, rows.filter(regex="^reward").to_numpy(), rows["logged_arm"].to_numpy(), values


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        ("disjoint scores on x, alpha 1.0", bandits.LinUCB(form="disjoint")),
        ("disjoint scores on x, alpha 0.5", bandits.LinUCB(0.5, 2, "disjoint")),
        ("shared", bandits.LinUCB(0.5, form="shared")),
        ("hybrid", bandits.LinUCB(0.5)),
    ],
)
def test_scores(history, name, policy):
    x, z, rewards, logged, values = history
    policy = bandits.LinearArms(3, 4, arm_features=2).bind(policy, 99).policy
    state = policy.start(3, 4)
    contexts = [bandits.Context(*each, np.ones(3, bool)) for each in zip(x, z, strict=True)]
    for row in range(60):
        policy.update(state, contexts[row], logged[row], rewards[row, logged[row]])
    (expected,) = (values[key]["rows by arms"] for key in values if key.startswith(name))
    scores = [policy.scores(state, context) for context in contexts[60:65]]
    np.testing.assert_allclose(scores, expected, atol=1e-9, rtol=0)


def started(x, rewards):
    live = bandits.Live(bandits.LinUCB(), 3, features=4)
    for row in range(3):
        live.update(row, rewards[row, row], x[row])
    return live


@pytest.mark.parametrize(
    ("name", "batch", "delay"),
    [("at once", 1, 0), ("batches of 25", 25, 0), ("delay of 20", 1, 20)],
)
def test_choices(history, name, batch, delay):
    x, _, rewards, _, values = history
    live, chosen, learnt = started(x, rewards), {}, 3
    for row in range(3, 400):
        while (row - 3) % batch == 0 and learnt + delay < row:
            live.update(chosen[learnt], rewards[learnt, chosen[learnt]], x[learnt])
            learnt += 1
        chosen[row] = live.choose(x[row])
    assert "".join(map(str, chosen.values())) == values[f"choices, {name}"]["arms"]


def test_replay(history):
    """Three rows that offer one arm each stand for the reference's first three pulls."""
    x, _, rewards, logged, values = history
    arms = np.array([0, 1, 2, *logged[3:]])
    offered = np.vstack([np.eye(3, dtype=int), np.ones((397, 3), int)])
    log = pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(offered).add_prefix("offered_"))
    log = log.assign(arm=arms, reward=rewards[np.arange(400), arms])
    table = bandits.evaluate(log, policy=bandits.LinUCB(), probability="uniform", standardise=False)
    kept, mean = values["replay"]["rows kept"], values["replay"]["mean reward"]
    assert f"Replay kept {kept + 3} rows." in table.attrs["notes"]
    expected = (3 * kept * mean + np.trace(rewards[:3])) / (3 * kept + 3)
    assert table.set_index("estimator")["estimate"]["replay"] == pytest.approx(expected, rel=1e-9)


def test_square_cb(history):
    values, policy = history[-1]["SquareCB"], bandits.SquareCB(model=Given())
    for predicted, expected in zip(
        values["predicted rewards"], values["probabilities"], strict=True
    ):
        context = bandits.Context(np.array(predicted), np.zeros((3, 0)), np.ones(3, bool))
        np.testing.assert_allclose(
            policy.choice_probabilities(None, context, 60), expected, atol=1e-6
        )


def assert_agrees(result, row, column):
    """Five runs tell a spread poorly: on shuttle the table's is 19, and the plain loop's is 47."""
    ours = result.summary().iloc[0]
    theirs = max(row["stderr"], result.finals["value"].std() / np.sqrt(row["runs"]))
    assert abs(ours["mean"] - row[column]) < 4 * np.hypot(ours["stderr"], theirs)


@pytest.mark.parametrize(
    ("name", "policy", "batch", "delay"),
    [
        ("LinUCB alpha=1.0", bandits.LinUCB(), 1, 0),
        ("LinTS v=1", bandits.LinearThompson(), 1, 0),
        ("LinTS v=1", bandits.LinearThompson(), 50, 0),
        ("LinTS v=1", bandits.LinearThompson(), 1, 50),
        ("epsilon-greedy epsilon=0.05", bandits.ContextualEpsilonGreedy(), 1, 0),
        ("greedy", bandits.ContextualGreedy(), 1, 0),
        ("SquareCB gamma=10 sqrt(t)", bandits.SquareCB(), 1, 0),
    ],
)
def test_regrets(folder, name, policy, batch, delay):
    """The table's ties go to the first arm, so its late LinUCB is met by a twin in test_linear."""
    table = pd.read_csv(folder / "reference" / "regret.csv").query("source == 'ours'")
    row = table.set_index(["policy", "batch", "delay"]).loc[name, batch, delay]
    problem = bandits.Delayed(bandits.LinearArms(5, 5), delay, batch)
    assert_agrees(sims.run(problem, policy, 1000, runs=3000), row, "regret")


@pytest.mark.parametrize("data", ["mushroom", "shuttle"])
def test_mistakes(folder, data):
    table = pd.read_csv(folder / "reference" / "classification.csv").query("source == 'ours'")
    file = folder / "data" / f"{data}.csv"
    problem = bandits.LabelledRows(file=file, column="class", intercept=data == "shuttle")
    policies = bandits.LinUCB(), bandits.LinUCB(0.25), bandits.LinearThompson(0.25)
    for policy, (_, row) in zip(policies, table[table["data"] == data].iterrows(), strict=True):
        assert_agrees(sims.run(problem, policy, runs=10), row, "mistakes")


@pytest.mark.parametrize(("data", "mistakes"), [("mushroom", 65), ("shuttle", 427)])
def test_mistakes_in_the_files_order(folder, data, mistakes):
    file = folder / "data" / f"{data}.csv"
    rows = bandits.LabelledRows(file=file, column="class", intercept=data == "shuttle")
    arms, features, _ = rows.measures()
    live, made = bandits.Live(bandits.LinUCB(), arms, features=features), 0
    for t, (x, answer) in enumerate(zip(rows.contexts[:5000], rows.answers, strict=False)):
        arm = t if t < arms else live.choose(x)
        live.update(arm, arm == answer, x)
        made += arm != answer
    assert made == mistakes
