"""Figures as bytes, and the names to store them under."""

import io
import re
import threading
import unicodedata
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Text stays text, and ids and metadata do not change from one run to the next.
_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "regretlab", "pdf.fonttype": 42}
_SETTINGS |= {"figure.autolayout": False, "figure.constrained_layout.use": False}
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}
FORMATS = tuple(_METADATA)
_SAVING = threading.Lock()  # matplotlib takes those settings only through its global rcParams


def render(figure: Figure, format: str = "svg") -> bytes:
    """The figure's layout is fixed from here on."""
    stream = io.BytesIO()
    settings = _SETTINGS | {"savefig.format": format}  # whose renderer the layout measures with
    with _SAVING, matplotlib.rc_context(settings), warnings.catch_warnings():
        if format == "svg":  # the viewer's fonts draw it, not matplotlib's
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.set_dpi(200)
        if engine := figure.get_layout_engine():  # left on, it would make savefig draw twice
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(stream, format=format, dpi=200, metadata=_METADATA[format])
    return _compact(stream.getvalue()) if format == "svg" else stream.getvalue()


def slug(text: str) -> str:
    """Safe as part of a file name on any system."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", letters))[:40].rstrip("-")


def _compact(svg: bytes) -> bytes:
    """Halve the size: keep paths to a hundredth of a point, and name the font in few words."""

    def path(found: re.Match[bytes]) -> bytes:
        return re.sub(rb"(?<=\.\d\d)\d+| ?\n", b"", found[0])

    svg = re.sub(rb'<path (?:id="\w+" )?d="[^"]*"', path, svg)
    return re.sub(rb"(?<='DejaVu Sans', )'Bitstream[^;\"<]*(?=sans-serif)", b"Verdana, ", svg)
