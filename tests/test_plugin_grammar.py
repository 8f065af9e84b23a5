"""Plug-ins drawn from a small grammar give one result: plain, compiled, stored and resumed.

Each is a variation on one rule, so a loop that shares no code with the package knows the answer.
"""

import math
import os
import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import bandits
import sims
from sims.engine import store
from tests.sims.plugins.test_independence import plugin

TABLE = np.random.default_rng(0).random((60, 4)) * [0.6, 0.9, 1.0, 0.7]
SEEDS = range(int(os.environ.get("REGRETLAB_GRAMMAR_SEEDS", 24)))

# Code that goes before the class and inside it, and how it then spells the bonus's scale, SCALE.
HELPERS = [
    ("", "", "SCALE"),
    ("scale = SCALE", "", "scale"),
    ("scales = np.array([0, SCALE])", "", "scales[1]"),
    ("scales = {'now': SCALE}", "", "scales['now']"),
    ("def get(x=SCALE): return x", "", "get()"),
    ("get = (lambda x: lambda: x)(SCALE)", "", "get()"),
    ("@numba.njit\ndef get(): return SCALE", "", "get()"),
    ("@functools.cache\ndef get(): return SCALE", "", "get()"),
    ("get = functools.partial(max, SCALE)", "", "get(0.0)"),
    ("class Config: scale = SCALE", "", "Config.scale"),
    ("class H:\n def get(self): return SCALE", "", "H().get()"),
    ("class E(enum.Enum): A = SCALE", "", "E.A.value"),
    ("pair = collections.namedtuple('Pair', 'a b')(0.0, SCALE)", "", "pair.b"),
    ("", "c: float = SCALE", "self.c"),
    ("", "c: float = SCALE", "getattr(self, 'c')"),
    ("", "c = SCALE", "self.c"),
    ("", "c = property(lambda self: SCALE)", "self.c"),
    ("", "c = staticmethod(lambda: SCALE)", "self.c()"),
    ("", "c = classmethod(lambda cls: SCALE)", "self.c()"),
    ("", "c = functools.cached_property(lambda self: SCALE)", "self.c"),
    ("", "c: tuple = (1, SCALE)", "self.c[1]"),
    ("", "two: int = 2", "SCALE * self.two ** -1 * 2"),
    ("", "two: int = 2", "SCALE * self.two ** 64 / 2.0 ** 64"),
]

# Code before the class, the body of start, and the names of the pulls and the totals.
STATES = [
    ("", "return np.zeros((2, arms))", "state[0]", "state[1]"),
    ("", "return np.zeros(arms, np.int64), np.zeros(arms)", "state[0]", "state[1]"),
    ("", "return [0] * arms, [0] * arms", "state[0]", "state[1]"),
    ("", "return [[0.0] * arms for _ in range(2)]", "state[0]", "state[1]"),
    ("", "return {'n': np.zeros(arms), 's': np.zeros(arms)}", "state['n']", "state['s']"),
    ("blank = np.zeros((2, 4))", "return blank", "state[0]", "state[1]"),
    ("kept = np.zeros((2, 4))", "pass", "kept[0]", "kept[1]"),
    ("", "vars(self).update(n=np.zeros(arms), s=np.zeros(arms))", "self.n", "self.s"),
    (
        "@dataclass\nclass S(sims.State):\n n: np.ndarray\n s: np.ndarray",
        "return S(s=np.zeros(arms), n=np.zeros(arms))",
        "state.n",
        "state.s",
    ),
    (
        "@dataclass\nclass S(sims.State):\n n: np.ndarray\n s: np.ndarray\n"
        " def __post_init__(self): self.n[:] = 0",
        "return S(np.ones(arms), np.zeros(arms))",
        "state.n",
        "state.s",
    ),
    (
        "class S:\n def __init__(self, arms): self.n, self.s = np.zeros(arms), np.zeros(arms)",
        "return S(arms)",
        "state.n",
        "state.s",
    ),
]

GENERAL = """
 def start(self, arms):
  {start}
 def choose(self, state, t, rng):
  for arm in range(4):
   value = self.index({n}[arm], {s}[arm] / {n}[arm], 0.0, t) if t >= 4 else -abs(arm - t)
   if arm == 0 or value > best:
    best, chosen = value, arm
  return chosen
 def update(self, state, arm, reward):
  {n}[arm] += 1
  {s}[arm] += reward
"""
DECLARATIONS = [
    "",
    "rises_with_t = True",
    "rises_with_t = is_monotone = True",
    "is_monotone = True",
]
LINEAGES = [
    "P = Base",
    "class P(Base): pass",
    "class P(Base):\n def index(self, *given): return super().index(*given)",
    "class P(Base):\n def index(self, n, m, v, t): return Base.index(self, n, m, v, t) + 1",
    "class Mixin: index = Base.index\nclass P(Mixin, Base): pass",
]
WRAPPER = """
@dataclass(frozen=True)
class W(bandits.Policy):
 inner: bandits.Policy
 def start(self, arms): return self.inner.start(arms)
 def choose(self, state, t, rng): return self.inner.choose(state, t, rng)
 def update(self, state, arm, reward): self.inner.update(state, arm, reward)
"""
BUILDS = ["P()", "P()", "W(P())", "W(W(P()))", "bandits.Doubling(P(), 1000)"]


def drawn(seed):
    """The source of a plug-in, and whether it tries the arms in order."""
    rng = random.Random(seed)
    before, member, scale = HELPERS[seed % len(HELPERS)]
    is_general = rng.random() < 0.6
    state_before, start, n, s = rng.choice(STATES)
    body = GENERAL.format(start=start, n=n, s=s) if is_general else f" {rng.choice(DECLARATIONS)}"
    source = f"""
import bandits, collections, enum, functools, math
{before}
{state_before}
@dataclass(frozen=True)
class Base(bandits.{"Policy" if is_general else "IndexPolicy"}):
 {member}
 def index(self, pulls, mean, variance, t):
  return mean + {scale} * math.sqrt(math.log(t) / pulls)
{body}
{rng.choice(LINEAGES)}
{WRAPPER}
policy = {rng.choice(BUILDS)}
"""
    return source, is_general


def by_hand(scale, run, is_in_order):
    order = [0, 1, 2, 3]
    if not is_in_order:  # the policy's own stream shuffles them
        rng = sims.run_streams(0, run)[2]
        for last in 3, 2, 1:
            place = int(rng.random() * (last + 1))
            order[place], order[last] = order[last], order[place]
        order.reverse()
    rewards = [[] for _ in order]
    for t, row in enumerate(TABLE):
        if t < 4:
            arm = order[t]
        else:
            arm = np.argmax([np.mean(r) + scale * math.sqrt(math.log(t) / len(r)) for r in rewards])
        rewards[arm].append(row[arm])
    return TABLE.sum(axis=0).max() - sum(map(sum, rewards))


@pytest.mark.parametrize("seed", SEEDS)
def test_plain_compiled_stored_and_resumed_runs_agree(seed, tmp_path):
    source, is_in_order = drawn(seed)
    for scale in 0.1, 1.5:  # the second is an edit, which meets the first's cache and store
        expected = [by_hand(scale, run, is_in_order) for run in range(4)]
        policy = plugin(source.replace("SCALE", repr(scale))).policy
        for compiled in None, False:
            for runs in 2, 4, 4:
                result = sims.run(
                    bandits.RewardTable(TABLE), policy, runs=runs, compiled=compiled, store=tmp_path
                )
                np.testing.assert_allclose(result.finals["value"], expected[:runs], err_msg=source)
                with closing(sqlite3.connect(tmp_path / store.FILE)) as rows, rows:
                    rows.execute("DELETE FROM blocks WHERE first = 1")  # as after a kill
