"""What nearest neighbours remembers: the labelled rows, and those nearest to each row."""

from dataclasses import dataclass

import numpy as np

import sims
from active.features.rows import Rows
from active.learners.labelled import Labelled
from sims import Floats, Ints


@dataclass
class Neighbours(sims.State):
    """Each row's nearest labelled entries so far, nearest first."""

    compared: Ints  # with how many entries
    entries: Ints
    distances: Floats  # squared

    def offer(self, at: int, entry: int, distance: float) -> None:
        """Put an entry in its place among a row's neighbours. Of equals, the earliest is first."""
        k, distance = self.entries.shape[1], max(distance, 0.0)
        rank = min(self.compared[at], k)
        while rank > 0:
            other, its_distance = self.entries[at, rank - 1], self.distances[at, rank - 1]
            if distance > its_distance or (distance == its_distance and entry > other):
                break
            if rank < k:
                self.entries[at, rank], self.distances[at, rank] = other, its_distance
            rank -= 1
        if rank < k:
            self.entries[at, rank], self.distances[at, rank] = entry, distance
        self.compared[at] += 1


@dataclass
class NeighboursModel(sims.State):
    pool: Rows
    known: Labelled
    neighbours: Neighbours


def no_neighbours(places: int, k: int) -> Neighbours:
    entries = np.empty((places, k), np.int64)
    return Neighbours(np.zeros(places, np.int64), entries, np.empty((places, k)))
