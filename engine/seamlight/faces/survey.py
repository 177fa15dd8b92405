"""Describes every face in chosen frames. This runs in the worker process."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache

import cv2
import numpy as np

from seamlight.errors import MediaError
from seamlight.faces.cuts import CutFinder
from seamlight.faces.finder import Face, FaceFinder, Search
from seamlight.faces.geometry import box_of, crop_face
from seamlight.faces.likeness import colours_of
from seamlight.faces.motion import motion_of
from seamlight.faces.networks import FaceNetworks
from seamlight.faces.palette import is_paletted
from seamlight.faces.quality import reason_to_decline
from seamlight.faces.reading import Reading, read_frames
from seamlight.faces.records import Decline, Detection, FaceInput, Region, Survey
from seamlight.faces.search import MeshFinder
from seamlight.faces.texture import texture_level
from seamlight.faces.tiles import TileMemory
from seamlight.media.source import Source

MOST_FACES = 500
# Small faces are followed in every sampled frame, but searched for only this often, and after a cut.
_TILE_SECONDS = 1.5
_FOLLOW_SECONDS = 1.1


def shared_finder(any_angle: bool = True) -> FaceFinder:
    """Without `any_angle` every face is taken to be upright, as the first edition of the rules did."""
    return MeshFinder(_shared_networks(), any_angle)


@cache
def _shared_networks() -> FaceNetworks:
    cv2.setNumThreads(1)  # its pool only fights the scorer for cores
    return FaceNetworks()


def survey(
    source: Source,
    frames: Sequence[int],
    pixels: int,
    margin: float,
    motion: bool,
    known: Mapping[int, Sequence[Region]] | None,
    legacy: bool = False,
    after_cuts: Container[int] = (),
    quick: bool = False,
) -> Iterator[Survey]:
    """`known` is None on the first pass, which also watches for cuts. Later it holds the faces near each frame.

    `after_cuts` holds the frames that an earlier pass's cuts may part from the frame before them in `frames`.
    With `quick`, only a frame that shows no large face is searched for small ones.
    """
    tile_every = min(_TILE_SECONDS, source.facts.duration / 3)
    tiled_at = seen_at = -math.inf
    finder, memory = shared_finder(not legacy), TileMemory()
    followed: list[Region] = []
    with closing(read_frames(source, frames, CutFinder(legacy) if known is None else None, motion)) as readings:
        for reading in readings:
            index, picture, cuts, decoded, damaged, _ = reading
            time = float(source.times[index])
            new_shot = bool(cuts) or index in after_cuts
            if new_shot or time - seen_at > _FOLLOW_SECONDS:
                followed, memory = [], TileMemory()
            for region in known[index] if known else ():
                if all(region.distance(other) > 0.5 for other in followed):
                    followed.append(region)
            tiles = new_shot or time - tiled_at >= tile_every
            faces = finder.find(picture, followed, Search.WHOLE_PICTURE) if quick or not tiles else []
            if tiles and all(face.landmarks is None for face in faces):
                faces = finder.find(picture, followed, Search.TILES, memory)
            if len(faces) > MOST_FACES:
                raise MediaError(f"frame {index} holds more than the limit of {MOST_FACES} faces")
            detections = tuple(_describe(finder, reading, face, pixels, margin, legacy) for face in faces)
            # The frames of a GIF may each add a palette of their own to what is on screen.
            paletted = any(source.facts.codec == "gif" or is_paletted(picture, d.box) for d in detections if d.input)
            yield Survey(index, detections, cuts, decoded, damaged, paletted and not legacy)
            followed = [face.region for face in faces]
            seen_at, tiled_at = time, time if tiles else tiled_at


def _describe(finder: FaceFinder, reading: Reading, face: Face, pixels: int, margin: float, legacy: bool) -> Detection:
    # Rounded here, so that the stored numbers give back exactly what was scored.
    picture, region = reading.picture, Region(*(round(float(value), 2) for value in face.region))
    corners = np.array([region[:2]]) + np.array([[-0.5], [0.5]]) * region.side
    box = box_of(corners if face.landmarks is None else face.landmarks, picture.shape[1], picture.shape[0])
    if declined := Decline.DAMAGED if reading.damaged else reason_to_decline(picture, face, if_covered=not legacy):
        return Detection(box, region, declined, None, colours_of(picture, region))
    given = FaceInput(crop_face(picture, region, pixels, margin), motion_of(finder, picture, reading.second, region))
    return Detection(box, region, None, given, colours_of(picture, region), texture_level(picture, region))
