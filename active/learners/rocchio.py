"""Rocchio's relevance feedback."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

import sims
from active.features.rows import Rows, check_rows
from active.learners.labelled import Labelled
from active.learners.learner import Learner
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.draws import draw_below
from sims.numerics.exponentials import softmax
from sims.numerics.selection import first_numbers, top_places
from sims.numerics.vectors import add_scaled, dot_at

_STEEPNESS = 4.0  # log odds between the two classes' mean cosines


@dataclass
class RocchioModel(sims.State):
    sums: Floats  # of the irrelevant and the relevant rows, each of unit length
    direction: Floats  # the query, scaled to give log odds, then their offset
    scales: Floats  # by place: one over the length of each row met so far, or else 0
    salt: int  # settles ties among the top rows


@dataclass(frozen=True)
class Rocchio(Learner):
    """Ranks rows by their cosine with a query that moves toward the relevant ones.

    ``query′ = alpha × query + beta × mean(relevant) − gamma × mean(irrelevant)``, all rows taken
    at unit length. It predicts "relevant" beyond the midpoint of the two classes' mean cosines.
    Its "probabilities" are a sigmoid of the cosine, good only for ordering rows.

    Parameters: ``query``, a vector of features to start from, if any; the three weights;
    ``pseudo``, how many of the top unlabelled rows then to count as relevant too. The relevant
    class is the pool's ``relevant``, or else the later in sorted order.

    >>> Rocchio().fit([[1, 0], [0, 1]], [False, True]).predict([[1, 3]]).tolist()
    [True]

    Rocchio (1971), in The SMART Retrieval System.
    """

    alpha: sims.NonNegative = 1.0
    beta: sims.NonNegative = 0.75
    gamma: sims.NonNegative = 0.15
    pseudo: sims.Whole = 0
    query: sims.Vector | None = None
    wanted: int = sims.derived(1)
    origin: Floats = sims.derived()  # alpha times the query at unit length

    gives_probabilities = False
    ranks_without_labels = True

    @property
    def reads_unlabelled(self) -> bool:  # type: ignore[override]
        return self.pseudo > 0

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> RocchioModel:
        direction = np.zeros(rows.width + 1)
        add_scaled(1.0, self.origin, 0, direction, 0, len(self.origin))
        sums, scales = np.zeros((2, rows.width)), np.zeros(rows.places)
        return RocchioModel(sums, direction, scales, draw_below(2**32, rng))

    def update(self, model: RocchioModel, rows: Rows, labelled: Labelled, first: int) -> None:
        weights = (self.beta, self.gamma)
        _learn(model, rows, labelled, first, self.origin, weights, self.wanted, self.pseudo)

    def estimate(self, model: RocchioModel, rows: Rows, which: Ints) -> Floats:
        check_rows(rows.count, which)
        return softmax(_log_odds(rows, which, model, 2.0 * self.wanted - 1))

    def bind(self, setting: Setting) -> Self:
        if setting.classes != 2:
            raise sims.InputError(
                f"Rocchio needs two classes, relevant and not, and here are {setting.classes}"
            )
        origin = np.zeros(0)
        if self.query is not None:
            if setting.is_text or len(self.query) != setting.features or not self.query.any():
                raise sims.InputError(
                    f"Rocchio's query should be {setting.features:,} numbers, not all zero, over "
                    "features that you have made yourself; with raw text, label one example"
                )
            origin = self.alpha * self.query / np.linalg.norm(self.query)
        return self.having(origin=origin, wanted=int(setting.relevant != 0))

    def update_seconds(self, setting: Setting) -> float:
        return 2 * setting.row_seconds * (setting.rows if self.pseudo else setting.batch)


def _inverse_length(rows: Rows, row: int) -> float:
    squared = rows.squared_length(row)
    return 1 / math.sqrt(squared) if squared > 0 else 0.0


@accelerated
def _log_odds(rows: Rows, which: Ints, model: RocchioModel, sign: float) -> Floats:
    rows, model = sims.borrowed(rows), sims.borrowed(model)
    result, direction = np.empty((len(which), 1)), model.direction
    scales = model.scales[rows.place :] if rows.place >= 0 else np.zeros(rows.count)
    for i in range(len(which)):
        if scales[which[i]] == 0:
            scales[which[i]] = _inverse_length(rows, which[i])
        cosine = rows.dot(which[i], direction, 0) * scales[which[i]]
        result[i, 0] = sign * (cosine + direction[-1])
    return result


@accelerated
def _learn(
    model: RocchioModel,
    rows: Rows,
    labelled: Labelled,
    first: int,
    origin: Floats,
    weights: tuple[float, float],
    wanted: int,
    pseudo: int,
) -> None:
    for i in range(first, labelled.count):
        row, side = labelled.rows[i], int(labelled.labels[i] == wanted)
        rows.add(
            row, labelled.weights[i] * _inverse_length(rows, row), model.sums, side * rows.width
        )
    found, rejected = labelled.totals[wanted], labelled.totals[1 - wanted]
    _aim(model.direction, model.sums, found, rejected, origin, weights)
    guessed = min(pseudo, rows.count - labelled.count)
    if guessed > 0:
        scores = _log_odds(rows, first_numbers(rows.count), model, 1.0).reshape(-1)
        for i in range(labelled.count):
            scores[labelled.rows[i]] = -math.inf
        sums = model.sums.copy()
        for row in top_places(scores, guessed, model.salt):
            rows.add(row, _inverse_length(rows, row), sums, rows.width)
        _aim(model.direction, sums, found + guessed, rejected, origin, weights)


@sims.compile_options(inline=False)
def _aim(
    direction: Floats,
    sums: Floats,
    found: float,
    rejected: float,
    origin: Floats,
    weights: tuple[float, float],
) -> None:
    width = sums.shape[1]
    toward, away = 1 / found if found else 0.0, 1 / rejected if rejected else 0.0
    query = np.zeros(width)
    add_scaled(1.0, origin, 0, query, 0, len(origin))
    add_scaled(weights[0] * toward, sums, width, query, 0, width)
    add_scaled(-weights[1] * away, sums, 0, query, 0, width)
    high, low = (
        toward * dot_at(query, 0, sums, width, width),
        away * dot_at(query, 0, sums, 0, width),
    )
    scale = _STEEPNESS / (high - low) if high > low else 1.0
    for j in range(width):
        direction[j] = scale * query[j]
    direction[width] = -scale * (high + low) / 2
