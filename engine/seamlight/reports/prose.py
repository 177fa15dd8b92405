"""The report's paragraphs. Those on the method are written from the stored run, never from today's defaults."""

from collections import Counter
from collections.abc import Sequence

from seamlight.analysis.outcomes import CONFIRMING_SECONDS, FALSE_ALARM_RATE
from seamlight.analysis.results import Outcome, Rules, Sampling, Settings
from seamlight.analysis.sampling import QUICK_GAPS
from seamlight.analysis.series import WINDOW_SECONDS
from seamlight.models.card import ModelCard
from seamlight.models.scorer import TOLERANCE
from seamlight.reports import wording

WHAT_WAS_DONE = (
    "A computer program looked for faces in each exhibit and gave each face a detector score between 0 and 1. "
    "A higher score means that the face looks more like the forgeries that the program learned from. "
    "The score is a measurement. It is not the chance that the exhibit is forged, and the program makes mistakes "
    "in both directions. What the measurements mean is a matter for the examiner's opinion."
)

LIMITS = (
    (
        "Ordinary processing can raise a score.",
        "Compression, rescaling, noise reduction, sharpening, beauty filters, background blur and retouching "
        "change a face in ways that resemble forgery. So can heavy make-up, a hand or microphone before the face, "
        "and a face filmed from a screen or a print.",
    ),
    (
        "Ordinary processing can also hide a forgery.",
        "Heavy compression and small faces wipe out the traces that the detector looks for.",
    ),
    (
        "The error counts hold only for the sets that they name.",
        "Other cameras, people and kinds of forgery may give more errors. A tool that is absent from those sets "
        "was not tested, and may leave no trace that this detector knows.",
    ),
    (
        "Only faces in the sampled frames were examined.",
        "Sound, bodies, backgrounds, edits between shots and who the person is were not.",
    ),
    (
        "The maps explain; they do not prove.",
        f"Grad-CAM shows {wording.GRAD_CAM.lower()}. {wording.GRAD_CAM_CAVEAT} "
        f"The wavelet maps show {wording.WAVELET.lower()}. {wording.WAVELET_CAVEAT}",
    ),
)

IN_BRIEF = (
    "No run put these above the review threshold, they have no finding of note, and the examiner has not marked them "
    "as of interest. That does not show that they are unaltered. results.json and faces.csv hold their full results. "
    "A date, place or camera is what the file states, which anyone can change."
)

ILLUSTRATIONS = "These videos are in the report's folder. They were encoded again, with overlays, and are not evidence."

STRETCH_NOTE = (
    "From and To are the times of the first and last flagged frame. Each sample also stands for half of the unsampled "
    "time on either side, which gives the time covered. The score is weighted by that time: see the method."
)

NUMBERS = (
    "Every number here follows from results.json and faces.csv. A sample stands for the time from covers_from to "
    "covers_to, and a face is in view from its first sample's to its last's. A stretch's weighted score is "
    "1 / (1 + exp(−m)), where m is the mean of ln(score / (1 − score)) over its rows, each weighted by the time that "
    "it stands for; it is not the plain average of the scores. A face's height is the median face_height of all its "
    "samples in results.json. Scores are rounded to two decimals, and never shown below 0.01 or above 0.99."
)

_SINCE_THE_FIRST_RULES = (
    " That holds across all its streams, pages and pictures. A shorter stretch that stands far above the rest of its "
    "own track raises the track's score to its own. In a video, a track is held just below the review threshold "
    f"unless at least two samples, covering {CONFIRMING_SECONDS:g} seconds, reach it."
)

CHECKING = (
    "SHA256SUMS lists the hash of every other file in this report's folder; the command “sha256sum -c SHA256SUMS” or "
    "“seamlight verify FOLDER” checks them. With the exhibits at hand, “seamlight verify FOLDER --rerun” scores them "
    f"again from the recorded settings and says whether every score comes back within {TOLERANCE}."
)


def meaning(outcome: Outcome) -> str:
    """For the list of all outcomes."""
    also = " A file of which much went unassessed is also inconclusive, however low its score."
    return wording.MEANINGS[outcome] + (also if outcome is Outcome.INCONCLUSIVE else "")


def summary(outcomes: Sequence[Outcome | None], repeated: int = 0) -> str:
    """`repeated` counts the further exhibits that are identical to one of these."""
    counts = Counter(outcomes)
    parts = [f"{counts[outcome]} {label.lower()}" for outcome, label in wording.OUTCOMES.items() if counts[outcome]]
    parts += [f"{counts[None]} not analysed"] if counts[None] else []
    covered = wording.count(len(outcomes), "distinct exhibit" if repeated else "exhibit")
    return f"This report covers {covered}: {', '.join(parts)}." + (f" {repeats(repeated)}" if repeated else "")


def repeats(number: int) -> str:
    are = "is identical to another, and is" if number == 1 else "are identical to others, and are"
    return f"{wording.count(number, 'further file')} {are} not counted again."


def sampling(plan: Sampling) -> str:
    if plan.every_frame:
        return "every frame"
    return ", and ".join(
        [
            "quick pass" if plan.quick else "sampled",
            *(f"every frame from {first} to {last}" for first, last in plan.ranges),
        ]
    )


def method(settings: Settings, card: ModelCard) -> list[str]:
    plan, limits = settings.sampling, settings.thresholds
    first = (
        "In a quick pass, frames {:g} to {:g} seconds apart were searched for faces".format(*QUICK_GAPS)
        if plan.quick
        else f"At least {plan.per_second:g} frame a second and {plan.at_least} frames a clip were searched for faces"
    )
    frames = (
        "Every frame was searched for faces."
        if plan.every_frame
        else f"{first}, and {plan.dense_per_second:g} a second around high scores. "
        "Ranges scored in full are listed with each run."
    )
    aim = f", set for at most {FALSE_ALARM_RATE:.0%} false alarms on unaltered files" if limits.validated else ""
    return [
        f"Each exhibit was opened read-only, checked against its SHA-256 and decoded as a player would show it. "
        f"{frames} Faces were linked from frame to frame into tracks. "
        "Those too small, blurred, dark, turned or covered were not scored. "
        f"Each other face was levelled, cut out at {card.crop.pixels} × {card.crop.pixels} pixels and given a score."
        + (" In video, that also draws on how the face moved over the next moment." if card.crop.motion else ""),
        f"A track's score is the higher of its average and its highest {WINDOW_SECONDS:g} seconds, "
        "each sample counting for the time that it covers. "
        "It is lowered to allow for the length of the video and the number of faces, "
        "since each is another chance of a high score. An exhibit's score is that of its highest track."
        + (_SINCE_THE_FIRST_RULES if settings.rules > Rules.FIRST else ""),
        f"A score of {limits.upper:.3f} or more is above the review threshold{aim}. "
        f"Below {limits.lower:.3f}, no indication is reported. "
        "Between the two, the result is inconclusive. "
        f"The thresholds were set on {limits.basis}. {'' if limits.validated else wording.UNVALIDATED}",
    ]
