"""The kernel learner of ``regretlab suggest``. Imported late, as scikit-learn is slow to load."""

from dataclasses import dataclass
from typing import Any

from sklearn import kernel_approximation, linear_model, pipeline

from active.learners.estimator import Estimator

_MOST_LANDMARKS = 300


def curved_learner(is_classifier: bool) -> Estimator:
    head = (
        linear_model.LogisticRegression(C=30, max_iter=1000)
        if is_classifier
        else linear_model.Ridge(0.1)
    )
    return _Curved(pipeline.make_pipeline(_Landmarks(), head))


def linear_twin(is_classifier: bool) -> Estimator:
    """The same model as ours, and quick on a few rows without compiling."""
    twin = linear_model.LogisticRegression(max_iter=1000) if is_classifier else linear_model.Ridge()
    return Estimator(twin)


class _Landmarks(kernel_approximation.Nystroem):  # type: ignore[misc]
    """Gaussian bumps around labelled rows, as wide as the rows are spread."""

    def fit(self, X: Any, y: Any = None) -> Any:
        self.n_components = min(len(X), _MOST_LANDMARKS)
        self.gamma = 1 / (float(X.var(axis=0).sum()) or 1.0)
        return super().fit(X, y)


@dataclass(frozen=True)
class _Curved(Estimator):
    @property
    def label(self) -> str:
        return f"kernel {'logistic' if self.is_classifier else 'ridge'} regression"
