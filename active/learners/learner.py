"""What a strategy asks of a learner."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import Rows
from active.learners.labelled import Labelled
from active.learners.sklearn_methods import Fitting
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.copies import private_copy
from sims.numerics.exponentials import softmax
from sims.plugins.wrappers import overrides


@dataclass(frozen=True)
class Learner(Fitting, sims.Component):
    """Base of every learner: write ``start``, ``update`` and ``estimate``, which are compiled.

    The model is whatever ``start`` returns: an array, a ``sims.State`` or a tuple of these.
    ``fit``, ``predict`` and ``predict_proba`` then follow, in scikit-learn's manner.
    """

    is_classifier = True  # else the labels are real numbers
    grades_confidence = True  # its estimates say more than which class wins
    gives_probabilities = True  # and they are probabilities, not only ordered like them
    has_posterior = False  # it has ``posterior`` and ``draw``
    ranks_without_labels = False  # its estimates order the rows before two classes are seen
    takes_counts = False  # a pool leaves its features unscaled
    ignores_origin = False  # moving a column by a constant changes none of its estimates
    takes_raw = False  # it is given documents or a DataFrame as they came, in ``rows.raw``
    reads_unlabelled = False
    remembers_rows = False  # ``estimate`` keeps its work on each row in the model
    compilable = True

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> Any:
        """A model that has seen no labels. ``classes`` is 0 where they are real numbers."""
        raise NotImplementedError

    def update(self, model: Any, rows: Rows, labelled: Labelled, first: int) -> None:
        """Bring ``model`` up to date, in place. It has seen the entries before ``first``.

        There is at least one new entry, but some classes, or all but one, may have none yet.
        """
        raise NotImplementedError

    def estimate(self, model: Any, rows: Rows, which: Ints) -> Floats:
        """A new array with a line for each of ``which``: class probabilities, or one prediction.

        ``rows`` may be the pool or other rows, and the model may have seen no labels.
        """
        raise NotImplementedError

    @property
    def is_plugin(self) -> bool:
        return overrides(self, "update", "estimate")

    def teach(self, model: Any, rows: Rows, labelled: Labelled, first: int) -> None:
        """``update``, as everything else calls it. A plug-in gets labels of its own to write on."""
        if self.is_plugin:
            self.update(model, rows, private_copy(labelled), first)
        else:
            self.update(model, rows, labelled, first)

    def ask(self, model: Any, rows: Rows, which: Ints) -> Floats:
        """``estimate``, as everything else calls it."""
        if self.is_plugin:
            estimates = self.estimate(model, rows, which.copy()).copy()
            if len(estimates) != len(which):
                raise sims.PluginError("estimate should give a line a row and a column a class")
            return estimates
        return self.estimate(model, rows, which)

    def imagine(self, model: Any, rows: Rows, labelled: Labelled, rng: np.random.Generator) -> Any:
        """A new model that has also seen the last entry. Override it to start from a copy."""
        imagined = self.start(rows, len(labelled.totals), rng)
        self.teach(imagined, rows, labelled, 0)
        return imagined

    def posterior(self, model: Any, rows: Rows, labelled: Labelled) -> Any:
        """Whatever ``draw`` needs that is worth working out once for many draws."""
        return 0

    def draw(self, model: Any, posterior: Any, rng: np.random.Generator) -> Any:
        """A new model from the posterior, fit only for ``estimate``."""
        raise NotImplementedError

    def bind(self, setting: Setting) -> Self:
        """Prepare for this job, or raise InputError with the reason. Plain Python."""
        return self

    def for_input(self, X: Any) -> Self:
        """This learner, having seen the documents or DataFrame, or None for plain numbers."""
        return self

    def check_posterior(self, setting: Setting) -> None:
        """Raise InputError if the posterior cannot be had for this job."""
        if not self.has_posterior:
            raise sims.InputError(
                f"{self.label} has no posterior to draw a committee from: use Bagging or Boosting"
            )

    def update_seconds(self, setting: Setting) -> float:
        """About the time of an ``update`` once ``setting.labels`` labels are in."""
        return 20 * setting.labels * setting.outputs * setting.row_seconds

    def estimate_seconds(self, setting: Setting) -> float:
        """About the time that ``estimate`` takes for one row."""
        return setting.outputs * (setting.row_seconds + 3e-9)


def to_probabilities(logits: Floats) -> Floats:
    """For ``estimate``: the softmax of each row. One column is the log-odds of two classes."""
    return softmax(logits)
