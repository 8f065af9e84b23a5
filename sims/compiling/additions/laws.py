"""The commonest laws of ``scipy.stats``, through ``scipy.special``."""

import functools
import sys
from collections.abc import Iterable
from typing import Any

from sims.compiling.generated import generated

# For each law, its shape parameters; then its distribution function, that function's inverse and
# its log density, in standard form.
_LAWS = {
    "norm": ("", "ndtr(z)", "ndtri(q)", "-z * z / 2 - np.log(2 * np.pi) / 2"),
    "beta": ("a, b, ", "betainc(a, b, np.clip(z, 0, 1))", "betaincinv(a, b, q)", None),
    "gamma": ("a, ", "gammainc(a, np.maximum(z, 0))", "gammaincinv(a, q)", None),
    "chi2": ("df, ", "chdtr(df, np.maximum(z, 0))", "gammaincinv(df / 2, q) * 2", None),
}


def is_law(value: Any) -> bool:
    stats = sys.modules.get("scipy.stats")
    return stats is not None and any(value is getattr(stats, name) for name in _LAWS)


def methods_of(law: Any, names: Iterable[str]) -> dict[str, Any]:
    return {name: method for name in names if (method := _method(law.name, name))}


@functools.cache
def _method(law: str, name: str) -> Any:
    from scipy import special

    shapes, cdf, inverse, log_density = _LAWS[law]
    result = {
        "cdf": f"special.{cdf}",
        "ppf": f"loc + scale * special.{inverse}",
        "sf": law == "norm" and "special.ndtr(-z)",
        "pdf": log_density and f"np.exp({log_density}) / scale",
        "logpdf": log_density and f"{log_density} - np.log(scale)",
    }.get(name)
    lines = ["scale = scale + 0 * np.log(scale)"]  # NaN unless it is positive, as in SciPy
    lines += [*["z = (x - loc) / scale"] * (name != "ppf"), f"return {result}"]
    parameters = ["q" if name == "ppf" else "x", f"{shapes}loc=0.0", "scale=1.0"]
    return result and generated(parameters, lines, special=special)
