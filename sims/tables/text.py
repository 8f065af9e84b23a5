"""From a file's bytes, packed or not, to UTF-8 text with Unix line ends."""

import bz2
import codecs
import gzip
import locale
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import charset_normalizer

from sims.errors import InputError
from sims.report.phrases import some
from sims.tables.cells import shown
from sims.tables.limits import MAX_BYTES, check_bytes

# By a pattern for the first bytes. The digit in bzip2's is its level of compression.
_PACKED: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY&SY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NOT_DATA = re.compile(r"(?i)(?:.*/)?(?:__MACOSX/.*|\..*|readme.*|licen[cs]e.*|.*\.(?:md|pdf)|)")


def read_text(path: Path, encoding: str | None = None, notes: list[str] | None = None) -> str:
    """A text file that is not a table, decoded as a table would be. ``notes`` is told how."""
    notes = [] if notes is None else notes
    return as_utf8(path, unpacked(path, None, notes), encoding, notes)[0].decode()


def unpacked(path: Path, member: str | None, notes: list[str]) -> bytes:
    try:
        check_bytes(path, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}; check the path.") from error
    try:
        if data.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if not _NOT_DATA.fullmatch(name)]
                chosen = one_of(path, "file", names, names, member, notes)
                check_bytes(path, archive.getinfo(chosen).file_size)
                return archive.read(chosen)
        for signature, opened in _PACKED.items():
            if re.match(signature, data):
                with opened(path) as file:
                    data = file.read(MAX_BYTES + 1)
                check_bytes(path, len(data))
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as why:
        raise InputError(f"{path.name} cannot be unpacked ({why}); get it again.") from why
    return data


def one_of(
    path: Path, noun: str, names: list[str], full: list[str], asked: str | None, notes: list[str]
) -> str:
    """The sheet or file that was ``asked`` for, or else the only one that is ``full`` of data."""
    if asked is not None:
        full = [name for name in names if name.strip().casefold() == asked.strip().casefold()]
    if len(full) != 1:
        lack = f"has no {noun} {shown(asked)}" if asked else f"has data in {len(full)} {noun}s"
        choice = some([shown(name) for name in full or names])
        raise InputError(f"{path.name} {lack}; choose one of {choice} with --sheet.")
    others = some([shown(name) for name in names if name != full[0]])
    rest = f"; --sheet chooses another: {others}" * bool(others)
    notes.append(f"{path.name}: read the {noun} {shown(full[0])}{rest}.")
    return full[0]


def as_utf8(path: Path, data: bytes, encoding: str | None, notes: list[str]) -> tuple[bytes, bool]:
    """The text, and whether output for Excel should start with a byte-order mark."""
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = None  # the file says, as all that we write from a code page does
    used = _checked(encoding) if encoding else _unicode_form(data) or _code_page()
    needs_mark = used != "utf-8" or data.startswith(codecs.BOM_UTF8)
    # A byte that the encoding lacks is spelt out, so that two names never become one.
    text = data.decode(used, "backslashreplace").removeprefix("\ufeff")
    data = text.encode(errors="backslashreplace").replace(b"\0", b"")
    if b"\r" in data:
        for line_end in (b"\r\r\n", b"\r\n", b"\r"):
            data = data.replace(line_end, b"\n")
    if encoding or not used.startswith("utf"):
        _note_encoding(path, data, used, encoding is None, notes)
    return data, needs_mark


def _unicode_form(data: bytes) -> str | None:
    # Tables are not prose, so judging by language misleads: a one-byte probe turns that off.
    match = charset_normalizer.from_bytes(
        data, 1, 1, float("inf"), ["utf_8", "utf_16"], preemptive_behaviour=False
    ).best()
    return None if match is None else codecs.lookup(match.encoding).name


def _code_page() -> str:
    """The one that this machine's spreadsheets save in."""
    own = codecs.lookup(locale.getencoding()).name
    return "cp1252" if own in ("utf-8", "ascii") else own


def _checked(encoding: str) -> str:
    try:
        b"ab".decode(encoding, "backslashreplace")
    except (LookupError, ValueError):
        raise InputError(f"--encoding {shown(encoding)} is not known; try cp1251.") from None
    return codecs.lookup(encoding).name


def _note_encoding(path: Path, data: bytes, used: str, is_assumed: bool, notes: list[str]) -> None:
    if re.search(rb"[\x01-\x08]", data[:1000]):
        raise InputError(f"{path.name} is not text in {used}; save it as CSV, or pass --encoding.")
    if is_assumed and (odd := re.search(rb"[\x80-\xff]|\\x[89a-f]", data)):
        around = data[max(odd.start() - 30, 0) : odd.start()], data[odd.start() : odd.start() + 60]
        before, after = (re.split(rb'[\n\t,;|"]', part) for part in around)
        cell = (before[-1] + after[0]).decode(errors="ignore")
        notes.append(
            f"{path.name} is not UTF-8, so the code page {used} is assumed: "
            f"line {line_at(data, odd.start())} has {shown(cell)}. If that "
            "looks wrong, name the right one with --encoding, such as cp1250, cp1251 or cp932."
        )
    if stray := re.search(rb"\\x([89a-f][0-9a-f])", data):
        notes.append(
            f"{path.name}, line {line_at(data, stray.start())}: {used} lacks the byte "
            f"0x{stray[1].decode().upper()}, which is kept as {stray[0].decode()}."
        )


def line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1
