"""Bandit plug-ins written from textbook pseudocode, with no thought for numba. Leave them so."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from scipy import stats
from scipy.special import softmax

import bandits
import sims


class EpsilonGreedyLists(bandits.Policy):
    """White (2012), chapter 3."""

    def __init__(self, epsilon=0.1):
        self.epsilon = epsilon

    def start(self, arms):
        self.counts = [0] * arms
        self.values = [0] * arms

    def choose(self, state, t, rng):
        if rng.random() > self.epsilon:
            return self.values.index(max(self.values))
        return rng.integers(len(self.values))

    def update(self, state, arm, reward):
        self.counts[arm] += 1
        n = self.counts[arm]
        self.values[arm] = (n - 1) / n * self.values[arm] + reward / n


class GradientBandit(bandits.Policy):
    """Sutton and Barto (2018), section 2.8."""

    def __init__(self, step=0.1):
        super().__init__()
        self.step = step
        self.preferences = None
        self.baseline = 0
        self.n = 0

    def start(self, arms):
        self.preferences = np.zeros(arms)

    @property
    def probabilities(self):
        return softmax(self.preferences)

    def choose(self, state, t, rng):
        return rng.choice(len(self.preferences), p=self.probabilities)

    def update(self, state, arm, reward):
        self.n += 1
        self.baseline += (reward - self.baseline) / self.n
        one_hot = np.eye(len(self.preferences))[arm]
        self.preferences = self.preferences + self.step * (reward - self.baseline) * (
            one_hot - self.probabilities
        )


@dataclass(frozen=True)
class Exp3P(bandits.Policy):
    """Bubeck and Cesa-Bianchi (2012), figure 3.1."""

    eta: float = 0.02
    gamma: float = 0.05
    bias: float = 0.01

    def start(self, arms):
        return {"gains": np.zeros(arms), "p": np.full(arms, 1 / arms), "rounds": 0}

    def choose(self, state, t, rng):
        w = np.exp(self.eta * (state["gains"] - state["gains"].max()))
        state["p"] = (1 - self.gamma) * w / w.sum() + self.gamma / len(w)
        return rng.choice(np.arange(len(w)), p=state["p"])

    def update(self, state, arm, reward):
        state["rounds"] += 1
        state["gains"] += self.bias / state["p"]
        state["gains"][arm] += reward / state["p"][arm]


class WindowUCB(bandits.Policy):
    """Garivier and Moulines (2011)."""

    def __init__(self, window=50):
        self.window = window

    def start(self, arms):
        self.arms = arms
        self.history = deque(maxlen=self.window)

    def choose(self, state, t, rng):
        counts, sums = np.zeros(self.arms), np.zeros(self.arms)
        for arm, reward in self.history:
            counts[arm] += 1
            sums[arm] += reward
        with np.errstate(divide="ignore", invalid="ignore"):
            index = sums / counts + np.sqrt(2 * np.log(max(len(self.history), 1)) / counts)
        index[counts == 0] = np.inf
        return int(np.argmax(index))

    def update(self, state, arm, reward):
        self.history.append((arm, reward))


@dataclass
class ArmStats:
    n: int = 0
    total: float = 0.0
    rewards: list = field(default_factory=list)

    @property
    def mean(self):
        return self.total / self.n

    def add(self, reward):
        self.n += 1
        self.total += reward
        self.rewards.append(reward)


@dataclass(frozen=True)
class UCBTuned(bandits.Policy):
    """Auer, Cesa-Bianchi and Fischer (2002), section 4."""

    def start(self, arms):
        return [ArmStats() for _ in range(arms)]

    def index(self, arm, t):
        v = sum(x**2 for x in arm.rewards) / arm.n - arm.mean**2
        v += math.sqrt(2 * math.log(t) / arm.n)
        return arm.mean + math.sqrt(math.log(t) / arm.n * min(0.25, v))

    def choose(self, state, t, rng):
        for i, arm in enumerate(state):
            if arm.n == 0:
                return i
        return max(range(len(state)), key=lambda i: self.index(state[i], t))

    def update(self, state, arm, reward):
        state[arm].add(reward)


@dataclass(frozen=True)
class QuantileUCB(bandits.Policy):
    """Kaufmann, Cappé and Garivier (2012)."""

    def start(self, arms):
        return np.ones((arms, 2))

    def choose(self, state, t, rng):
        q = stats.beta.ppf(1 - 1 / (t + 2), state[:, 0], state[:, 1])
        return rng.choice(np.where(q == q.max())[0])

    def update(self, state, arm, reward):
        state[arm] += [reward, 1 - reward]


@dataclass(frozen=True)
class KnowledgeGradient(bandits.Policy):
    """Ryzhov, Powell and Frazier (2012)."""

    horizon: int | None = None

    def start(self, arms):
        return np.full(arms, 0.5), np.ones(arms)

    def choose(self, state, t, rng):
        mu, precision = state
        sigma = np.sqrt(1 / precision - 1 / (precision + 4))
        others = np.array([np.delete(mu, i).max() for i in range(len(mu))])
        z = -np.abs(mu - others) / sigma
        gain = sigma * (z * stats.norm.cdf(z) + stats.norm.pdf(z))
        return np.argmax(mu + (self.horizon - t) * gain)

    def update(self, state, arm, reward):
        mu, precision = state
        mu[arm] = (precision[arm] * mu[arm] + 4 * reward) / (precision[arm] + 4)
        precision[arm] += 4


class Elimination(bandits.Policy):
    """Even-Dar, Mannor and Mansour (2006)."""

    delta = 0.3

    def start(self, arms):
        self.active = list(range(arms))
        self.queue = []
        self.sums = np.zeros(arms)
        self.round = 0

    def choose(self, state, t, rng):
        if not self.queue:
            if self.round > 0:
                radius = np.sqrt(np.log(self.round / self.delta) / (8 * self.round))
                means = self.sums / self.round
                best = max(means[a] for a in self.active)
                self.active = [a for a in self.active if means[a] + 2 * radius >= best]
            self.queue = self.active.copy()
            self.round += 1
        return self.queue.pop(0)

    def update(self, state, arm, reward):
        self.sums[arm] += reward


@dataclass(frozen=True)
class Giro(bandits.Policy):
    """Kveton and others (2019)."""

    def start(self, arms):
        return {arm: [] for arm in range(arms)}

    def choose(self, state, t, rng):
        if any(len(h) == 0 for h in state.values()):
            return t
        scores = [rng.choice(h, size=len(h)).mean() for h in state.values()]
        return np.argmax(scores)

    def update(self, state, arm, reward):
        state[arm].extend([reward, 0.0, 1.0])


def bernoulli_kl(p, q, eps=1e-12):
    p, q = min(max(p, eps), 1 - eps), min(max(q, eps), 1 - eps)
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


@dataclass(frozen=True)
class BisectedKLUCB(bandits.IndexPolicy):
    """Garivier and Cappé (2011)."""

    def index(self, pulls, mean, variance, t):
        assert pulls > 0, f"pulls is {pulls}"
        low, high = mean, 1
        while high - low > 1e-6:
            middle = (low + high) / 2
            if pulls * bernoulli_kl(mean, middle) > math.log(t):
                high = middle
            else:
                low = middle
        return low


@dataclass(frozen=True)
class OptimisticUCB(bandits.UCB1):
    extra: float = 0.5

    def index(self, pulls, mean, variance, t):
        return super().index(pulls, mean, variance, t) + self.extra / pulls


@dataclass
class Streaks(sims.State):
    arms: int
    last: int | None = None
    losses: np.ndarray = field(init=False)

    def __post_init__(self):
        self.losses = np.zeros(self.arms, dtype=int)


@dataclass(frozen=True)
class WinStayLoseShift(bandits.Policy):
    """Robbins (1952)."""

    def start(self, arms):
        return Streaks(arms)

    def choose(self, state, t, rng):
        if state.last is None:
            state.last = rng.choice(np.flatnonzero(state.losses == state.losses.min()))
        return state.last

    def update(self, state, arm, reward):
        if not reward:
            state.losses[arm] += 1
            state.last = None


POLICIES = [
    EpsilonGreedyLists(),
    GradientBandit(),
    Exp3P(),
    WindowUCB(),
    UCBTuned(),
    QuantileUCB(),
    KnowledgeGradient(),
    Elimination(),
    Giro(),
    BisectedKLUCB(),
    OptimisticUCB(),
    WinStayLoseShift(),
]
CASES = [(bandits.BernoulliArms([0.3, 0.5, 0.7]), policy, 200) for policy in POLICIES]
