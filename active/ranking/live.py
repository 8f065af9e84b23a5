"""``rank``: a ranker against a user's own judge."""

from collections.abc import Callable
from typing import Any

import numpy as np

from active.ranking.answers import MOST_ITEMS, Answers, check_budget, no_answers
from active.ranking.protocol import PATIENCE, Ranker, RankerSetting, checked_order, next_round
from active.ranking.rankers.distance_biased import DistanceBiased
from sims import InputError, Ints, Kernel, borrowed
from sims.engine.limits import HORIZON, SEED, whole
from sims.plugins.copies import following_the_seed, fresh
from sims.plugins.fallback import compiled_if_it_can_be
from sims.protocol import call_bind, horizon_fact

Pair = tuple[int, int]


def rank(
    n_items: int,
    prefers: Callable[[int, int], Any],
    budget: int = 50_000,
    seed: int = 0,
    *,
    answers: list[Pair] | None = None,
    answers_vary: bool = False,
    ranker: Ranker | None = None,
    compiled: bool | None = None,
) -> Ints:
    """The items 0 to ``n_items - 1``, best first, from at most ``budget`` answers.

    ``prefers(i, j)`` says whether i comes before j, and may be wrong. Which of a pair is given
    first is random. No pair is asked twice, unless ``answers_vary``.

    ``answers`` is a list of (winner, loser), to which each answer is added as it comes. Those
    already in it are used and count towards the budget, so the same call finishes a job that was
    cut short. An exception that leaves here, Ctrl-C included, carries the list as ``.answers``.

    >>> heights = [170, 182, 165, 191]
    >>> rank(4, lambda i, j: heights[i] > heights[j], budget=6).tolist()
    [3, 1, 0, 2]
    """
    items, budget = whole("n_items", n_items, 0, MOST_ITEMS), whole("budget", budget, 0, HORIZON)
    rng = np.random.default_rng(whole("seed", seed, 0, SEED))
    ranker = DistanceBiased() if ranker is None else ranker
    if not isinstance(ranker, Ranker):
        raise InputError(f"ranker should be one such as active.QuickSort(), not {ranker!r}")
    if not callable(prefers):
        raise InputError("prefers should be a function: prefers(i, j) is True if i comes before j")
    answers = [] if answers is None else answers
    given = _checked(answers, items, answers_vary)
    check_budget(items, budget := max(budget, len(given)), answers_vary)
    if items < 2:
        return np.arange(items)

    ranker = call_bind(fresh(ranker, rng), RankerSetting(items, facts=horizon_fact(budget)))
    labels = rng.permutation(items)  # the ranker's item k is the user's labels[k]
    known = no_answers(items, budget, bool(answers_vary))
    pairs = np.argsort(labels)[given]
    ahead, sides = np.ones(len(pairs), bool), rng.spawn(1)[0]

    def start(is_compiled: bool) -> tuple[Any, Callable[..., Any]]:
        first, later = (Kernel(each, ranker, compiled=is_compiled) for each in (_start, _advance))
        with np.errstate(all="ignore"):  # as in compiled code
            state = following_the_seed(first, ranker, rng)(known)
        later.prepare(state, known, pairs, ahead, rng)  # so that it is refused before any query
        return state, following_the_seed(later, ranker, rng)

    try:
        state, advance = compiled_if_it_can_be(start, compiled, ranker)
        while True:
            with np.errstate(all="ignore"):
                state, known, order = advance(state, known, pairs, ahead, rng)
            if len(order):
                ranked: Ints = labels[order]
                return ranked
            waiting = slice(known.count, known.requested)
            asked = labels[np.stack([known.winners[waiting], known.losers[waiting]], axis=1)]
            pairs, ahead = pairs[:0], _ask(prefers, asked, answers, sides)
    except BaseException as error:
        vars(error)["answers"] = answers
        error.add_note(
            f"The {len(answers):,} answers so far are in this exception's .answers. "
            "To carry on, pass them to rank as answers=."
        )
        raise


def _ask(
    prefers: Callable[[int, int], Any], pairs: Ints, answers: list[Pair], rng: np.random.Generator
) -> Any:
    """Whether the first of each pair comes first."""
    ahead, swaps = [], (rng.random(len(pairs)) < 0.5).tolist()
    for (first, second), swap in zip(pairs.tolist(), swaps, strict=True):
        i, j = (second, first) if swap else (first, second)
        verdict = prefers(i, j)
        if getattr(verdict, "ndim", 0) or verdict not in (True, False):
            raise InputError(f"prefers({i}, {j}) should give True or False, not {verdict!r}")
        answers.append((i, j) if verdict else (j, i))
        ahead.append(bool(verdict) != swap)
    return np.array(ahead, bool)


def _checked(answers: Any, items: int, vary: bool) -> Ints:
    if not isinstance(answers, list):
        raise InputError("answers should be a list of (winner, loser), to which rank can add")
    winners: dict[Pair, int] = {}
    pairs = []
    for place, answer in enumerate(answers):
        if not hasattr(answer, "__len__") or len(answer) != 2:
            raise InputError(f"answers[{place}] should be (winner, loser), not {answer!r}")
        winner, loser = (
            whole(f"an item of answers[{place}]", item, 0, items - 1) for item in answer
        )
        if winner == loser:
            raise InputError(f"answers[{place}] compares item {winner} with itself")
        pair = min(winner, loser), max(winner, loser)
        if vary or pair not in winners:
            pairs.append((winner, loser))
        if winners.setdefault(pair, winner) != winner and not vary:
            raise InputError(f"answers has the pair {pair} both ways round: set answers_vary=True")
    return np.array(pairs, np.int64).reshape(-1, 2)


def _start(ranker: Ranker, known: Answers) -> Any:
    return ranker.start(known)


def _advance(
    ranker: Ranker, state: Any, known: Answers, pairs: Ints, ahead: Any, rng: np.random.Generator
) -> tuple[Any, Answers, Ints]:
    """Record answers and request the next round. Gives the order too, once there is no round."""
    _record(known, pairs, ahead)
    next_round(ranker, state, known, rng, PATIENCE + len(pairs))
    if known.requested > known.count:
        return state, known, np.zeros(0, np.int64)
    return state, known, checked_order(ranker, state, known)


def _record(known: Answers, pairs: Ints, ahead: Any) -> None:
    known = borrowed(known)
    for k in range(len(ahead)):
        if k < len(pairs):
            known.request(pairs[k, 0], pairs[k, 1])
        known.record(ahead[k])
