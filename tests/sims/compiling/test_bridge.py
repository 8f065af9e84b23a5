import ctypes
import enum
import math
from dataclasses import dataclass
from typing import Literal

import numba
import numpy as np
import pytest

import sims
from sims.compiling.handles import held, hold


@dataclass
class Counter(sims.State):
    history: sims.Floats
    calls: int = 0
    total: float = 0
    is_used: bool = False

    def add(self, amount, times=1):
        self.history[self.calls] = amount
        self.calls, self.total, self.is_used = self.calls + 1, self.total + times * amount, True


@numba.njit
def already_jitted(x):
    return x + 1


class Colour(enum.IntEnum):
    RED = 3


@dataclass(frozen=True)
class Part(sims.Component):
    scale: sims.Positive = 2
    kind: Literal["plain", "log"] = "plain"
    offsets: sims.Vector | None = None
    is_broken: bool = False

    @property
    def doubled(self):
        return 2 * self.scale

    @staticmethod
    def halved(x):
        return x / 2

    def amount(self):
        if self.is_broken:
            return {"not": object()}
        value = math.log(self.doubled) if self.kind == "log" else self.halved(self.doubled)
        return value if self.offsets is None else value + self.offsets[1]


@dataclass(frozen=True)
class Child(Part):
    def amount(self):
        return already_jitted(Part.amount(self)) + Colour.RED.value


@dataclass(frozen=True)
class Whole(sims.Component):
    parts: tuple[Part, ...]


def total_of(whole, counter):
    for place in range(len(whole.parts)):
        sims.borrowed(counter).add(times=2, amount=whole.parts[place].amount())
    return counter


@pytest.mark.parametrize("compiled", [True, False])
def test_components_and_states_behave_as_in_python(compiled):
    whole = Whole((Child(4, "log", [0, 10]), Child(1, "plain", [0, 20])))
    counter = sims.Kernel(total_of, whole, compiled=compiled)(Counter(np.zeros(3), total=1))
    amounts = [math.log(8) + 14, 25]
    assert list(counter.history) == pytest.approx([*amounts, 0])
    assert (counter.calls, counter.is_used) == (2, True)
    assert counter.total == pytest.approx(1 + 2 * sum(amounts))


def amount_of(part):
    return part.amount()


def test_settings_share_code_but_not_digests():
    kernels = [
        sims.Kernel(amount_of, Part(scale, kind)) for scale, kind in ((1, "log"), (2.5, "plain"))
    ]
    assert [kernel() for kernel in kernels] == [math.log(2), 2.5]
    assert kernels[0].prepare().func is kernels[1].prepare().func
    assert kernels[0].digest != kernels[1].digest


def test_code_that_cannot_compile_names_its_line():
    with pytest.raises(sims.PluginError) as caught:
        sims.Kernel(amount_of, Part(is_broken=True))()
    message = str(caught.value)
    assert "test_bridge.py, line" in message
    assert 'return {"not": object()}' in message
    assert len(message) < 600


def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


def overwrite(part):
    part.offsets[0] = 1


def test_recursion_and_writing_to_a_parameter_are_refused():
    with pytest.raises(sims.PluginError, match="calls itself"):
        sims.Kernel(factorial)(3)
    with pytest.raises(sims.PluginError, match="cannot compile overwrite"):
        sims.Kernel(overwrite, Part(offsets=[1, 2]))()


def test_a_users_index_out_of_bounds_is_an_error_not_a_crash():
    with pytest.raises(IndexError):
        sims.Kernel(amount_of, Part(offsets=[1]))()


def begin():
    return hold(Counter(np.zeros(4)))


def step(handle, amount):
    held(handle).add(amount)
    return held(handle).total


def test_a_handle_keeps_its_state_between_calls():
    handle, add = sims.Kernel(begin)(), sims.Kernel(step)
    assert [add(handle, amount) for amount in (1.0, 2.0, 4.0)] == [1, 3, 7]


def test_an_unreadable_value_never_matches():
    @dataclass(frozen=True)
    class Holder(sims.Component):
        amount: object

    pointer = ctypes.pointer(ctypes.c_int())
    digests = {sims.Kernel(amount_of, Holder(pointer)).digest for _ in range(2)}
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scale": -1}, "Part: scale should be greater than 0, not -1"),
        ({"scale": True}, "scale should be a number"),
        ({"kind": "cubic"}, "should be 'plain' or 'log', not cubic"),
        ({"offsets": [1, math.inf]}, r"entry \[1\] is inf"),
    ],
)
def test_parameters_are_checked_when_built(arguments, message):
    with pytest.raises(sims.InputError, match=message):
        Part(**arguments)


@dataclass(frozen=True)
class Wrapper(sims.Component):
    inner: sims.Component

    def amount(self):
        return self.inner.amount() + 1


def test_a_wrapper_inside_itself_is_no_recursion():
    assert sims.Kernel(amount_of, Wrapper(Wrapper(Part())))() == 4


def noise():
    return np.random.rand()  # noqa: NPY002


def test_randomness_that_ignores_the_seed_is_refused():
    with pytest.raises(sims.PluginError, match="ignore the seed"):
        sims.Kernel(lambda: noise())()
