"""One spelling for each class or name, however it was typed on each row."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sims.report.phrases import some
from sims.tables.cells import CellError, Cells, Texts, shown


def unify(
    files: Sequence[Cells], case: str | None, notes: list[str], asks: bool = True
) -> tuple[NDArray[np.int64], Texts]:
    """The texts of these files, end to end, as codes and the commonest spelling of each.

    Spacing, width and a last full stop never count. Case does not count where the odd spellings
    are rare. Where several are common in one file they may be different things, as AA, Aa and aa
    are. That raises `CellError`; or, if ``asks`` is False, they are kept apart.
    """
    coded = pa.concat_arrays(files).dictionary_encode()
    codes = coded.indices.to_numpy()
    typed = [unicodedata.normalize("NFC", text) for text in coded.dictionary.to_pylist()]
    parts = np.split(codes, np.cumsum([len(texts) for texts in files[:-1]], dtype=int))
    counts = np.array([np.bincount(part, minlength=len(typed)) for part in parts])
    alike: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for code in np.argsort(-counts.sum(axis=0), kind="stable").tolist():
        alike[key_of(typed[code], case)][key_of(typed[code], "keep")].append(code)
    meant = np.arange(len(typed))
    for cases in (list(each.values()) for each in alike.values()):
        if len(cases) == 1 or case == "merge" or not _are_common(counts, cases):
            cases = [[code for each in cases for code in each]]
        elif asks:
            others = some([shown(typed[each[0]]) for each in (cases[0], *cases[2:])])
            complaint = f"differs only in case from {others}, and is too common to be a typo"
            option = "pass --case merge if they are one, or --case keep if they are not"
            raise CellError(codes == cases[1][0], f"{complaint}; spell them apart or alike", option)
        for each in cases:
            if len(each) > 1:
                meant[each] = each[0]
    spelt = np.array(typed, object)[meant]
    if len(merged := np.flatnonzero(spelt != np.array(typed, object))):
        old, new = typed[merged[0]], typed[meant[merged[0]]]
        option = "; --case keep tells cases apart" * (key_of(old, "keep") != key_of(new, "keep"))
        notes.append(
            f"Names that differ only as {shown(old)} and {shown(new)} do are taken for one{option}."
        )
    places: dict[str, int] = {}
    recoded = np.array([places.setdefault(text, len(places)) for text in spelt], np.int64)
    return recoded[codes], np.array([*places], object)


def key_of(spelling: str, case: str | None) -> str:
    key = " ".join(unicodedata.normalize("NFKC", spelling).split())
    if len(key) < 2 and case != "merge":  # single letters, as in handwriting, differ by their case
        return key
    return (key if case == "keep" else key.casefold()).removesuffix(".")


def _are_common(counts: np.ndarray, cases: list[list[int]]) -> bool:
    """Whether, in some file, two cases are each too frequent for a typo, or none has half."""
    uses = np.column_stack([counts[:, each].sum(axis=1) for each in cases])
    shares = uses / np.maximum(uses.sum(axis=1, keepdims=True), 1)
    is_common = ((uses >= 3) & (shares >= 0.1)) | ((uses >= 2) & (shares >= 0.3))
    return bool(
        ((is_common.sum(axis=1) > 1) | (uses.any(axis=1) & (shares.max(axis=1) < 0.5))).any()
    )
