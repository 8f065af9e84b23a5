"""Each addition against NumPy or SciPy: the same values, types and shapes, and the same draws."""

import numba
import numpy as np
import pytest
import scipy.special

import sims

SAMPLE = np.random.default_rng(0)
VALUES = {
    "v": SAMPLE.random(5) + 0.1,
    "long": SAMPLE.normal(size=1000),
    "m": SAMPLE.random((4, 5)) + 0.1,
    "cube": SAMPLE.normal(size=(3, 140, 2)),
    "k": np.array([3, 40, 0, 900, 7]),
    "p": np.array([0.1, 0.0, 0.4, 0.3, 0.2]),
    "cov": np.cov(SAMPLE.normal(size=(5, 30))),
}

DRAWS = """
rng.integers(7); rng.integers(7, size=3); rng.integers(2, 2**40); rng.integers(3, endpoint=True)
rng.integers(k, k + 5); rng.integers(k + 1); rng.integers(1, 9, (2, 3)); rng.permutation([4, 5, 6])
rng.choice(9); rng.choice(v); rng.choice(k, 3); rng.choice(m); rng.choice(4, size=(2, 3))
rng.choice([3, 5, 8]); rng.choice(range(2, 9)); rng.choice(5, p=p); rng.choice(v, 9, p=p)
rng.choice(9, 4, replace=False); rng.choice(20_000, 500, False); rng.choice(5, 4, False, p)
rng.choice(2, p=[0.3, 0.7]); rng.dirichlet(v); rng.dirichlet(v / 20, size=3); rng.dirichlet([1, 2])
rng.multinomial(20, p); rng.multinomial(900, p, size=2); rng.gumbel(); rng.gumbel(v, 2, size=(2, 5))
rng.beta(v, v * 9); rng.beta(v, 2, size=(3, 5)); rng.beta(m, v); rng.beta(k + 1, 1); rng.poisson(k)
rng.binomial(k, 0.5); rng.binomial(k, p); rng.binomial(500, 0.9, size=50); rng.geometric(v / 2)
rng.normal(v); rng.normal(scale=v); rng.normal(m[:, :1], v); rng.gamma(v, 1 / v); rng.uniform(0, v)
rng.exponential(v); rng.standard_t(v); rng.chisquare(v); rng.laplace(v, v); rng.lognormal(v)
rng.pareto(v); rng.weibull(v); rng.logistic(v); rng.standard_gamma(v); rng.negative_binomial(v, 0.5)
rng.multivariate_normal(v, cov); rng.multivariate_normal(v, np.eye(5), size=3)
rng.multivariate_normal(v, cov, method="cholesky"); shuffled(rng, [1, 2, 3, 4])
"""
EXACT = """
long.sum(); long[:7].mean(); long[::3].sum(); np.mean(long); long.var(); m.sum(); long.std(ddof=1)
cube.sum(axis=1); cube.mean(1); np.sum(cube.ravel().reshape(2, 420), axis=-1); m.std(axis=0)
m.mean(axis=1, keepdims=True); m.sum(keepdims=True); v.sum(axis=0); (m > 0.5).mean(axis=0)
m.max(axis=0); np.min(cube, axis=-2); m.argmax(axis=1); np.argmin(m, 0); (m > 0.3).all(axis=1)
(m > 0.9).sum(1); np.any(m > 1, axis=0); m.prod(axis=0); np.median(m, axis=1); m.cumsum(axis=1)
np.sort(m, axis=0); np.sort(m); np.argsort(m, axis=1); m.argsort(0); np.sort(m, axis=None)
np.argsort(long.round(), kind="stable"); np.clip(3, 0, 1); np.clip(0.2, 0.5, None); k.clip(0.5, 9.5)
np.clip(m, v / 2, 0.9); np.clip(np.nan, 0, 1); (v * 9).astype(int); k.astype(float); k.astype(bool)
np.zeros(3, dtype=int); np.ones(2, bool); np.array(np.unravel_index(17, cube.shape))
np.unravel_index(k[:1], m.shape)[1]; np.argmax([1.0, 3.0, 2.0]); np.mean([1, 2]); np.sqrt([1, 4])
np.array([v, p]); np.stack([v, p]); np.concatenate([v, p]); np.array(range(3)); np.array(v.tolist())
"""
CLOSE = """
sp.rel_entr(0.2, 0.7); sp.rel_entr(p, v); sp.xlogy(m, v); sp.expit(-2); sp.gammaln(k + 1)
sp.betaincinv(v, 2, 0.9); sp.digamma(v); sp.ndtri(0.975); sp.erf(m); sp.betaln(2, 3); sp.logit(0.0)
sp.softmax(v * 900); sp.softmax(m, axis=1); sp.log_softmax(m, 0); sp.logsumexp(v * 900)
sp.logsumexp(m, axis=1); sp.logsumexp(m, 0, keepdims=True); sp.logsumexp(v - np.inf)
np.linalg.norm(m, axis=1); np.quantile(m, 0.3, axis=0); sp.softmax([1.0, 2.0])
"""


def shuffled(rng, items):
    rng.shuffle(items)
    return np.array(items)


def function_of(expression):
    scope = {"np": np, "sp": scipy.special, "shuffled": shuffled, "__name__": __name__}
    return eval(f"lambda rng, {', '.join(VALUES)}: {expression}", scope)


def cases(text, tolerance):
    return [pytest.param(line, tolerance, id=line[:40]) for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("line", "tolerance"), cases(DRAWS, 1e-12) + cases(EXACT, 0) + cases(CLOSE, 1e-12)
)
def test_it_gives_what_python_gives(line, tolerance):
    function = function_of(f"({line.replace(';', ',')}, rng.random())")
    kernel = sims.Kernel(function)
    for seed in range(20):
        ours, theirs = (
            f(np.random.default_rng(seed), *VALUES.values()) for f in (kernel, function)
        )
        for text, got, wanted in zip(
            [*line.split(";"), "the next draw"], ours, theirs, strict=True
        ):
            got, wanted = np.asarray(got), np.asarray(wanted)
            assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), text
            np.testing.assert_allclose(got, wanted, rtol=tolerance, err_msg=text)


@pytest.mark.parametrize(
    "expression",
    [
        "rng.choice(5, p=v)",
        "rng.choice(3, 4, replace=False)",
        "rng.choice(v[:0])",
        "rng.beta(v, p)",
        "rng.normal(v, size=3)",
        "rng.normal(v, m[:, 0])",
        "m.sum(axis=2)",
        "np.unravel_index(20, m.shape)",
    ],
)
def test_it_raises_where_numpy_does(expression):
    for function in function_of(expression), sims.Kernel(function_of(expression)):
        with pytest.raises(ValueError) as error:  # noqa: PT011
            function(np.random.default_rng(0), *VALUES.values())
        assert not isinstance(error.value, sims.PluginError)


def test_the_users_own_numba_code_gains_nothing():
    function = function_of("np.clip(0.5, 0, 1) + rng.choice(3)")
    sims.Kernel(function)(np.random.default_rng(0), *VALUES.values())
    with pytest.raises(numba.TypingError):
        numba.njit(function)(np.random.default_rng(0), *VALUES.values())
