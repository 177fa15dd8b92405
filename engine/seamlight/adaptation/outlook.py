"""Whether a folder is likely to gain, told before any face is scored."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from seamlight.adaptation.checks import FEWEST_EXAMPLES
from seamlight.adaptation.intake import UsableFile
from seamlight.adaptation.lookalikes import lookalike_pairs
from seamlight.adaptation.plan import Outlook
from seamlight.analysis.thresholds import FEWEST_GENUINE
from seamlight.core.arrays import Floats

_PIXELS = 24
_FACE = np.s_[6:20, 6:18]


def outlook_of(folder: Sequence[UsableFile], genuine: Sequence[UsableFile], labels: Mapping[str, bool]) -> Outlook:
    pairs = lookalike_pairs(np.array([_thumbnail(file) for file in (*folder, *genuine)]))
    paired = int(np.sum(pairs[:, 0] < len(folder)))
    tagged = [labels[file.sha256] for file in folder if file.sha256 in labels]
    balanced = 2 * min(tagged.count(False), tagged.count(True))
    found = (
        f"Pairs of files that seem to show one scene: {paired}. Known-genuine files: {len(genuine)}. "
        f"Tagged in the case: {tagged.count(False)} known genuine and {tagged.count(True)} known altered."
    )
    if paired >= FEWEST_EXAMPLES:
        verdict = "Likely to gain, if those pairs are originals and their altered copies."
    elif len(genuine) >= FEWEST_EXAMPLES:
        verdict = "It may gain, if the folder holds a dozen forgeries or more and the genuine files are of its kind."
    elif balanced >= FEWEST_EXAMPLES:
        verdict = "It may gain a little from the tagged files."
    else:
        verdict = "Unlikely to gain much. It will be rejected unless many of the files were made by one tool."
    helps = []
    if paired < FEWEST_EXAMPLES:
        helps.append("the originals of files that may be altered")
    if len(genuine) < FEWEST_GENUINE:
        helps.append(f"{FEWEST_GENUINE} genuine files from the same cameras or sites")
    if balanced < FEWEST_EXAMPLES:
        helps.append(f"{FEWEST_EXAMPLES // 2} files tagged known genuine and as many known altered")
    return Outlook(verdict, found, f"It would help to have {'; or '.join(helps)}." if helps else "")


def _thumbnail(file: UsableFile) -> Floats:
    """The edges around the face. A swap changes what is inside, and any two rooms could share their tones."""
    # Not levelled by the landmarks, which a swap moves.
    crops = [cv2.resize(face.picture, (_PIXELS, _PIXELS), interpolation=cv2.INTER_AREA) for face in file.portraits]
    small = np.mean(crops, axis=0, dtype=np.float32)
    around = np.ones((_PIXELS, _PIXELS), bool)
    around[_FACE] = False
    return np.asarray(small - cv2.GaussianBlur(small, (0, 0), 3))[around].ravel()
