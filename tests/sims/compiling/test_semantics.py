"""A plug-in's compiled code gives what Python gives, or raises where Python does, or is refused."""

import math
import random
import threading
from dataclasses import InitVar, dataclass, field

import numba
import numpy as np
import pytest

import sims
from sims.compiling.primitives import this_thread
from sims.errors import CannotCompile, Stopped
from tests.sims.toys import Coin, Guesser


def function(body):
    scope = {"np": np, "math": math, "draw": random.random, "__name__": "plugin"}
    exec("def f(a, rng, k):\n" + "".join(f" {line}\n" for line in body.split("|")), scope)
    return scope["f"]


def outcome(call):
    array = np.array([3.0, 1.0, 2.0])
    array.flags.writeable = False
    try:
        with np.errstate(all="ignore"):
            return call(array, np.random.default_rng(0), 2)
    finally:
        assert array.tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    "body",
    [
        "return k**-1",
        "return pow(2, -k)",
        "return k**70",
        "return k << 70",
        "return (k + 2**62) * 4",
        "return int(1e30 * k)",
        "l = [0] * 3|l[0] += 0.5|return l[0]",
        "l = [0]|l += [0.5]|return l[1]",
        "l = [False]|l[0] += k|return l[0]",
        "return ~(k > 1)",
        "return (a[0] > 1) + (a[2] > 1)",
        "b = a.copy()|b[1:] += b[:-1]|return b[2]",
        "try:| return 1 / (k - 2)|except Exception:| return 7.0",
        "return a.flat[k]",
        "return draw()",
        "source = np.random|return source.rand()",
    ],
)
def test_what_numba_would_get_wrong_is_refused(body):
    outcome(function(body))
    with pytest.raises(CannotCompile):
        outcome(sims.Kernel(function(body)))


@pytest.mark.parametrize(
    "body",
    [
        "return 1 / (k - 2)",
        "return 1 // (k - 2)",
        "return 1 % (k - 2)",
        "return divmod(1, k - 2)[0]",
        "return 0.0 / len(a[:0])",
        "return math.log(k - 2)",
        "return math.sqrt(1 - a[0])",
        "return math.exp(1000 * k)",
        "return 0.0 ** -k",
        "return math.floor(math.nan * k)",
        "if k > 5:| x = 1|return x",
        "for i in range(k - 2):| best = a|return best[0]",
        "return len(range(k + 0.5))",
        "return rng.beta(k - 2.0, 1.0)",
        "return rng.normal(0.0, scale=-a[0])",
        "return rng.binomial(3, 1.5)",
        "return rng.integers(0, k - 2)",
        "np.fill_diagonal(a.reshape(3, 1), 0)",
        "np.ascontiguousarray(a)[0] = 9",
        "np.dot(np.eye(3), np.ones(3), a)",
    ],
)
def test_what_python_refuses_gives_no_number(body):
    errors = ArithmeticError, ValueError, TypeError, UnboundLocalError
    for call in function(body), sims.Kernel(function(body)):
        with pytest.raises(errors):
            outcome(call)


@pytest.mark.parametrize(
    "body",
    [
        "return a[0] / (a[1] - 1)",
        "counts = np.zeros(2, np.int64)|return counts[0] / counts[1]",
        "return a.sum() / (k - 2)",
        "return np.log(k - 2)",
        "return math.log(math.inf) + 2.0**-k + k**62",
        "l = [0] * 3|l[0] += 1.0|return l[0]",
        "for i in range(k):| last = a[i]|return last",
        "b = a.copy()|b += a|return b[0]",
        "return rng.beta(1.0, k) + rng.integers(0, k) + rng.uniform(1, 1)",
        "n = 0|while n < 100_000:| n += k|return n",
    ],
)
def test_the_rest_compiles_and_agrees(body):
    np.testing.assert_equal(outcome(sims.Kernel(function(body))), outcome(function(body)))


@numba.njit
def wrapping(x):
    return x * 6364136223846793005


def test_a_function_under_njit_keeps_numbas_meaning():
    assert sims.Kernel(lambda k: wrapping(k))(12345) == wrapping(12345)


@dataclass
class Plain(sims.State):
    size: int
    total: int = 0


@dataclass
class Late(Plain):
    def __post_init__(self):
        self.total = 2 * self.size


@dataclass
class Own(Plain):
    def __init__(self, size):
        self.size, self.total = size + 1, 5


@dataclass
class Unset(sims.State):
    total: int = field(default=3, init=False)
    size: int = 0


@dataclass
class Named(sims.State):
    total: int = field(default=3, kw_only=True)
    size: int = 0


@dataclass
class Passing(sims.State):
    size: InitVar[int]
    total: int = 4


@dataclass
class Guarded(Plain):
    def __setattr__(self, name, value):
        object.__setattr__(self, name, min(value, 1))


def totalling(kind, step):
    @dataclass(frozen=True)
    class Totalling(Coin):
        def simulate(self, policy, run):
            state = kind(7)
            state.total += step
            run.scores[0, -1] = state.total

    return Totalling()


@pytest.mark.parametrize(
    ("kind", "step", "total"),
    [
        (Plain, 1, 1),
        (Plain, 0.5, 0.5),
        (Late, 1, 15),
        (Own, 1, 6),
        (Unset, 1, 4),
        (Named, 1, 4),
        (Passing, 1, 5),
        (Guarded, 3, 1),
    ],
)
def test_a_state_is_what_python_makes_it(kind, step, total):
    assert sims.run(totalling(kind, step), Guesser(), 1, 1).scores["mean"][0] == total


@dataclass(frozen=True)
class Outgrowing(Guesser):
    def guess(self, rng):
        return 2 ** int(65 * rng.random()) > 2**32


def test_a_cell_that_would_differ_runs_plainly_while_the_others_stay_compiled():
    policies = [Outgrowing(), Guesser()]
    result = sims.run(Coin(), policies, 10, 30)
    assert result.summary()["compiled"].tolist() == [False, True]
    assert "in Outgrowing.guess, a whole number passes 2**63" in result.notes["note"].item()
    assert result.finals.equals(sims.run(Coin(), policies, 10, 30, compiled=False).finals)
    with pytest.raises(sims.PluginError, match=r"(?s)passes 2\*\*63.*compiled=False"):
        sims.run(Coin(), policies, 10, 30, compiled=True)


@dataclass(frozen=True)
class Dividing(Guesser):
    def guess(self, rng):
        return 1 / int(20 * rng.random()) > 0.1


def test_a_compiled_error_is_pythons_own_with_its_line():
    with pytest.raises(sims.PluginError, match=r"test_semantics.py, line \d+: ZeroDivisionError"):
        sims.run(Coin(), Dividing(), 10, 30, compiled=True)


@dataclass(frozen=True)
class Moody(Guesser):
    @property
    def side(self):
        return random.random() < 0.5

    def guess(self, rng):
        return self.side


def test_a_property_that_draws_is_not_frozen():
    result = sims.run(Coin(1.0), Moody(), 1000, 1)
    assert 400 < result.scores["mean"][0] < 600


def test_an_endless_while_loop_can_be_stopped():
    def spin(k):
        while k > 0:
            k += 0

    signals, kernel = np.zeros(1), sims.Kernel(spin).prepare(1)
    threading.Timer(0.05, signals.fill, [1]).start()
    this_thread.signals = signals
    try:
        with pytest.raises(Stopped):
            kernel(1)
    finally:
        del this_thread.signals
