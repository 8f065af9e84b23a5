"""The scaled complementary error function, as a formula that can be `fused`."""

from typing import Any

from sims.numerics.traced import polynomial

_MIDDLE = 4.0
# (x + 4) erfcx(x) as a polynomial in (x - 4) / (x + 4), interpolated at 22 Chebyshev nodes
_SERIES = (
    1.0959956610004917,
    -0.9765487290808821,
    0.773208702265087,
    -0.5408538313132265,
    0.33085158788403357,
    -0.17401093724027128,
    0.07638151481492944,
    -0.02637005333530504,
    0.00611205641582098,
    -0.0002809589027232773,
    -0.00045505626172326444,
    0.0001768129723057041,
    -3.624661258673423e-06,
    -1.886125175868638e-05,
    4.674603923675233e-06,
    1.4246600917926605e-06,
    -8.223652366675742e-07,
    -7.574212784148622e-08,
    1.0670130275362857e-07,
    7.231975946692043e-10,
    -8.623492880969132e-09,
    2.84577746713224e-10,
)


def erfcx(x: Any) -> Any:
    """``exp(x²) erfc(x)`` for x ≥ 0, to about 15 digits.

    The change of variable is from Shepherd and Laframboise (1981), Mathematics of Computation 36.
    """
    inverse = 1 / (x + _MIDDLE)
    return polynomial((x - _MIDDLE) * inverse, _SERIES) * inverse
