"""Check an array, sparse matrix, table or list of documents, and make a matrix of it."""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sims import InputError, tables
from sims.numerics.draws import mixed
from sims.tables.features import Coding, choose_coding

if TYPE_CHECKING:
    from sims.tables import Roles

_LARGEST = 1e50  # fourth powers and their sums must stay finite
_SHORTEST_INDEX = 20
_ROWS_FOR_SIZES, _UNEVEN = 200, 300

_USE_TEXT = "To learn from raw text, name its column with --text or text=, or pass it as X."


@dataclass(frozen=True)
class Features:
    """Features before any scaling, so that nothing in them has been fitted to the rows."""

    matrix: Any  # a C-ordered array, NaN where a cell is empty, or a CSR matrix
    convert: Callable[[Any], Any]  # makes the same matrix of further rows
    is_measured: NDArray[np.bool_] | None = None  # the columns to standardise, if not all
    is_text: bool = False  # the matrix counts words
    notes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of the features, if they came from named columns
    raw: Any = None  # the documents or DataFrame, for a Pipeline that makes its own features
    wording: NDArray[np.uint64] | None = None  # a hash of each row's text, which only ``raw`` holds

    @property
    def count(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.matrix, np.ndarray)

    @functools.cached_property
    def has_negatives(self) -> bool:
        values = self.matrix.data if self.is_sparse else self.matrix
        return bool(np.fmin.reduce(values, axis=None, initial=0) < 0)

    @functools.cached_property
    def is_uneven(self) -> bool:
        """Whether some column of a dense table is far larger than the typical one."""
        if self.is_sparse:
            return False
        sample = self.matrix[:: 1 + self.count // _ROWS_FOR_SIZES]
        sizes = np.fmax.reduce(np.abs(sample), axis=0, initial=0)
        return bool(sizes.any() and sizes.max() > _UNEVEN * max(np.median(sizes[sizes > 0]), 1))


def encode(X: Any, is_read_raw: bool = False) -> Features:
    """The features of whatever a user may pass as X, for a learner that may read it raw."""
    if isinstance(X, Features):
        return X
    if hasattr(X, "columns"):
        frame = as_raw(X)
        if is_read_raw:
            return _encode_for_pipeline(frame)
        return replace(encode_columns(tables.Roles(tables.as_table(frame))), raw=frame)
    if _are_documents(X):
        return encode_documents(X)
    matrix = _as_matrix(X)
    is_sparse = not isinstance(matrix, np.ndarray)
    convert = functools.partial(_more_numbers, matrix.shape[1], is_sparse)
    return Features(matrix, convert, notes=() if is_sparse else _index_notes(matrix))


def raw_of(X: Any) -> Any:
    """The documents or DataFrame that ``X`` is or holds, or None."""
    if isinstance(X, Features):
        return X.raw
    return as_raw(X) if hasattr(X, "columns") or _are_documents(X) else None


def encode_columns(roles: "Roles", kept: Any = (), categorical: Any = ()) -> Features:
    """The features in the columns of a file or a DataFrame that have no other role."""
    if not len(table := roles.table):
        raise InputError("the table has no rows")
    coding = choose_coding(roles, kept, categorical, _USE_TEXT)
    matrix, convert = _as_matrix(coding.matrix(table)), functools.partial(_more_columns, coding)
    return Features(
        matrix, convert, coding.is_measured, notes=tuple(coding.notes), names=coding.names
    )


def _encode_for_pipeline(frame: Any) -> Features:
    """A Pipeline picks its own columns and may read free text, so that text tells rows apart."""
    from pandas.util import hash_array

    table = tables.as_table(frame)
    texts = [column for column in table.columns if table.kind(column) == "text"]
    wording = np.zeros(len(table), np.uint64)
    for column in texts:
        wording = mixed(wording + hash_array(table.text(column)))
    return replace(encode_columns(tables.Roles(table), texts), notes=(), raw=frame, wording=wording)


def encode_documents(documents: Any) -> Features:
    """Counts of lower-case words of two or more letters or digits."""
    from sklearn.feature_extraction.text import CountVectorizer

    vectoriser, texts = CountVectorizer(dtype=np.float64), as_raw(documents)
    try:
        counts = vectoriser.fit_transform(texts)
    except ValueError:
        raise InputError("the documents hold no word of two or more characters") from None
    counts.sort_indices()
    return Features(counts, functools.partial(_more_documents, vectoriser), is_text=True, raw=texts)


def as_raw(X: Any) -> Any:
    """A DataFrame, or an array of documents with empty ones for any that are missing."""
    if hasattr(X, "columns"):
        return X if hasattr(X, "items") else X.to_pandas()
    return np.array([each if isinstance(each, str) else "" for each in X], object)


def _more_numbers(width: int, is_sparse: bool, X: Any) -> Any:
    matrix = _as_matrix(X)
    if matrix.shape[1] != width:
        raise InputError(f"X should have {width:,} columns, as before, not {matrix.shape[1]:,}")
    if is_sparse == isinstance(matrix, np.ndarray):
        from scipy.sparse import csr_matrix

        return _as_matrix(csr_matrix(matrix)) if is_sparse else matrix.toarray()
    return matrix


def _more_columns(coding: Coding, X: Any) -> Any:
    if not hasattr(X, "columns"):
        raise InputError("X should be a DataFrame, as it was before")
    return _as_matrix(coding.matrix(tables.as_table(as_raw(X))))


def _more_documents(vectoriser: Any, X: Any) -> Any:
    if not _are_documents(X):
        raise InputError("X should be a list of documents, as it was before")
    return vectoriser.transform(as_raw(X))


def _are_documents(X: Any) -> bool:
    is_list = isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1
    kind = getattr(getattr(X, "dtype", None), "kind", "O")
    return is_list and kind in "OUT" and any(isinstance(each, str) for each in X)


def _as_matrix(X: Any) -> Any:
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(X):
        matrix = sparse.csr_matrix(X, dtype=np.float64)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        values = matrix.data
    else:
        values = matrix = _as_array(X)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(
            f"X should be a table with a row for each example, not of shape {matrix.shape}"
        )
    # Empty cells are NaN, which only a dense table may have.
    least, most = (np.fmin, np.fmax) if values is matrix else (np.minimum, np.maximum)
    extremes = [float(each.reduce(values, axis=None, initial=0)) for each in (least, most)]
    if not (extremes[0] >= -_LARGEST and extremes[1] <= _LARGEST):
        if values is matrix:
            row, column = np.argwhere(np.abs(values) > np.float64(_LARGEST))[0]
        else:
            at = np.argmin(np.abs(values) <= _LARGEST)
            row, column = np.searchsorted(matrix.indptr, at, "right") - 1, matrix.indices[at]
        raise InputError(
            f"X should be finite, within ±{_LARGEST:g}, but row {row}, column {column} is "
            f"{matrix[row, column]:g}"
        )
    return matrix


def _as_array(X: Any) -> NDArray[Any]:
    try:
        array = np.asarray(X)
        if array.dtype.kind not in "biufO":
            raise TypeError
        return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)
    except (TypeError, ValueError):
        raise InputError(
            "X should be a table of numbers, a sparse matrix, a DataFrame (which may hold "
            "categories) or a list of documents"
        ) from None


def _index_notes(matrix: NDArray[Any]) -> tuple[str, ...]:
    """An array has no names to judge by, so a column that counts its rows is used, but named."""
    if len(matrix) < _SHORTEST_INDEX or matrix.shape[1] == 1:
        return ()
    suspects = np.flatnonzero((np.diff(matrix[:_SHORTEST_INDEX], axis=0) == 1).all(axis=0))
    return tuple(
        f"Column {column} of X goes up by one a row, like an index, and is used as a feature."
        for column in suspects
        if (np.diff(matrix[:, column]) == 1).all()
    )
