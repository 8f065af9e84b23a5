"""Text in the characters that the standard output has."""

import sys
import unicodedata

_SIGNS = {
    "−": "-",
    "×": "x",
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "√": "sqrt ",
    "∞": "inf",
    "…": "...",
}


def encodable(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return "".join(_spelt(each, encoding) for each in text) if not text.isascii() else text


def _spelt(character: str, encoding: str) -> str:
    if character.encode(encoding, "ignore"):
        return character
    if (name := unicodedata.name(character, "")).startswith("GREEK SMALL LETTER "):
        return name.split()[-1].lower()
    plain = unicodedata.normalize("NFKD", character).encode(encoding, "ignore").decode(encoding)
    return _SIGNS.get(character) or plain or "?"
