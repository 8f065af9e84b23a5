"""Put a policy to work, one step at a time."""

import collections
import copy
import dataclasses
import math
import os
import threading
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from bandits.contextual.adapters import Blind, keeps_turns
from bandits.contextual.loop import LEAST_CHANCE
from bandits.contextual.protocol import MOST_FEATURES, Context
from bandits.foreign import as_policy
from bandits.problems.rewards import Rewards
from bandits.protocol import NEW_ARM, Player
from bandits.service import contexts, saved
from bandits.service.roster import Roster, arm_names
from bandits.service.steps import Steps
from bandits.service.terms import Terms, checked_probability, usual_rewards
from sims import InputError, PluginError
from sims.engine.limits import HORIZON, whole
from sims.plugins.mistakes import refuse_mistakes
from sims.results.saved_states import decoded, encoded, read_state, write_state

if TYPE_CHECKING:
    import pandas as pd

Awaited: TypeAlias = collections.deque[tuple[int, float]]  # a round's mark, and a probability

_MOST_AWAITED = 100_000  # of one arm's choices whose probabilities are kept


class Live:
    """The same compiled policy as in a simulation: call ``choose``, then ``update``.

    ``arms`` is their number or their names. Left out, there are infinitely many, numbered from 0,
    and an unseen number asks for a new one. ``rewards`` states their kind and range: 0 or 1 by
    default, ``BetaRewards(least=0, most=5)`` for any in a range, or ``Gaussian(sd)``. ``priors``
    gives arms a (mean, pulls) to start from.

    A contextual policy needs ``features``, a number or their names, or a number of
    ``arm_features``, or both. By default it accepts any reward that it can learn from.

    Most policies take updates late, in any order and for any arm. Any thread may call any method,
    and a call that is refused changes nothing.

    >>> from bandits import Thompson
    >>> live = Live(Thompson(), ["red", "blue"], seed=1)
    >>> for _ in range(200):
    ...     arm = live.choose()
    ...     live.update(arm, arm == "blue")
    >>> live.choose()
    'blue'
    """

    def __init__(
        self,
        policy: Player,
        arms: int | Iterable[Any] | None = None,
        *,
        horizon: int | None = None,
        rewards: Rewards | None = None,
        seed: int | None = None,
        compiled: bool | None = None,
        features: int | Iterable[Any] | None = None,
        arm_features: int = 0,
        priors: Mapping[Any, tuple[float, int]] | None = None,
    ) -> None:
        if not isinstance(rewards, Rewards | None):
            raise InputError(f"rewards should be a law, such as BetaRewards(), not {rewards!r}")
        policy = as_policy(policy) or policy
        terms = Terms(
            policy,
            None if horizon is None else whole("horizon", horizon, 1, HORIZON),
            rewards or usual_rewards(policy),
            *contexts.feature_names(features),
            whole("arm_features", arm_features, 0, MOST_FEATURES),
            compiled,
        )
        self._begin(terms, None if arms is None else arm_names(arms), np.random.default_rng(seed))
        if priors:
            self._teach(self._steps, {self._roster.slot(a): p for a, p in dict(priors).items()})

    def _begin(self, terms: Terms, names: list[Any] | None, rng: np.random.Generator) -> None:
        self._lock, self._is_infinite = threading.RLock(), names is None
        self._steps, self._record = terms.begin(None if names is None else len(names), rng)
        self._terms = dataclasses.replace(terms, compiled=self._steps.is_compiled)
        refuse_mistakes(terms.policy)
        ready = self._steps.policy
        inner = ready.policy if isinstance(ready, Blind) else None
        self._roster = Roster(names or [None] * len(self._steps.context.offered))
        self._draws_arms = inner is not None and names is None and inner.binding.draws_arms
        self._is_strict = inner is not None and (self._draws_arms or keeps_turns(inner))
        self._chances: dict[Any, Awaited] | None = None  # of awaited choices
        if ready.weighs_rewards:
            self._chances = collections.defaultdict(_awaiting)
        # Whether each choice must fill in the context. It must after a limited offer too.
        self._is_shown = terms.features + terms.arm_features > 0
        self.pulls, self._last, self._awaited, self._is_contextual = 0, -1, 0, inner is None
        self._last_round: Context | None = None
        _ = self._steps.plan if self._draws_arms else self._steps.choose, self._steps.learn

    @property
    def arms(self) -> list[Any]:
        """The names of the arms in play."""
        return [name for name in self._roster.names if name is not None]

    def choose(self, context: Any = None, *, among: Any = None, arm_features: Any = None) -> Any:
        """The arm to pull next, from all of them or from those listed ``among``.

        ``context`` has the features in order, or by name. ``arm_features`` has a row for each arm,
        or is a dict of rows.
        """
        with self._lock:
            names, is_limited = self._roster.names, False
            if self._is_strict and self._last >= 0:
                raise InputError(
                    f"{self._terms.policy.label} must be told the reward of {names[self._last]!r} "
                    "before it chooses again. If rewards come late, use a policy such as Thompson"
                )
            if self._is_shown or not (context is among is arm_features is None):
                is_limited = self._show(context, among, arm_features)
            slot, chance = self._draw() if self._draws_arms else self._steps.choose(is_limited)
            if not 0 <= slot < len(names):
                raise PluginError(f"the policy chose arm {slot}; it has {len(names)} arms")
            if names[slot] is None:
                self._roster.draw(slot)
            if self._chances is not None:
                self._chances[names[slot]].append((self._round_mark(), chance))
            self._last, self._awaited = slot, self._awaited + 1
            if self._is_contextual:
                self._last_round = (
                    contexts.copy_of(self._steps.context) if self._awaited == 1 else None
                )
            return names[slot]

    def update(
        self,
        arm: Any,
        reward: float,
        context: Any = None,
        *,
        probability: float | None = None,
        among: Any = None,
        arm_features: Any = None,
    ) -> None:
        """Tell the policy what ``arm`` paid, with what ``choose`` was given for it.

        ``probability`` is the one that the arm had then. Only Exp3 and its kin use it, and they
        remember it for their own choices.
        """
        with self._lock:
            slot, record, is_limited = self._roster.slot(arm), self._record, False
            if self._is_strict and slot != self._last:
                raise InputError(
                    "this policy can only be told about the arm that it has just chosen"
                )
            scaled = (self._terms.checked_reward(reward) - record.offset) * record.factor
            chance = 1.0 if probability is None else checked_probability(probability)
            if context is among is arm_features is None:
                is_limited = self._is_contextual and self._show_again(slot)
            else:
                is_limited = self._show(context, among, arm_features, is_choice=False)
                if not self._steps.context.offered[slot]:
                    raise InputError(f"{arm!r} is not among the arms that were on offer")
            if self._chances is not None:
                chance = self._take_chance(self._chances.get(arm), probability and chance)
            self._steps.learn(slot, scaled, chance, is_limited)
            self.pulls, self._last = self.pulls + 1, -1
            self._awaited -= self._awaited > 0

    def probabilities(
        self, context: Any = None, *, among: Any = None, arm_features: Any = None
    ) -> "pd.Series":
        """Each arm's probability of being the next choice. It changes nothing."""
        import pandas as pd

        with self._lock:
            chances = self._probabilities(context, among, arm_features)
            arms = pd.Index(self._roster.names, name="arm", tupleize_cols=False)
        return pd.Series(chances, arms, name="probability")

    def choose_with_probability(
        self, context: Any = None, *, among: Any = None, arm_features: Any = None
    ) -> tuple[Any, float]:
        """A choice and the probability that it had, for a log. No update can come between them."""
        with self._lock:
            chances = self._probabilities(context, among, arm_features)
            arm = self.choose(context, among=among, arm_features=arm_features)
            return arm, max(float(chances[self._last]), LEAST_CHANCE)

    def add_arm(self, arm: Any, prior: tuple[float, int] | None = None) -> None:
        """Bring in an arm that the policy knows nothing of, or only a ``prior`` (mean, pulls)."""
        with self._lock:
            (name,), names = arm_names([arm]), self._roster.names
            if name in self._roster.slots:
                raise InputError(f"{arm!r} is one of the arms already")
            steps = self._carried_over(range(len(names)), len(names) + 1)
            if prior is not None:
                self._teach(steps, {len(names): prior})
            self._steps, self._last_round = steps, None
            self._roster = Roster([*names, name], self._roster.retired - {name})

    def retire_arm(self, arm: Any) -> None:
        """Never choose this arm again, and forget it."""
        with self._lock:
            slot, names = self._roster.slot(arm), self._roster.names
            kept = [other for other in range(len(names)) if other != slot]
            if not kept:
                raise InputError(f"{arm!r} is the last arm: add another before it is retired")
            self._steps, self._last_round = self._carried_over(kept, len(kept)), None
            self._roster = Roster([names[other] for other in kept], {*self._roster.retired, arm})
            (self._chances or {}).pop(arm, None)

    def warm_start(
        self,
        log: Any,
        *,
        arm: str | None = None,
        reward: str | None = None,
        probability: str | None = None,
        features: Iterable[str] = (),
        **reading: Any,
    ) -> None:
        """Learn every row of a DataFrame or a file, in order. Usual names are found unasked."""
        from bandits.logs.columns import Named
        from bandits.service.experience import logged_rows

        with self._lock:
            if self._is_strict or self._is_infinite:
                raise InputError(f"{self._terms.policy.label} learns only from its own choices")
            named = Named(arm, reward, probability, tuple(features))
            needs_chances = self._chances is not None
            rows = logged_rows(log, self._terms, self._roster, named, needs_chances, **reading)
            rows.outcomes[:, 0] = (rows.outcomes[:, 0] - self._record.offset) * self._record.factor
            self._steps.context.offered[:] = True
            self._steps.learn_rows(*rows)
            self.pulls += len(rows.arms)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that ``load`` needs as one JSON file, which is replaced whole or not at all."""
        with self._lock:
            roster, label = self._roster, self._terms.policy.label
            try:
                counts = self.pulls, int(self._last), self._awaited, roster.drawn, self._is_infinite
                body = saved.stated(self._terms) | {
                    "arms": encoded([roster.names, sorted(roster.retired, key=repr)]),
                    "counts": counts,
                    "chances": encoded(dict(self._chances or {})),
                    "state": saved.state_of(self._steps),
                }
                self._from_saved(body, self._terms.policy, self._terms.compiled)  # as a trial
            except InputError as error:
                raise InputError(f"{label} cannot be saved: {error}") from None
            write_state(Path(path), saved.FORMAT, saved.VERSION, body)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], policy: Player, *, compiled: bool | None = None
    ) -> Self:
        """Carry on from ``save``, with the same draws. The file holds no code: give the policy."""
        body = read_state(Path(path), saved.FORMAT, saved.VERSION)
        if not isinstance(policy, Player):
            raise InputError(f"load needs the policy that was saved, not {policy!r}")
        try:
            return cls._from_saved(body, policy, compiled)
        except InputError as error:
            raise InputError(f"Cannot load {path}: {error}") from None
        except (KeyError, IndexError, TypeError, ValueError):
            raise InputError(f"{path} is damaged: a part of it is missing or malformed") from None

    @classmethod
    def _from_saved(cls, body: Any, policy: Player, compiled: bool | None) -> Self:
        live, (names, retired) = cls.__new__(cls), decoded(body["arms"], None)
        terms = saved.terms_from(body, policy, compiled)
        *counts, drawn, is_infinite = body["counts"]
        live._begin(terms, None if is_infinite else names, np.random.default_rng())
        saved.restore(live._steps, body["state"])
        live.pulls, live._last, live._awaited = counts
        live._roster = Roster(names, retired, drawn)
        if live._chances is not None:
            live._chances.update(decoded(body["chances"], None))
        return live

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:  # a copy, since it is read after the lock is let go
            return copy.deepcopy(vars(self) | {"_lock": None})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _show(self, features: Any, among: Any, arm_features: Any, is_choice: bool = True) -> bool:
        """Fill in the policy's context. Says whether an arm is left out."""
        context, terms = self._steps.context, self._terms
        self._is_shown = True
        is_limited = contexts.show_offer(context, among, self._roster)
        if is_limited and is_choice and not self._is_contextual:
            self._require("choice_probabilities", "choose among some of the arms")
        contexts.show_features(context, features, terms.feature_names)
        contexts.show_arm_features(context, arm_features, self._roster)
        self._is_shown = is_limited or terms.features + terms.arm_features > 0
        return is_limited

    def _show_again(self, slot: int) -> bool:
        """For an update with no context, which only the one choice that is awaited may have."""
        if self._last_round is None or self._awaited != 1 or slot != self._last:
            raise InputError("give update the context in which this arm was chosen")
        for name in "features", "arm_features", "offered":
            getattr(self._steps.context, name)[:] = getattr(self._last_round, name)
        return not self._last_round.offered.all()

    def _round_mark(self) -> int:
        """Tells apart choices of one arm that were made in different contexts."""
        context = self._steps.context
        arrays = (context.features, context.arm_features, context.offered)
        return zlib.crc32(b"".join(a.tobytes() for a in arrays)) if self._is_contextual else 0

    def _take_chance(self, awaited: Awaited | None, given: float | None) -> float:
        """The probability that an update's choice had: as given, or else the oldest like it."""
        mark = self._round_mark()
        for entry in awaited or ():
            if awaited and entry[0] == mark and (given is None or math.isclose(given, entry[1])):
                awaited.remove(entry)
                return entry[1]
        if given is None:
            raise InputError(
                f"{self._terms.policy.label} can only be told about an arm that it has just "
                "chosen, or is waiting for in that context, unless it is given probability="
            )
        return given

    def _probabilities(self, features: Any, among: Any, arm_features: Any) -> Any:
        self._require("choice_probabilities", "give its probabilities")
        return self._steps.chances(self._show(features, among, arm_features))

    def _draw(self) -> tuple[int, float]:
        slot, flags = self._steps.plan()
        if slot == len(self._roster.names) or (
            flags & NEW_ARM and 0 <= slot < len(self._roster.names)
        ):
            self._roster.draw(slot)
        return slot, 1.0

    def _carried_over(self, kept: Iterable[int], count: int) -> Steps:
        self._require("carry_over", "gain or lose an arm")
        old, steps = self._steps.play, self._terms.begin(count, np.random.default_rng(0))[0]
        new = steps.play
        steps.policy.carry_over(old.state, new.state, np.array(list(kept)))
        new.t, new.rng = old.t, old.rng
        steps.play = new
        return steps

    def _teach(self, steps: Steps, priors: dict[int, Any]) -> None:
        from bandits.service.experience import teach_priors

        teach_priors(steps, self._terms, self._record, priors)

    def _require(self, method: str, deed: str) -> None:
        if self._is_infinite:
            raise InputError(f"with infinitely many arms, a policy cannot {deed}")
        if not self._steps.policy._offers(method):
            raise InputError(
                f"{self._terms.policy.label} cannot {deed}: that takes a method {method}, as "
                "Thompson, LinUCB and SquareCB have"
            )


def _awaiting() -> Awaited:
    return collections.deque(maxlen=_MOST_AWAITED)
