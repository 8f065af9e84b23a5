"""Read a log in Vowpal Wabbit's text, for ``--cb`` or for ``--cb_adf``."""

import itertools
import math
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bandits.contextual.protocol import LARGEST
from bandits.logs.log import MOST_ARMS, MOST_FEATURES, Log, check_size
from sims import Floats, InputError

_LABEL = r"[^\s:|]+:[^\s:|]+:[^\s:|]+"
_START = re.compile(r"(?m)^[ \t]*(?:shared\b[^|\n]*|\d+:[-+.\deE]+:[-+.\deE]+[^|\n,;]*)\|")


def is_vowpal_wabbit(start: str) -> bool:
    """From the start of a file. A table may be parted by bars too, but has no labels."""
    return bool(re.match(r"\s*(?:shared\b|\d|\|)", start) and _START.search(start))


class _Features:
    """The features of many lines, kept sparse until it is known which are the commonest."""

    def __init__(self) -> None:
        self.names: dict[tuple[str, str], int] = {}
        self._rows, self._columns, self._values = array("q"), array("i"), array("d")

    def add(self, row: int, text: str) -> None:
        for part in text.split("|"):
            words = part.split()
            space, scale = _named_value(words.pop(0)) if part[:1].strip() else ("", 1.0)
            for name, value in map(_named_value, words):
                self._rows.append(row)
                self._columns.append(self.names.setdefault((space, name), len(self.names)))
                self._values.append(scale * value)

    def dense(self, rows: int, most: int) -> Floats:
        columns = np.asarray(self._columns)
        kept = np.sort(np.argsort(-np.bincount(columns), kind="stable")[:most])
        places = np.full(len(self.names), -1, np.int32)
        places[kept] = np.arange(len(kept))
        matrix, is_kept = np.zeros((rows, len(kept))), places[columns] >= 0
        cells = np.asarray(self._rows)[is_kept], places[columns[is_kept]]
        np.add.at(matrix, cells, np.asarray(self._values)[is_kept])
        return matrix


class _Reader:
    def __init__(self) -> None:
        self.shared, self.own = _Features(), _Features()
        self.arms, self.rewards, self.chances = array("q"), array("d"), array("d")
        self.offers: list[list[int]] = []  # for ``--cb``, the actions that a line lists
        self.counts = array("q")  # for ``--cb_adf``, the arms of each round
        self.own_rows = self.unlabelled = self.line = 0

    def take_line(self, line: str) -> None:
        """Of ``--cb``."""
        words, features = _parted(line)
        labels = [word for word in words if ":" in word]
        self.unlabelled += not labels
        if labels:
            self.shared.add(len(self.arms), features)
            self._take_label(labels, action := int(labels[0].partition(":")[0]))
            self.offers.append([action, *(int(word) for word in words if word.isdecimal())])

    def take_round(self, lines: list[tuple[int, str]]) -> None:
        """Of ``--cb_adf``."""
        parts = []
        for self.line, text in lines:
            parts.append((self.line, *_parted(text)))
        shared = parts.pop(0) if parts[0][1][:1] == ["shared"] else None
        labelled = [place for place, part in enumerate(parts) if any(":" in w for w in part[1])]
        self.unlabelled += not labelled
        if not labelled:
            return
        self.line = parts[labelled[-1]][0]
        row = len(self.arms)
        self._take_label([w for k in labelled for w in parts[k][1] if ":" in w], labelled[0] + 1)
        if shared:
            self.line = shared[0]
            self.shared.add(row, shared[2])
        for self.line, words, features in parts:
            if words[:1] == ["shared"]:
                raise ValueError("a shared line should follow a blank one")
            self.own.add(self.own_rows, features)
            self.own_rows += 1
        self.counts.append(len(parts))

    def _take_label(self, labels: list[str], action: int) -> None:
        if len(labels) > 1 or not re.fullmatch(_LABEL, labels[0]):
            raise ValueError("a round should have one label, action:cost:probability")
        cost, chance = map(_number, labels[0].split(":")[1:])
        if not 0 < chance <= 1:
            raise ValueError(f"{chance:g} is not a probability in (0, 1]")
        self.arms.append(action)
        self.rewards.append(0.0 - cost)
        self.chances.append(chance)


def vowpal_wabbit_log(path: Path, text: str) -> Log:
    reader = _Reader()
    is_adf = re.search(r"(?m)^[ \t]*shared\b", text) or _has_rounds(text)
    try:
        for lines in _groups(text):
            if is_adf:
                reader.take_round(lines)
            for reader.line, line in () if is_adf else lines:
                reader.take_line(line)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path.name}, line {reader.line}: {error}.") from None
    if not (rows := len(reader.arms)):
        raise InputError(f"{path.name} has no line with a label, action:cost:probability")
    most = MOST_FEATURES // 5
    widths = [min(len(each.names), most) for each in (reader.shared, reader.own)]
    if is_adf:
        names = np.arange(1, max(reader.counts) + 1)
    else:
        names = np.unique([action for listed in reader.offers for action in listed])
    check_size(path.name, rows, len(names), *widths)
    own, offered = np.zeros((rows, len(names), widths[1])), np.ones((rows, len(names)), bool)
    if is_adf:
        offered = names <= np.asarray(reader.counts)[:, None]
        own[offered] = reader.own.dense(reader.own_rows, most)
    for row, listed in enumerate(reader.offers):
        if len(listed) > 1:
            offered[row] = np.isin(names, listed)
    notes = [f"{path.name} is Vowpal Wabbit's text. A reward is minus a cost."]
    notes += ["An arm is named by its place among the lines of its round."] * bool(is_adf)
    notes += [f"Rounds with no label, left out: {reader.unlabelled:,}."] * bool(reader.unlabelled)
    if max(len(reader.shared.names), len(reader.own.names)) > most:
        notes.append(f"Only the {most} commonest features of rounds, and of arms, are used.")
    return Log(
        path.name,
        [*map(str, names)],
        names.searchsorted(reader.arms),
        np.array(reader.rewards),
        np.array(reader.chances),
        reader.shared.dense(rows, most),
        own,
        None if offered.all() else offered,
        notes=notes,
    )


def _has_rounds(text: str) -> bool:
    """Whether blank lines part it into groups, each of several lines with at most one label."""
    groups = [*itertools.islice(_groups(text[:1_000_000]), 100)]
    labels = [sum(":" in line.partition("|")[0] for _, line in group) for group in groups]
    return max(labels) <= 1 < max(map(len, groups))


def _groups(text: str) -> Iterator[list[tuple[int, str]]]:
    """Numbered lines, between blank ones. A very long group comes in parts."""
    lines: list[tuple[int, str]] = []
    for number, found in enumerate(re.finditer(r"(?m)^.*$", text), 1):
        lines += [(number, found[0])] * bool(found[0].strip())
        if lines and (not found[0].strip() or len(lines) > 2 * MOST_ARMS):
            yield lines
            lines = []
    if lines:
        yield lines


def _parted(line: str) -> tuple[list[str], str]:
    """The words before the first bar, less any tag, and the text after it."""
    head, bar, features = line.partition("|")
    if not bar:
        raise ValueError("it has no | before its features")
    words = head.split()
    is_tagged = bool(head[-1:].strip()) and ":" not in words[-1] and words != ["shared"]
    return [word for word in words[: len(words) - is_tagged] if word[0] != "'"], features


def _named_value(word: str) -> tuple[str, float]:
    name, colon, value = word.partition(":")
    return name, _number(value) if colon else 1.0


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) <= LARGEST:
        raise ValueError(f"{text!r} is not a number within ±1e100")
    return value
