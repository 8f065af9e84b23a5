"""scikit-learn's estimators by name, for study files: ``{ sklearn = "SVC", C = 10 }``."""

from typing import Any

from sims.engine.sweeps import check_names
from sims.errors import InputError
from sims.studies.families import unknown


def named_estimator(sklearn: str, **parameters: Any) -> Any:
    """The name is looked up in scikit-learn's own list, so it never says what to import."""
    from sklearn.utils import all_estimators

    known = dict(all_estimators(["classifier", "regressor"]))
    if str(sklearn) not in known:
        raise unknown("scikit-learn classifier or regressor", str(sklearn), known)
    try:
        estimator = known[sklearn]()
    except TypeError:
        raise InputError(f"{sklearn} is made of other estimators: build it in Python") from None
    check_names(sklearn, parameters, estimator.get_params(deep=False))
    return estimator.set_params(**parameters)
