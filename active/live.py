"""Active learning with a real annotator."""

import dataclasses
import operator
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active.binding import check_duration, default_learner, pair, with_learner
from active.features.inputs import encode, raw_of
from active.features.scalers import Scaler
from active.learners.estimator import as_learner
from active.learners.learner import Learner
from active.learners.sklearn_methods import Trained
from active.learners.stability import agreement
from active.protocol import Strategy
from active.setting import Setting, setting_of
from active.strategies.cold_start import first_unlabelled, is_cold
from active.strategies.margin import Margin
from active.strategies.view import View, new_view
from sims import Floats, InputError, Ints
from sims.engine.blocks import new_signals
from sims.engine.limits import whole
from sims.plugins.copies import following_the_seed, fresh
from sims.tables.classes import (
    as_labels,
    class_number,
    code_labels,
    doubt_about,
    look_continuous,
)

_ROWS_FOR_STABILITY = 2000


@dataclasses.dataclass
class _Job:
    """A model and a strategy's state, valid until a label changes or a new class appears."""

    view: View
    strategy: Strategy
    state: Any
    setting: Setting
    classes: NDArray[Any] | None
    choice: Learner  # before binding


class Labeller:
    """Suggests rows of ``X`` to label, and learns from the answers.

    ``X`` is an array, a sparse matrix, a DataFrame or a list of documents, taken as it is unless
    ``standardise`` is set. Rows are numbered from 0 by position. The strategy is ``Margin`` and
    the learner is a pool's default, unless given. Until two classes have been taught, rows are
    suggested at random. ``relevant`` names the class that ``MostRelevant`` looks for.

    >>> labeller = Labeller([[-2.0], [2.0], [0.1], [3.0]]).teach([0, 1], ["no", "yes"])
    >>> labeller.suggest(1).tolist(), labeller.predict([[5.0]]).tolist()
    ([2], ['yes'])
    """

    def __init__(
        self,
        X: Any,
        strategy: Strategy | None = None,
        learner: Any = None,
        *,
        standardise: bool = False,
        relevant: Any = None,
        seed: int = 0,
        max_hours: float = 1.0,
    ) -> None:
        try:
            self._learner = None if learner is None else as_learner(learner)
        except InputError as error:
            raise InputError(f"Labeller: learner {error}") from None
        if not (isinstance(max_hours, int | float) and max_hours > 0):
            raise InputError(f"Labeller: max_hours should be above 0, not {max_hours!r}")
        self._learner = self._learner and self._learner.for_input(raw_of(X))
        self._features = encode(X, self._learner is not None and self._learner.takes_raw)
        self._strategy = Margin() if strategy is None else strategy
        self._relevant, self._max_hours = relevant, max_hours
        self._is_uneven = not standardise and self._features.is_uneven
        self._scaler = Scaler(self._features, standardise, self._learner)
        self._rng = np.random.default_rng(whole("seed", seed, 0, 2**64))
        self._order = self._rng.permutation(self._features.count)
        self._answers: dict[int, Any] = {}
        self._job: _Job | None = None
        # The work is done through this, for a plug-in that draws from np.random.
        self._do = following_the_seed(operator.call, (self._strategy, self._learner), self._rng)
        self._plan({})  # a pair that cannot work is refused before any label is paid for
        for note in self._features.notes:
            warnings.warn(note, stacklevel=2)

    @property
    def labelled(self) -> dict[int, Any]:
        """Each taught row's label, in the order of teaching."""
        return dict(self._answers)

    @property
    def classes_(self) -> NDArray[Any] | None:
        """The classes taught so far, sorted; None for regression."""
        return self._ready().classes

    @property
    def learner(self) -> Learner:
        """The learner in use."""
        return self._ready().choice

    def teach(self, rows: ArrayLike, labels: ArrayLike) -> Self:
        """Take the labels of one row or several. A row taught again has its label corrected."""
        numbers = self._checked(rows).tolist()
        given = dict(zip(numbers, as_labels(labels, len(numbers)).tolist(), strict=True))
        answers = self._answers | given
        self._plan(answers)  # labels that cannot be used are refused, and nothing changes
        if any(self._answers.get(row, label) != label for row, label in given.items()):
            self._job = None
        self._answers = answers
        return self

    def suggest(self, count: int = 1, among: ArrayLike | None = None) -> Ints:
        """The ``count`` unlabelled rows to label next, best first, from ``among`` if given."""
        return self.suggest_with_scores(count, among)[0]

    def suggest_with_scores(
        self, count: int = 1, among: ArrayLike | None = None
    ) -> tuple[Ints, Floats]:
        """``suggest``, with the strategy's score of each row: 0 where it had no say."""
        job = self._ready()
        view, candidates = job.view, job.view.unlabelled().copy()
        if among is not None:
            candidates = np.intersect1d(candidates, self._checked(among))
        if not isinstance(count, int | np.integer) or not 0 <= count <= len(candidates):
            raise InputError(
                f"cannot suggest {count!r} rows: {len(candidates):,} unlabelled rows are left"
            )
        places = np.full(view.rows.count, -1)
        places[candidates] = 0
        # An opening only supplies the first labels, so each label already taught shortens it.
        opening = self._do(job.strategy.opening, job.state, view)
        wanted = min(count, max(len(opening) - view.labelled.count, 0))
        opening = first_unlabelled(opening, places, wanted)
        places[opening], rest = -1, int(count) - len(opening)
        if rest == 0 or is_cold(job.strategy, view):
            chosen, scores = first_unlabelled(self._order, places, rest), np.zeros(rest)
        else:
            candidates = candidates[places[candidates] == 0]
            self._check_duration(job, len(candidates), rest)
            chosen, scores = self._do(
                job.strategy.choose, job.state, view, candidates, rest, self._rng
            )
        return np.concatenate([opening, chosen]), np.concatenate([np.zeros(len(opening)), scores])

    def scores(self) -> Floats:
        """The strategy's score of every row, highest best: NaN if labelled, 0 if it has no say."""
        job = self._ready()
        scores, candidates = np.full(job.view.rows.count, np.nan), job.view.unlabelled().copy()
        scores[candidates] = 0.0
        if len(candidates) and not is_cold(job.strategy, job.view):
            self._check_duration(job, len(candidates), 1)
            scores[candidates] = self._do(
                job.strategy.rate, job.state, job.view, candidates, self._rng
            )
        return scores

    def predict(self, X: Any = None) -> NDArray[Any]:
        """Predictions for new rows, or for every row of the pool."""
        return self._fit().decide(self._estimate(X))

    def predict_proba(self, X: Any = None) -> Floats:
        """Probabilities for new rows, or for the pool, with a column for each of ``classes_``."""
        if (classes := self._fit().classes) is None:
            raise InputError(f"{self.learner.label} predicts numbers, not probabilities")
        return self._estimate(X)[:, : len(classes)]

    def stability(self, last: int = 20) -> float:
        """Cohen's kappa between the pool's predictions with and without the ``last`` labels.

        A stopping rule: stop once it has stayed above 0.99 for a few batches (Bloodgood and
        Vijay-Shanker 2009, CoNLL). It is 0 until both models have two classes to predict, and at
        most 0.9 until both have ten labels of each: till then, standing still means nothing.
        """
        job = self._ready()
        if job.classes is None or last < 1:
            raise InputError("stability compares classes, before and after at least one label")
        return agreement(job.view, last, self._order[:_ROWS_FOR_STABILITY].copy())

    def _checked(self, rows: ArrayLike) -> Ints:
        numbers, count = np.atleast_1d(rows), self._features.count
        if numbers.ndim > 1 or (numbers.size and numbers.dtype.kind not in "iu"):
            raise InputError("rows should be whole numbers: positions in X, from 0")
        if (outside := (numbers < 0) | (numbers >= count)).any():
            raise InputError(f"there is no row {numbers[outside][0]}: X has rows 0 to {count - 1}")
        return numbers.astype(np.int64)

    def _plan(self, answers: dict[int, Any]) -> tuple[Learner, Floats, Any, Setting]:
        """The learner, coded labels, classes and setting for these answers, checked."""
        labels = as_labels(list(answers.values()), len(answers))
        if self._learner is None and doubt_about(labels):
            message = "these many whole numbers are taken as classes; for measurements, use Ridge"
            warnings.warn(message, stacklevel=1)
        learner = self._learner or default_learner(
            self._features.is_sparse, look_continuous(labels)
        )
        codes, classes = code_labels(labels, len(labels), learner.is_classifier, are_few=True)
        count, relevant = 0 if classes is None else max(len(classes), 2), None
        if self._relevant is not None:
            try:
                relevant = class_number(self._relevant, classes)
            except InputError:
                if classes is None or len(classes) > 1:
                    raise
                relevant = 1  # yet to be found
        setting = setting_of(
            self._features,
            count,
            labels=len(labels),
            relevant=relevant,
            names=classes,
            is_uneven=self._is_uneven,
        )
        if self._job is None or self._job.setting.classes != count:
            pair(fresh(learner), fresh(self._strategy), setting)
        return learner, codes, classes, setting

    def _ready(self) -> _Job:
        """The job, brought up to date with the answers."""
        job = self._job
        is_current = job is not None and job.view.labelled.count == len(self._answers)
        return job if job and is_current else self._do(self._updated, job)

    def _updated(self, job: _Job | None) -> _Job:
        rows = self._scaler.rows
        choice, codes, classes, setting = self._plan(self._answers)
        self._job = None  # so that an interrupted update is started again
        if job is None or type(job.choice) is not type(choice) or not _same(job.classes, classes):
            learner, strategy = pair(
                fresh(choice, self._rng), fresh(self._strategy, self._rng), setting
            )
            view = new_view(learner, rows, setting.classes, rows.count, new_signals(), self._rng)
            job = _Job(view, strategy, strategy.start(view, self._rng), setting, classes, choice)
        view, first, taught = job.view, job.view.labelled.count, list(self._answers)
        if taught:
            labels = np.empty(rows.count)
            labels[taught] = codes
            for row in taught[first:]:
                view.reveal(row, labels)
            view.learner.teach(view.model, rows, view.labelled, first)
            job.strategy.update(job.state, view, first, self._rng)
        job.setting, self._job = setting, job
        return job

    def _check_duration(self, job: _Job, candidates: int, batch: int) -> None:
        setting = dataclasses.replace(job.setting, candidates=candidates, batch=batch)
        seconds = job.strategy.seconds(with_learner(setting, job.view.learner))
        for warning in check_duration(self._strategy, seconds, 0.0, setting, self._max_hours):
            warnings.warn(warning, stacklevel=3)

    def _fit(self) -> Trained:
        if not self._answers:
            raise InputError("there is nothing to predict from: teach some labels first")
        job = self._ready()
        return Trained(job.view.learner, job.view.model, self._scaler, job.classes)

    def _estimate(self, X: Any) -> Floats:
        fit = self._fit()
        if X is not None:
            return fit.estimate(X)
        return self._ready().view.estimate(np.arange(self._features.count))


def _same(first: NDArray[Any] | None, second: NDArray[Any] | None) -> bool:
    if first is None or second is None:
        return first is second
    return bool(first.tolist() == second.tolist())
