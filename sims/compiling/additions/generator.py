"""The methods of ``np.random.Generator``, making the very draws that NumPy makes."""

import inspect
from typing import Any

import numpy as np
from numba.core import types
from numpy.random import Generator

from sims.compiling.additions.broadcasts import dimensions_of, elementwise, has_array
from sims.compiling.generated import generated
from sims.components import Floats, Ints

_TOLERANCE = float(np.sqrt(np.finfo(float).eps))  # of a sum of probabilities
_WHOLE_LAWS = {
    "binomial": "n, p",
    "geometric": "p",
    "negative_binomial": "n, p",
    "poisson": "lam=1.0",
    "zipf": "a",
}
_LAWS = _WHOLE_LAWS | {
    "beta": "a, b",
    "exponential": "scale=1.0",
    "f": "dfnum, dfden",
    "gamma": "shape, scale=1.0",
    "lognormal": "mean=0.0, sigma=1.0",
    "rayleigh": "scale=1.0",
    "standard_gamma": "shape",
    "triangular": "left, mode, right",
    "uniform": "low=0.0, high=1.0",
    "wald": "mean, scale",
    **dict.fromkeys(("chisquare", "standard_t"), "df"),
    **dict.fromkeys(("laplace", "logistic", "normal"), "loc=0.0, scale=1.0"),
    **dict.fromkeys(("pareto", "power", "weibull"), "a"),
}


def _law(name: str) -> Any:
    """With arrays for parameters, a draw for each element."""
    signature = inspect.signature(generated(["rng", _LAWS[name], "size=None"], ["pass"]))
    names = list(signature.parameters)[1:-1]

    def picker(*args: Any, **kws: Any) -> str | None:
        given = signature.bind(*args, **kws).arguments
        kinds = {each: given.get(each) for each in names}
        if not has_array(*kinds.values()):
            return None
        draw = f"rng.{name}({', '.join(f'{{{each}}}' for each in names)})"
        return elementwise(
            draw, kinds, given.get("size"), "int64" if name in _WHOLE_LAWS else "float64"
        )

    vars(picker)["__signature__"] = signature
    return picker


def _integers(rng: Any, low: Any, high: Any = None, size: Any = None, endpoint: Any = False) -> Any:
    if high is None:
        return "return rng.integers(0, low, size=size, endpoint=endpoint)"
    if has_array(low, high):
        draw = "rng.integers({low}, {high} + int(endpoint))"
        return elementwise(draw, {"low": low, "high": high}, size, "int64")
    return None


def _gumbel(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> str | None:
    if size is None and not has_array(loc, scale):
        return "return gumbel(rng, loc, scale)"
    return elementwise("gumbel(rng, {loc}, {scale})", {"loc": loc, "scale": scale}, size, "float64")


def gumbel(rng: Generator, loc: float, scale: float) -> float:
    if scale < 0:
        raise ValueError("scale < 0")
    uniform = 1.0
    while uniform == 1:
        uniform = 1 - rng.random()
    return float(loc - scale * np.log(-np.log(uniform)))


def _choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> str | None:
    sizes, is_array = dimensions_of(size), has_array(a)
    if is_array and a.ndim > 1 and len(sizes) > 1:
        return None
    items, count = "len(a)" if is_array else "a", " * ".join(sizes) or "1"
    if p is not None:
        places = f"weighted_places(rng, {items}, {count}, replace, p)" + "[0]" * (not sizes)
    elif sizes:
        places = f"even_places(rng, {items}, {count}, replace)"
    else:
        places = f"rng.integers(0, {items})"
    return f"return {f'a[{places}]' if is_array else places}" + ".reshape(size)" * (len(sizes) > 1)


def even_places(rng: Generator, items: int, count: int, replace: bool) -> Ints:
    if not replace and count > items:
        raise ValueError("the sample is larger than the population")
    if not replace and items > 10_000 and count > items // 50:
        places = np.arange(items)
        _shuffle_tail(rng, places, max(items - count, 1))
        return places[items - count :].copy()
    places, is_taken = np.empty(count, np.int64), np.zeros(0 if replace else items, np.bool_)
    for k in range(count):
        last = items - 1 if replace else items - count + k
        places[k] = rng.integers(0, last + 1)
        if not replace:  # Floyd's algorithm
            places[k] = last if is_taken[places[k]] else places[k]
            is_taken[places[k]] = True
    if not replace:
        _shuffle_tail(rng, places, 1)
    return places


def _shuffle_tail(rng: Generator, places: Ints, first: int) -> None:
    for k in range(len(places) - 1, first - 1, -1):
        other = rng.integers(0, k + 1)
        places[k], places[other] = places[other], places[k]


def weighted_places(rng: Generator, items: int, count: int, replace: bool, p: Floats) -> Ints:
    """Without replacement, each round draws for every missing place, and keeps the new ones."""
    total, possible, left = 0.0, 0, np.empty(len(p))
    for k in range(len(p)):
        left[k] = p[k]
        total, possible = total + (p[k] if p[k] >= 0 else np.nan), possible + int(p[k] > 0)
    if len(p) != items or not abs(total - 1) <= _TOLERANCE or (not replace and possible < count):
        raise ValueError("the probabilities do not fit")
    places, edges, found = np.empty(count, np.int64), np.empty(items), 0
    while found < count:
        total = 0.0
        for k in range(items):
            edges[k] = total = total + left[k]
        for _ in range(count - found):
            uniform, low, high = rng.random(), 0, items - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (
                    (middle + 1, high) if edges[middle] / total <= uniform else (low, middle)
                )
            if left[low] > 0:
                places[found], found = low, found + 1
                left[low] = left[low] if replace else 0.0
    return places


def _rows(draw: str, length: str, size: Any, dtype: str = "float64") -> str:
    """The body that gives a vector, or ``size`` of them."""
    if not (sizes := dimensions_of(size)):
        return f"return {draw}"
    lines = [f"out = np.empty(({' * '.join(sizes)}, {length}), np.{dtype})", "for row in out:"]
    fill = [f" drawn = {draw}", " for k in range(len(row)): row[k] = drawn[k]"]
    return "\n".join([*lines, *fill, f"return out.reshape(({', '.join(sizes)}, {length}))"])


def _dirichlet(rng: Any, alpha: Any, size: Any = None) -> str:
    return _rows("dirichlet(rng, alpha)", "len(alpha)", size)


def dirichlet(rng: Generator, alpha: Floats) -> Floats:
    shares, total, is_small = np.zeros(len(alpha)), 0.0, True
    for k in range(len(alpha) - 1, -1, -1):
        shares[k], total, is_small = total, total + alpha[k], is_small and alpha[k] < 0.1
    if is_small:  # every Gamma draw might be 0, so break a stick
        rest = 1.0
        for k in range(len(alpha) - 1):
            part = rng.beta(alpha[k], shares[k])
            shares[k], rest = rest * part, rest * (1 - part)
        shares[-1] = rest
        return shares
    total = 0.0
    for k in range(len(alpha)):
        shares[k] = rng.standard_gamma(float(alpha[k]))
        total += shares[k]
    return shares * (1 / total)


def _multinomial(rng: Any, n: Any, pvals: Any, size: Any = None) -> str:
    return _rows("multinomial(rng, n, pvals)", "len(pvals)", size, "int64")


def multinomial(rng: Generator, trials: int, chances: Floats) -> Ints:
    if trials < 0 or not 0 <= chances.min() <= chances.max() <= 1 or chances[:-1].sum() > 1 + 1e-12:
        raise ValueError("the probabilities do not fit")
    counts, rest = np.zeros(len(chances), np.int64), 1.0
    for k in range(len(chances) - 1):
        if trials > 0:
            counts[k] = rng.binomial(trials, min(chances[k] / rest, 1.0))
            trials, rest = trials - counts[k], rest - chances[k]
    counts[-1] = trials
    return counts


def _multivariate_normal(
    rng: Any, mean: Any, cov: Any, size: Any = None, *, method: Any = None
) -> str | None:
    root = {
        "svd": "u, s, _ = np.linalg.svd(cov * 1.0)\nroot = u * np.sqrt(s)",
        "eigh": "s, u = np.linalg.eigh(cov * 1.0)\nroot = u * np.sqrt(np.abs(s))",
        "cholesky": "root = np.linalg.cholesky(cov * 1.0)",
    }.get(getattr(method, "literal_value", "") if method else "svd")
    return root and f"{root}\n{_rows('correlated(rng, mean, root)', 'len(mean)', size)}"


def correlated(rng: Generator, mean: Floats, root: Floats) -> Floats:
    if root.shape != (len(mean), len(mean)):
        raise ValueError("mean and cov do not fit")
    drawn = np.zeros(len(mean))
    for j in range(len(mean)):
        normal = rng.standard_normal()
        for i in range(len(mean)):
            drawn[i] += root[i, j] * normal
    return mean + drawn


def _shuffle(rng: Any, x: Any) -> str | None:
    is_list = isinstance(x, types.List)
    return "x[:] = [x[k] for k in rng.permutation(len(x))]" if is_list else None


PICKERS: dict[Any, Any] = {f"rng.{name}": _law(name) for name in _LAWS} | {
    f"rng.{picker.__name__[1:]}": picker
    for picker in (
        _integers,
        _gumbel,
        _choice,
        _dirichlet,
        _multinomial,
        _multivariate_normal,
        _shuffle,
    )
}
