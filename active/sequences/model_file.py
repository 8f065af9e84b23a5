"""The weights in a model file of CRFsuite's.

python-crfsuite shows them only through ``Tagger.info``, which parses a text dump that rounds them
to six decimals. So the file is read here, as its ``crf1d_model.c`` lays it out, and one
with any other version or layout is refused.
"""

import struct

import numpy as np

from sims import Floats, InputError

# The magic word, size, kind and version; three counts; where the weights, tags and names start.
_HEADER = struct.Struct("<4sI4sI4x2I3I")
_VERSION = 100
_WEIGHT = np.dtype([("is_transition", "<u4"), ("source", "<u4"), ("tag", "<u4"), ("value", "<f8")])


def weights_in(model: bytes) -> tuple[list[str], list[str], Floats, Floats]:
    """The tags, the features' names, and the weights: features by tags, then tags by tags."""
    _require(len(model) >= _HEADER.size)
    *identity, tags, names, weights_at, tags_at, names_at = _HEADER.unpack_from(model)
    _require(identity == [b"lCRF", len(model), b"FOMC", _VERSION])
    chunk, size, count = struct.unpack_from("<4s2I", model, weights_at)
    _require(chunk == b"FEAT" and size == 12 + count * _WEIGHT.itemsize)
    weights = np.frombuffer(model, _WEIGHT, count, weights_at + 12)
    features, transitions = np.zeros((names, tags)), np.zeros((tags, tags))
    for kind, table in enumerate((features, transitions)):
        own = weights[weights["is_transition"] == kind]
        table[own["source"], own["tag"]] = own["value"]
    return _strings(model, tags_at, tags), _strings(model, names_at, names), features, transitions


def _strings(model: bytes, start: int, wanted: int) -> list[str]:
    """The strings of one of CRFsuite's databases, in the order of their numbers."""
    chunk, count, index_at = struct.unpack_from("<4s12x2I", model, start)
    _require(chunk == b"CQDB" and count == wanted)
    records = np.frombuffer(model, "<u4", count, start + index_at).tolist()
    firsts = (start + record + 8 for record in records)
    return [model[first : model.index(0, first)].decode() for first in firsts]


def _require(is_as_expected: bool) -> None:
    if not is_as_expected:
        raise InputError(
            "this python-crfsuite writes its models in a layout that regretlab cannot read: "
            "pip install python-crfsuite==0.9.12"
        )
