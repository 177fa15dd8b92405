"""Making anyone's text printable. PDF/A allows no missing glyph, and a report must not drop a character."""

import unicodedata
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from itertools import chain
from pathlib import Path

import typst
from matplotlib.ft2font import FT2Font

# These would let a name display as something other than what it is.
_DECEPTIVE = "\u202a\u202b\u202c\u202d\u202e\ufeff"


def font_folders() -> list[Path]:
    """DejaVu (Latin, Greek, Cyrillic, Arabic, Hebrew) and Noto CJK. Other scripts use the system's fonts."""
    return [Path(str(files("matplotlib") / "mpl-data/fonts/ttf")), Path(str(files("noto_cjk_sans_jp_regular")))]


@cache
def fonts() -> typst.Fonts:
    return typst.Fonts(font_paths=font_folders())


def printable(text: str) -> str:
    return _escape(text.replace("\r\n", "\n").replace("\t", " "), _is_text)


def typesettable(text: str) -> str:
    """Also spells out, by its code point, any character that no font here can draw."""
    return _escape(printable(text), _has_glyph)


def _escape(text: str, allowed: Callable[[str], bool]) -> str:
    if text.isascii() and text.isprintable():
        return text
    return "".join(each if each == "\n" or allowed(each) else f"[U+{ord(each):04X}]" for each in text)


def _is_text(character: str) -> bool:
    return unicodedata.category(character) not in ("Cc", "Cs", "Co", "Cn") and character not in _DECEPTIVE


@cache
def _has_glyph(character: str) -> bool:
    shipped = [font_folders()[0] / "DejaVuSans.ttf", *font_folders()[1].glob("*.otf")]
    # matplotlib's LastResort font has a placeholder for every character.
    others = (Path(font.path) for font in fonts().fonts() if font.path and "Last Resort" not in font.family)
    return any(_font(path).get_char_index(ord(character)) for path in chain(shipped, others))


@cache
def _font(path: Path) -> FT2Font:
    return FT2Font(str(path))
