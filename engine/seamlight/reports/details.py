"""What the examiner tells the report. All of it is optional."""

import json
from dataclasses import dataclass, replace
from typing import Literal

import msgspec

from seamlight.cases.case import Case
from seamlight.core.storage import home, staged
from seamlight.errors import SeamlightError

EXPORTED = "exported a report"


@dataclass(frozen=True)
class Details:
    laboratory: str = ""
    examiner: str = ""
    logo: str = ""
    paper: Literal["a4", "letter"] = "a4"
    case_number: str = ""
    requester: str = ""
    scope: str = ""
    opinion: str = ""


def remember(details: Details) -> None:
    """Keeps what belongs to the laboratory, and nothing that belongs to a case or to one examiner."""
    with staged(home() / "laboratory.json") as draft:
        draft.write_bytes(msgspec.json.encode(Details(details.laboratory, logo=details.logo, paper=details.paper)))


def recall(case: Case) -> Details:
    """The laboratory's details, and this case's from its last report. The examiner and opinion are never filled in."""
    path = home() / "laboratory.json"
    try:
        details = msgspec.json.decode(path.read_bytes(), type=Details) if path.exists() else Details()
    except msgspec.DecodeError as error:
        raise SeamlightError(f"{path} is damaged; delete it and enter the laboratory's details again") from error
    exports = [entry for entry in case.audit_log() if entry["action"] == EXPORTED]
    last = json.loads(exports[-1]["details"]) if exports else {}
    return replace(
        details, examiner="", opinion="", **{name: last.get(name, "") for name in ("case_number", "requester", "scope")}
    )
