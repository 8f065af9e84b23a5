"""Any scikit-learn model as the predictor of rewards."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Field

from bandits.contextual.models.base import RewardModel
from bandits.contextual.protocol import Context
from sims import Floats, InputError, Ints
from sims.components import shown

_FEWEST_ROWS = 10  # before a first fit


@dataclass
class ArmModel:
    estimator: Any
    rows: list[Floats] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    count: int = 0
    total: float = 0.0
    next_fit: int = _FEWEST_ROWS
    is_fitted: bool = False


@dataclass(frozen=True)
class EstimatorModel(RewardModel):
    """A clone of a scikit-learn ``estimator`` for each arm, run as plain Python.

    It learns each row by ``partial_fit`` if it has one, and is otherwise fitted anew whenever the
    arm's rows have grown by the factor ``growth``. A classifier needs rewards of 0 and 1. Until it
    has ten rows, and a classifier has both rewards, an arm is predicted by its mean.
    """

    estimator: Any
    growth: Annotated[float, Field(ge=1)] = field(default=1.25, repr=False)

    compilable: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "get_params"):
            raise InputError(f"{shown(self.estimator)} is not a scikit-learn model that is built")

    @property
    def label(self) -> str:
        return shown(self.estimator)

    @property
    def is_classifier(self) -> bool:
        from sklearn.base import is_classifier

        return bool(is_classifier(self.estimator))

    @property
    def needs_rewards(self) -> Any:  # type: ignore[override]
        return "bernoulli" if self.is_classifier else "any"

    def start(self, arms: int, features: int) -> list[ArmModel]:
        from sklearn.base import clone

        settings = self.estimator.get_params().items()
        seeds = {n: 0 for n, value in settings if n.endswith("random_state") and value is None}
        return [ArmModel(clone(self.estimator).set_params(**seeds)) for _ in range(arms)]

    def predict(self, state: list[ArmModel], context: Context) -> Floats:
        predictions = np.zeros(len(state))
        for arm in np.flatnonzero(context.offered).tolist():
            predictions[arm] = self._predict_one(state[arm], _row(context, arm)[None])
        return predictions

    def learn(
        self, state: list[ArmModel], context: Context, arm: int, reward: float, weight: float
    ) -> None:
        model, times = state[arm], round(weight)
        model.rows += [_row(context, arm)] * times
        model.rewards += [reward] * times
        model.count, model.total = model.count + times, model.total + times * reward
        if model.count < model.next_fit or (self.is_classifier and model.total in (0, model.count)):
            return
        if hasattr(model.estimator, "partial_fit"):
            classes = {"classes": [0.0, 1.0]} if self.is_classifier else {}
            model.estimator.partial_fit(np.array(model.rows), model.rewards, **classes)
            model.rows, model.rewards = [], []
        else:
            model.estimator.fit(np.array(model.rows), model.rewards)
            model.next_fit = int(self.growth * model.count)
        model.is_fitted = True

    def carry_over(self, old: list[ArmModel], new: list[ArmModel], arms: Ints) -> None:
        new[: len(arms)] = [old[arm] for arm in arms]

    def _predict_one(self, model: ArmModel, row: Floats) -> float:
        if not model.is_fitted and self.is_classifier:
            return (model.total + 1) / (model.count + 2)
        if not model.is_fitted:
            return model.total / max(model.count, 1)
        if self.is_classifier and hasattr(model.estimator, "predict_proba"):
            return float(model.estimator.predict_proba(row)[0, 1])
        return float(model.estimator.predict(row)[0])


def _row(context: Context, arm: int) -> Floats:
    return np.concatenate([context.features, context.arm_features[arm]])


def _as_model(value: Any) -> Any:
    return EstimatorModel(value) if hasattr(value, "get_params") else value


AnyModel: TypeAlias = Annotated[RewardModel, BeforeValidator(_as_model)]
