"""``regretlab evaluate``, and ``bandits.evaluate`` on files."""

import numpy as np
import pandas as pd
import pytest

import bandits
import sims
from sims.command import main

ARMS = bandits.BernoulliArms([0.3, 0.5, 0.6])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    def run(line, status=0):
        with pytest.raises(SystemExit) as leaving:
            main(["evaluate", *line.split()])
        printed = capsys.readouterr()
        assert leaving.value.code == status, printed.err
        return " ".join((printed.out + printed.err).split())

    return run


def uniform_log(rows=3000):
    rng = np.random.default_rng(0)
    age, plan = rng.integers(18, 70, rows), rng.choice(["free", "paid"], rows)
    offer = rng.choice(["red", "green", "blue"], rows)
    rate = np.where(offer == np.where(plan == "free", "red", "blue"), 0.8, 0.2)
    click = (rng.random(rows) < rate).astype(int)
    return pd.DataFrame(
        {"age": age, "plan": plan, "action": offer, "click": click, "propensity": 1 / 3}
    )


def lead(table):
    return table[table["recommended"]].iloc[0]


def assert_covers(table, value, most_width):
    ranged = table.dropna(subset="low")
    assert ((ranged["low"] - 0.01 < value) & (value < ranged["high"] + 0.01)).all()
    assert lead(table)["high"] - lead(table)["low"] < most_width


@pytest.mark.parametrize(
    ("problem", "policy"),
    [(ARMS, bandits.EpsilonGreedy(0.3)), (bandits.Delayed(ARMS, 5, 200), bandits.Exp3(0.2))],
)
def test_a_simulated_log_gives_back_the_known_values(problem, policy):
    log = bandits.simulate_log(problem, policy, 30_000, seed=1)
    assert log.attrs["regret"] == pytest.approx((0.6 - ARMS.means[log["arm"]]).sum())
    assert_covers(bandits.evaluate(log, always=0), 0.3, 0.06)
    assert_covers(bandits.evaluate(log, policy="uniform"), 1.4 / 3, 0.04)


def test_a_contextual_log_gives_back_the_value_of_the_best_rule():
    problem = bandits.LinearArms(3, 2, noise=0.5, arm_features=1, offered=2)
    log = bandits.simulate_log(problem, bandits.SquareCB(0.02), 20_000, seed=3, run=2)
    finals = sims.run(problem, bandits.SquareCB(0.02), 20_000, runs=3, seed=3).finals
    assert log.attrs["regret"] == pytest.approx(finals["value"][2])
    truth = sims.run_streams(3, 2)[0].standard_normal(7) / np.sqrt(3)
    means = log[["x0", "x1"]].to_numpy() @ truth[:6].reshape(3, 2).T
    means += truth[6] * log.filter(like="arm_feature").to_numpy()
    means[log.filter(like="offered").to_numpy() == 0] = -np.inf
    table = bandits.evaluate(log.assign(best=means.argmax(axis=1)), choice="best", features="x0,x1")
    assert_covers(table, means.max(axis=1).mean(), 0.06)
    assert lead(table)["estimator"] == "SNDR"


@pytest.mark.parametrize("policy", [bandits.LinUCB(), bandits.Exp3(), bandits.SuccessiveHalving()])
def test_replay_gives_the_mean_of_a_real_run(policy):
    problem = bandits.LabelledRows(
        np.eye(2)[np.arange(3000) % 2 * (np.arange(3000) % 5 > 0)], np.arange(3000) % 2
    )
    real = 1 - sims.run(problem, policy, 1500, 50).summary()["mean"][0] / 1500
    log = bandits.simulate_log(problem, bandits.ABTest(3000)).drop(columns="x2")
    table = bandits.evaluate(log, policy=policy)
    assert "replay" in set(table["estimator"])
    assert_covers(table, real, 0.08)


def test_the_command_leads_with_one_estimate_and_writes_a_report(command, tmp_path):
    uniform_log().rename(columns={"age": "<b>age"}).to_csv("log.csv", index=False)
    said = command("log.csv --policy LinUCB(0.5) --out report")
    assert said.startswith("LinUCB(alpha=0.5, penalty=1) would earn about 0.7")
    assert "effective rows of 3,000" in said
    assert "action (the arm); click (the reward); propensity (the probability)" in said
    assert pd.read_csv("report/estimates.csv")["recommended"].sum() == 1
    assert "<b>age" not in (tmp_path / "report" / "report.html").read_text("utf-8")
    (tmp_path / "report" / "estimates.csv").write_text("mine")
    assert "would be lost" in command("log.csv --policy uniform --out report", 2)


def test_a_column_that_came_after_the_choice_cannot_mislead():
    log, rng = uniform_log(), np.random.default_rng(1)
    clean = bandits.evaluate(log, policy=bandits.LinUCB())
    spent = bandits.evaluate(log.assign(spent=log["click"] * log["age"]), policy=bandits.LinUCB())
    pd.testing.assert_frame_equal(clean, spent)
    seconds = log["click"] + rng.random(len(log)) / 9
    leaky = bandits.evaluate(log.assign(seconds=seconds), always="red")
    assert lead(leaky)["low"] < 0.5 < lead(leaky)["high"]
    assert leaky.set_index("estimator")["high"]["SNDR"] < 0.47


def test_every_way_to_name_one_policy_gives_one_answer():
    log = uniform_log()
    always = bandits.evaluate(log, always="RED")
    pd.testing.assert_frame_equal(always, bandits.evaluate(log.assign(c="red"), choice="c"))
    column = bandits.evaluate(log.assign(t=log["action"] == "red"), target="t")
    pd.testing.assert_frame_equal(always.iloc[:3, :5], column.iloc[:, :5])


def test_a_log_saved_newest_first_with_decimal_commas_gives_the_same():
    log = bandits.simulate_log(bandits.LogisticArms(3, 2), bandits.SquareCB(1), 2000)
    log.insert(0, "Timestamp", pd.date_range("2026-03-01", periods=2000, freq="h"))
    log[::-1].to_csv("log.csv", sep=";", decimal=",", index=False)
    pd.testing.assert_frame_equal(*(bandits.evaluate(each, always=1) for each in (log, "log.csv")))


def test_a_log_with_no_probabilities_is_asked_about_and_the_answer_is_checked(command):
    log = uniform_log()
    log.drop(columns="propensity").to_csv("even.csv", index=False)
    assert "how were the arms chosen?" in command("even.csv --policy uniform", 2)
    assert "would earn about 0.4" in command("even.csv --policy uniform --probability uniform")
    is_kept = (log["action"] != np.where(log["plan"] == "free", "red", "blue")) | (
        log.index % 4 == 0
    )
    log[is_kept].drop(columns="propensity").to_csv("uneven.csv", index=False)
    assert "cannot have been uniform" in command("uneven.csv --always red --probability uniform", 2)
    assert_covers(bandits.evaluate("uneven.csv", always="red", probability="estimate"), 0.5, 0.12)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda log: log.assign(propensity=log.index % 2 / 2 + 0.25), "run from 0.25 to 0.75"),
        (lambda log: log[(log["action"] != "red") | (log.index < 1500)], "chosen more than others"),
        (lambda log: log.sort_values("action"), "change over time"),
        (lambda log: log.assign(age=log["age"] + 30 * (log["action"] == "red")), "depends on the"),
    ],
)
def test_there_is_no_replay_of_a_log_that_was_not_uniform(change, why):
    table = bandits.evaluate(change(uniform_log()), policy=bandits.UCB1())
    assert "replay" not in set(table["estimator"])
    assert any("not uniform" in note and why in note for note in table.attrs["notes"])


def test_vowpal_wabbits_text_is_the_same_log_as_a_table(tmp_path):
    log = uniform_log(600).assign(action=lambda t: pd.factorize(t["action"])[0] + 1)
    lines, rounds = [], []
    for row in log.itertuples():
        label, features = f"{-row.click}:{1 / 3}", f"user:2 age:{row.age / 2} |plan {row.plan}"
        lines.append(f"{row.action}:{label} tag{row.Index}|{features}")
        arms = [f"0:{label} |" if arm == row.action else "|" for arm in (1, 2, 3)]
        rounds.append("\n".join([f"shared |{features}", *arms, ""]))
    (tmp_path / "cb.txt").write_text("\r\n".join([*lines, "|user age:3"]), newline="")
    (tmp_path / "adf.dat").write_text("\n".join(rounds))
    expected = bandits.evaluate(log, always=2, features="age,plan")
    for name in "cb.txt", "adf.dat":
        pd.testing.assert_frame_equal(expected, bandits.evaluate(name, always=2))


def test_rounds_may_offer_different_arms_with_their_own_features(tmp_path):
    rng, rounds, best = np.random.default_rng(0), [], []
    for count in rng.integers(2, 5, 3000):
        prices, arm = rng.random(count), rng.integers(count)
        heads = [f"0:{-prices[arm]}:{1 / count} " * int(k == arm) for k in range(count)]
        rounds.append(
            "".join(f"{head}|item price:{p}\n" for head, p in zip(heads, prices, strict=True))
        )
        best.append(prices.max())
    (tmp_path / "log.vw").write_text("\n".join(rounds))
    assert_covers(bandits.evaluate("log.vw", policy=bandits.LinUCB(0.1)), np.mean(best), 0.03)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (
            "arm,reward,probability\na,1,0.5\nb,0,0\n",
            "",
            "line 3, column 'probability': '0' is not a",
        ),
        ("arm,reward,probability\na,1,0.5\nb,0,50\n", "", "'50' is not a probability in (0, 1]"),
        ("arm,reward,probability\na,1,0.5\nb,,0.5\n", "", "line 3: reward has no value"),
        ("arm,click,purchase,probability\na,1,0,1\n", "", "which column holds the reward"),
        ("arm,reward,probability\n", "", "no rows"),
        ("arm,reward,probability\na,1,0.5\n", "--always b", "in one way"),
        ("1:0:0.5 | a\n2:1:1.5 | b\n", "", "line 2: 1.5 is not a probability"),
        ("1:0:0.5 | a:x\n", "", "line 1: 'x' is not a number"),
        ("shared | a\n0:1:0.5 | b\n0:1:0.5 | c\n", "", "line 3: a round should have one label"),
    ],
)
def test_a_bad_log_gets_one_error(command, tmp_path, text, line, message):
    (tmp_path / "log.csv").write_text(text)
    assert message in command(f"log.csv --policy uniform {line}", 2)


def test_open_bandits_logs_are_read_unaided(command, shared):
    data = shared / "contextual" / "data"
    said = command(f"{data}/obd_women_bts.csv.gz --policy uniform")
    assert said.startswith("This log cannot tell")
    assert "only 2 effective rows" in said
    assert "Replay kept" in command(f"{data}/obd_men_random.csv.gz --policy Greedy")
    said = command(f"{data}/obd_men_random.csv.gz --policy uniform")
    assert "would earn about 0.004" in said
    assert "position, user_feature_0, user_feature_1, user_feature_2, user_feature_3 (categ" in said
