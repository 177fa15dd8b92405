"""The pictures that the window and the report show of one face. These run in a worker process."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from seamlight.core.arrays import Picture
from seamlight.errors import MediaError
from seamlight.explain import colours
from seamlight.explain.settings import WaveletSettings
from seamlight.explain.texture import averaged_texture
from seamlight.explain.wavelets import detail_map
from seamlight.faces.geometry import crop_face, crop_transform
from seamlight.faces.motion import motion_of, second_frames, second_picture
from seamlight.faces.records import NO_MOTION, FaceInput, Region
from seamlight.media.facts import Part
from seamlight.media.held import frame_at, hold, picture_at
from seamlight.models.file import Model
lazy from seamlight.explain.gradcam import Explainer
lazy from seamlight.faces.finder import Search
lazy from seamlight.faces.quality import reason_to_decline
lazy from seamlight.faces.survey import shared_finder

_CONTEXT = 1.3
_THUMBNAIL_PIXELS = 112


@dataclass(frozen=True)
class FaceView:
    """The face's own pixels, neither scaled nor turned, and their wavelet map."""

    left: int
    top: int
    region: Region
    untouched: Picture
    detail: Picture


@dataclass(frozen=True)
class HeatView:
    """Both cover the same pixels as the untouched crop."""

    over_face: Picture
    layer: Picture  # RGBA


def face_view(part: Part, frame: int, region: Region, settings: WaveletSettings) -> FaceView:
    untouched, own = _cut_out(picture_at(part, frame), region, _CONTEXT)
    detail = colours.paint(detail_map(untouched, settings), colours.DETAIL)
    return FaceView(round(region.x - own.x), round(region.y - own.y), region, untouched, detail)


def averaged_view(part: Part, view: FaceView, faces: Sequence[tuple[int, Region]], gain: float = 1.0) -> Picture:
    """The fine texture of these (frame, face), in order of frame, over the same pixels as the untouched crop."""
    regions, region = dict(faces), view.region._replace(x=view.region.x - view.left, y=view.region.y - view.top)
    # With room for a head that tilts.
    crops = (
        _cut_out(frame.picture(), regions[frame.index], 1.5 * _CONTEXT) for frame in hold(part).scan(list(regions))
    )
    return colours.paint(averaged_texture(crops, region, view.untouched.shape[1::-1], gain), colours.DETAIL)


def _cut_out(picture: Picture, region: Region, margin: float) -> tuple[Picture, Region]:
    """Also gives the face's place in it."""
    reach, (height, width) = region.side * margin / 2, picture.shape[:2]
    left, top = int(np.clip(region.x - reach, 0, width - 1)), int(np.clip(region.y - reach, 0, height - 1))
    crop = picture[top : max(top + 1, int(region.y + reach)), left : max(left + 1, int(region.x + reach))].copy()
    return crop, region._replace(x=region.x - left, y=region.y - top)


def scored_face(part: Part, frame: int, region: Region, model: Model) -> FaceInput:
    """Exactly what the detector was given."""
    crop, picture, others = model.card.crop, picture_at(part, frame), []
    for index in second_frames(hold(part).times, frame) if crop.motion else ():
        with suppress(MediaError):
            others.append(frame_at(part, index))
    second = second_picture(picture, others)
    motion = NO_MOTION if second is None else motion_of(shared_finder(), picture, second, region)
    return FaceInput(crop_face(picture, region, crop.pixels, crop.margin), motion)


def usable_face_near(part: Part, frame: int, guess: Region) -> Region | None:
    """For a frame that was not sampled: where the face really is, if it would pass the quality gates."""
    picture = picture_at(part, frame)
    faces = shared_finder().find(picture, [guess], Search.NONE)
    near = (face for face in faces if face.region.distance(guess) < 0.5)
    return next((face.region for face in near if not reason_to_decline(picture, face, if_covered=True)), None)


def heat_view(view: FaceView, face: FaceInput, model: Model) -> HeatView:
    region = view.region._replace(x=view.region.x - view.left, y=view.region.y - view.top)
    layer = _heat_layer(face, region, view.untouched.shape[1::-1], model)
    return HeatView(colours.over_grey(view.untouched, layer), layer)


def centred_heat(part: Part, frame: int, region: Region, model: Model, scale: float) -> Picture:
    """Grad-CAM as an RGBA square around the face's centre, at `scale` times the picture's size."""
    side = max(2, round(region.side * _CONTEXT * scale))
    own = Region(side / 2, side / 2, region.side * scale, region.angle)
    return _heat_layer(scored_face(part, frame, region, model), own, (side, side), model)


def _heat_layer(face: FaceInput, region: Region, size: Sequence[int], model: Model) -> Picture:
    pixels = len(face.crop)
    heat = cv2.resize(_explainer(model).grad_cam(*face), (pixels, pixels), interpolation=cv2.INTER_CUBIC)
    to_crop, flags = crop_transform(region, pixels, model.card.crop.margin), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return colours.heat_layer(cv2.warpAffine(heat, to_crop, size, flags=flags).clip(0, 1))


def screen_frame(
    part: Part, frame: int, most_pixels: int | None, wavelets: WaveletSettings | None
) -> tuple[Picture, Picture | None]:
    """A frame and, if asked for, its wavelet map. During playback they are shrunk to what the screen can show."""
    picture = picture_at(part, frame)
    detail = colours.paint(detail_map(picture, wavelets), colours.DETAIL) if wavelets else None
    shrink = (most_pixels or np.inf) / max(picture.shape)
    if shrink > 0.8:
        return picture, detail
    return _shrunk(picture, shrink), None if detail is None else _shrunk(detail, shrink)


def thumbnails(part: Part, faces: Sequence[tuple[int, Region | None]]) -> Iterator[tuple[int, bytes]]:
    """A JPEG for each readable (frame, face), with its position in `faces`. No face means the whole frame."""
    for frame in hold(part).scan(sorted({index for index, _ in faces})):
        picture = frame.picture()
        for position, (index, region) in enumerate(faces):
            if index == frame.index:
                if region:
                    small = crop_face(picture, region, _THUMBNAIL_PIXELS, _CONTEXT)
                else:
                    small = _shrunk(picture, _THUMBNAIL_PIXELS / max(picture.shape), cv2.INTER_AREA)
                yield position, cv2.imencode(".jpg", small[..., ::-1])[1].tobytes()


def _shrunk(picture: Picture, factor: float, kernel: int = cv2.INTER_LINEAR) -> Picture:
    return cv2.resize(picture, [max(1, round(side * factor)) for side in picture.shape[1::-1]], interpolation=kernel)


_explainers: dict[str, Explainer] = {}


def _explainer(model: Model) -> Explainer:
    if model.sha256 not in _explainers:
        _explainers.clear()
        _explainers[model.sha256] = Explainer(model)
    return _explainers[model.sha256]
