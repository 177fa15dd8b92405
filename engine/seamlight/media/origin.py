"""When, where and with what camera a file's tags say that it was made."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from fractions import Fraction

from seamlight.media.facts import Tag

_DATE_TAG = re.compile(
    r"DateTime(Original|Digitized)?|CreateDate|DateCreated|creation[_ ]time|(.*\.)?creationdate|date", re.I
)
_DATE = re.compile(r"(\d{4})[-:]?(\d\d)[-:]?(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?")
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:/\d+)?")
_ISO_6709 = re.compile(r"([+-]\d\d(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?![\d.])")  # in degrees, as phones write it
_LAST_UNSET_YEAR = 1980  # a clock that was never set gives 1904, 1970 or 1980


def earliest_date(tags: Iterable[Tag]) -> str:
    """As written, without its time zone, since most tags name none. Empty if there is none."""
    dates = []
    for tag in tags:
        if _DATE_TAG.fullmatch(tag.name) and (found := _DATE.match(tag.value)):
            with suppress(ValueError):
                date = datetime.strptime(" ".join(found.groups("00")), "%Y %m %d %H %M %S")
                dates += [date] if date.year > _LAST_UNSET_YEAR else []
    return min(dates).isoformat(" ") if dates else ""


def place_in(tags: Iterable[Tag]) -> str:
    """Latitude and longitude in degrees. Empty if there are none, or they make no sense."""
    named = _by_name(tags)
    if found := _ISO_6709.match(named.get("iso6709") or named.get("location", "")):
        north, east = map(float, found.groups())
    else:
        try:
            north, east = (_degrees(named, name) for name in ("gpslatitude", "gpslongitude"))
        except KeyError, ValueError, ArithmeticError:
            return ""
    if abs(north) > 90 or abs(east) > 180 or not (north or east):  # a camera with no fix writes zeros
        return ""
    return f"{abs(north):.5f}° {'NS'[north < 0]}, {abs(east):.5f}° {'EW'[east < 0]}"


def camera_in(tags: Iterable[Tag]) -> str:
    make, model = (" ".join(_by_name(tags).get(name, "").split()) for name in ("make", "model"))
    return model if model.lower().startswith(make.lower()) else f"{make} {model}".strip()


def _by_name(tags: Iterable[Tag]) -> dict[str, str]:
    """The first of each, without a prefix such as com.apple.quicktime."""
    return {tag.name.rpartition(".")[2].lower(): tag.value for tag in reversed(list(tags))}


def _degrees(named: dict[str, str], name: str) -> float:
    """EXIF gives the hemisphere a tag of its own, and XMP a letter at the end."""
    side, parts = (named.get(f"{name}ref") or named[name][-1]).upper(), _NUMBER.findall(named[name])
    if side not in ("N", "S", "E", "W") or not 0 < len(parts) <= 3:
        raise ValueError
    return float(sum(Fraction(part) / 60**place for place, part in enumerate(parts))) * (-1 if side in "SW" else 1)
