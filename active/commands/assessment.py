"""Say how good the model seems, beside a guess that ignores the features."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from active.commands.models import Validation, misses_of
from active.commands.tags import tag_columns
from active.screening import screening_p_value
from sims.results.estimates import mean_of

_ENOUGH_EVIDENCE = 0.05


def validation_sentences(found: dict[str, Validation], are_tags: bool) -> list[str]:
    """The model in use comes first."""
    (name, own), *others = found.items()
    scores = {
        each: _score(result.predictions, result.labels, are_tags) for each, result in found.items()
    }
    guess = _guess(own.labels)
    model = f"{name} model" if name else "model"
    said = f"Cross-validated on {len(own.labels):,} labels, the {model} {scores[name]}"
    said += "".join(f"; the {other} one {scores[other]}" for other, _ in others)
    said += f". {_guessing(guess, own.labels, are_tags)}"
    guess_misses = misses_of(np.full(len(own.labels), guess), own.labels)
    gain = mean_of(guess_misses - misses_of(own.predictions, own.labels), "")
    if gain.interval()[0] > 0:
        return [said]
    return [said, "So far the model is not clearly better than that guess."]


def audit_sentence(predicted: NDArray[Any], true: NDArray[Any], taught: NDArray[Any]) -> str:
    misses, count = misses_of(predicted, true), len(true)
    if true.dtype.kind == "f":
        ends = np.sqrt(np.maximum(mean_of(misses, "").interval(), 0))
        interval = "{:.3g} to {:.3g}".format(*ends)
    else:  # Clopper and Pearson's
        right = count - misses.sum()
        low = betaincinv(right, count - right + 1, 0.025) if right else 0.0
        high = betaincinv(right + 1, count - right, 0.975) if right < count else 1.0
        interval = f"{low:.0%} to {high:.0%}"
    return (
        f"On {count:,} audit rows, which it does not learn from, the model "
        f"{_score(predicted, true, False)} (95% interval {interval}). "
        + _guessing(_guess(true if true.dtype.kind != "f" else taught), true, False)
    )


def screening_sentence(
    is_relevant: NDArray[np.bool_], own: int, records: int, recall: float
) -> str:
    """The first ``own`` labels were in the input, so their order is not known."""
    before, found = int(is_relevant[:own].sum()), int(is_relevant.sum())
    said = f"Found {found:,} relevant among {len(is_relevant):,} of {records:,} rows."
    if own == len(is_relevant):
        return f"{said} The stopping test needs the batches, in their order, after --labels."
    chance = screening_p_value(is_relevant[own:], records - own, recall / 100, before)
    advice = (
        "it is usual to stop here" if chance < _ENOUGH_EVIDENCE else "go on until it is below 0.05"
    )
    return (
        f"{said} The test that recall is under {recall:g}% gives p = {chance:.3g}: {advice}. "
        "It is a test, and no guarantee."
    )


def _score(predicted: NDArray[Any], true: NDArray[Any], are_tags: bool) -> str:
    miss = misses_of(predicted, true).mean()
    if true.dtype.kind == "f":
        return f"has a root mean square error of {miss**0.5:.3g}"
    if not are_tags:
        return f"is right {1 - miss:.0%} of the time"
    ours, theirs = np.split(
        np.array([*tag_columns(np.append(predicted, true)).values()]), 2, axis=1
    )
    f1 = 2 * (ours & theirs).sum() / max(ours.sum() + theirs.sum(), 1)
    return f"has the whole list right {1 - miss:.0%} of the time (F1 of tags {f1:.2f})"


def _guess(labels: NDArray[Any]) -> Any:
    return labels.mean() if labels.dtype.kind == "f" else Counter(labels).most_common(1)[0][0]


def _guessing(guess: Any, true: NDArray[Any], are_tags: bool) -> str:
    what = "the mean" if true.dtype.kind == "f" else f"the commonest class, {guess!r},"
    return f"Always guessing {what} {_score(np.full(len(true), guess), true, are_tags)}."
