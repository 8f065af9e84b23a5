"""One spelling for each class or name, however it was typed on each row."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from sims.tables.cells import Cells


def unify(cells: Cells) -> NDArray[np.object_]:
    """Give cells that differ only in case, spacing, width or a full stop the commonest spelling."""
    encoded = cells.dictionary_encode()
    codes = encoded.indices.to_numpy()
    spellings = encoded.dictionary.to_pylist()
    commonest: dict[str, str] = {}
    unified = np.empty(len(spellings), dtype=object)
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        spelling = unicodedata.normalize("NFC", spellings[code])
        unified[code] = commonest.setdefault(_key(spelling), spelling)
    result: NDArray[np.object_] = unified[codes]
    return result


def _key(spelling: str) -> str:
    key = " ".join(unicodedata.normalize("NFKC", spelling).split())
    # Single letters, as in a table of handwriting, differ by their case.
    return key.casefold().removesuffix(".") if len(key) > 1 else key
