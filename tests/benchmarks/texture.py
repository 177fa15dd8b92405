"""How well fine texture tells a swap from its original, beside the raw wavelet bands.

python -m tests.benchmarks.texture DATA [--choosing]
"""

import argparse
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from seamlight.explain.settings import BANDS, WaveletSettings
from seamlight.explain.wavelets import wavelet_maps
from seamlight.faces.survey import shared_finder
from seamlight.faces.texture import face_against_surroundings, texture_level
from seamlight.media.files import open_media
from tests.benchmarks.edited_pairs import pairs
from tests.benchmarks.timing import show


@cache
def levels(path: Path) -> dict[str, float]:
    """The median over five frames, for the largest face."""
    found, known = defaultdict(list), []
    with open_media(path) as source:
        for frame in source.scan(range(4, 29, 6)):
            picture = frame.picture()
            known = sorted((face.region for face in shared_finder().find(picture, known)), key=lambda each: -each.side)
            for region in known[:1]:
                found["fine texture"].append(texture_level(picture, region))
                for band, values in wavelet_maps(picture, WaveletSettings(gain=0.25)).items():
                    detail = 64 * values[::2, ::2]
                    found[band].append(face_against_surroundings(detail, np.ones_like(detail), region))
    return {name: float(np.median(values)) for name, values in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--choosing", action="store_true", help="use the files that the settings were chosen on")
    arguments = parser.parse_args()
    sets = defaultdict(list)
    for kind, altered, original in pairs(arguments.data, arguments.choosing):
        if not kind.startswith("current") and levels(altered) and levels(original):
            for name in ("All", kind if kind == "SDFVD" else f"FaceForensics++ {kind[-3:]}"):
                sets[name].append((levels(altered), levels(original)))
    for name, both in sets.items():
        for band in ("fine texture", *BANDS):
            ours, theirs = np.array([[each[band] for each in pair] for pair in both]).T
            auc = roc_auc_score([1] * len(ours) + [0] * len(ours), -np.r_[ours, theirs])
            lower = f"lower in {(ours < theirs).sum()} of {len(ours)} pairs, by {np.median(theirs - ours):.1f} dB"
            show(f"{name}: {band}", f"{lower}; AUC across scenes {100 * auc:.0f}")
