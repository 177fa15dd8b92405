"""The dates that a file's tags give for its making."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from seamlight.media.facts import Tag

_DATE_TAG = re.compile(
    r"DateTime(Original|Digitized)?|CreateDate|DateCreated|creation[_ ]time|(.*\.)?creationdate|date", re.I
)
_DATE = re.compile(r"(\d{4})[-:]?(\d\d)[-:]?(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?")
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
