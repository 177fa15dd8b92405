"""Why something was not assessed, in words. They lie below `reports.wording` because a finding's text is stored."""

from seamlight.analysis.results import Cap
from seamlight.faces.records import Decline

REASONS: dict[Decline | Cap, str] = {
    Decline.NO_FACE: "no face found",
    Decline.SMALL: "face too small",
    Decline.BLURRED: "face too blurred",
    Decline.DARK: "face too dark or washed out",
    Decline.TURNED: "face turned away or covered",
    Decline.CUT_OFF: "face cut off by the frame",
    Decline.UNFAMILIAR: "not like a plain photograph of a person",
    Decline.DAMAGED: "picture damaged",
    Decline.EXCLUDED: "excluded by the examiner",
    Cap.PARTLY_ASSESSED: "partly assessed",
}
