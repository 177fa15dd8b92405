"""A stretch of video with its overlays, as an MP4 that says on every frame that it is an illustration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace
from PIL import Image, ImageDraw, ImageFont

from seamlight.analysis.positions import position_at
from seamlight.analysis.results import Outcome
from seamlight.cases.case import Case
from seamlight.cases.evidence import check_unchanged
from seamlight.cases.records import Annotation, Exhibit
from seamlight.cases.review import Review
from seamlight.core.arrays import Picture
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.core.storage import require_new_file, sha256_of, staged
from seamlight.errors import MediaError
from seamlight.explain import colours, views
from seamlight.explain.settings import WaveletSettings
from seamlight.explain.wavelets import detail_map
from seamlight.media.held import hold
from seamlight.models.file import Model
from seamlight.reports import wording
from seamlight.reports.text import font_folders, printable
from seamlight.runtime.worker import Worker, heartbeat

_LONG_SIDES = 640, 1280
_LEAST_WIDTH = 640  # room for the captions
_LINE, _CLOCK = 24, Fraction(1, 1000)
_OPACITY = 0.7
_INKS = dict(zip(Outcome, ("#ff8a3d", "#efe08a", "#7fb8f0", "#9aa3b0"), strict=True))
_DRAWN, _PLATE = "#ff4fd8", "#0d0f12"


@dataclass(frozen=True)
class Clip:
    exhibit: Exhibit
    part: Review
    first: int
    last: int
    notes: Sequence[Annotation] = ()
    model: Model | None = None  # for Grad-CAM
    wavelets: WaveletSettings | None = None


def export_clip(case: Case, clip: Clip, destination: Path, worker: Worker, on_progress: OnProgress = ignore) -> str:
    """Gives the file's SHA-256, which is entered in the audit log."""
    require_new_file(destination)
    case.require_writable()
    check_unchanged(clip.exhibit)
    with staged(destination) as draft:
        for progress in worker.stream(write_clip, draft, clip):
            on_progress(progress)
        about = {"exhibit": clip.exhibit.id, "part": clip.part.analysis.facts.part, "frames": [clip.first, clip.last]}
        case.log("exported an illustration", about | {"path": str(destination), "sha256": (sha256 := sha256_of(draft))})
    return sha256


def write_clip(path: Path, clip: Clip) -> Iterator[Progress]:
    """Runs in a worker. Each frame keeps its own time, so that a variable rate plays as it did."""
    source, painter, shown = hold(clip.part.analysis.source), _Painter(clip), 0
    with av.open(str(path), "w", format="mp4") as container:
        container.metadata["comment"] = f"{wording.ILLUSTRATION} Made from the file with SHA-256 {clip.exhibit.sha256}"
        stream = container.add_stream("libx264", options={"crf": "17", "preset": "veryfast", "bf": "0"})
        context, rate = stream.codec_context, Fraction(source.facts.frame_rate or 1).limit_denominator(1001)
        context.width, context.height = painter.size
        context.time_base, context.framerate, context.colorspace = _CLOCK, rate, Colorspace.ITU601
        stamp = -1
        for shown, frame in enumerate(source.scan(range(clip.first, clip.last + 1)), 1):
            time = float(source.times[frame.index])
            painted = av.VideoFrame.from_image(painter.paint(frame.picture(), frame.index, time))
            stamp = max(stamp + 1, round((time - source.times[clip.first]) / _CLOCK))
            painted.pts, painted.time_base = stamp, _CLOCK
            container.mux(stream.encode(painted))
            yield Progress("Writing the clip", shown, clip.last - clip.first + 1)
        if not shown:
            raise MediaError(f"frames {clip.first} to {clip.last} cannot be decoded")
        container.mux(stream.encode())


class _Painter:
    """The captions go above and below the picture, and hide none of it."""

    def __init__(self, clip: Clip) -> None:
        self._clip, facts = clip, clip.part.analysis.facts
        longer = max(facts.width, facts.height)
        self._scale = float(np.clip(longer, *_LONG_SIDES)) / longer
        self._inner = tuple(2 * max(1, round(side * self._scale / 2)) for side in (facts.width, facts.height))
        self._legends = [f"Colour: {wording.GRAD_CAM.lower()}, in the nearest scored frame"] * bool(clip.model)
        self._legends += [f"Wavelet map: {wording.WAVELET.lower()}"] * bool(clip.wavelets)
        self.size = max(_LEAST_WIDTH, self._inner[0]), self._inner[1] + (2 + len(self._legends)) * _LINE
        self._corner = np.array([(self.size[0] - self._inner[0]) // 2, _LINE])
        self._heat = dict(self._heat_maps(clip.model)) if clip.model else {}

    def paint(self, picture: Picture, frame: int, time: float) -> Image.Image:
        clip, canvas = self._clip, Image.new("RGB", self.size, _PLATE)
        faces = [(face, place) for face in clip.part.faces if (place := position_at(face.track, frame, time))]
        if clip.wavelets:
            detail = colours.paint(detail_map(picture, clip.wavelets), colours.DETAIL)
            picture = cv2.addWeighted(detail, _OPACITY, picture, 1 - _OPACITY, 0)
        kernel = cv2.INTER_AREA if self._scale < 1 else cv2.INTER_NEAREST
        inner = Image.fromarray(cv2.resize(picture, self._inner, interpolation=kernel))
        for face, place in faces:
            covering = (each for each in face.track.samples if each.start <= time < each.end)
            if self._heat and (sample := next(covering, None)) and (face.track.id, sample.frame) in self._heat:
                layer = Image.fromarray(self._heat[face.track.id, sample.frame])
                centre = np.array(place.region[:2]) * self._scale
                inner.paste(layer, tuple((centre - np.array(layer.size) / 2).round().astype(int).tolist()), layer)
        canvas.paste(inner, tuple(self._corner.tolist()))
        draw = ImageDraw.Draw(canvas)
        for face, place in faces:
            (x, y, width, height), ink = place.box, _INKS[face.track.verdict.outcome]
            left, top, right, bottom = self._placed(x, y, x + width, y + height)
            draw.rectangle((left, top, right, bottom), outline=ink, width=2)
            score = f" · {wording.score(place.sample.score)}" if place.sample else ""
            _caption(draw, (left, max(_LINE, top - _LINE)), printable(face.name)[:30] + score, ink)
        for note in clip.notes:
            if note.frame == frame and note.is_in(clip.part.analysis.facts.part):
                for line in (*drawing.lines for drawing in note.drawings):
                    draw.line(self._placed(*line), _DRAWN, 3)
        _caption(draw, (2, 0), wording.ILLUSTRATION, "white")
        place_in_file = f"Exhibit {clip.exhibit.id} ({clip.exhibit.sha256[:12]}) · {wording.frame_at(frame, time)}"
        for number, text in enumerate([place_in_file, *self._legends], 1):
            _caption(draw, (2, self._inner[1] + number * _LINE), text, "white")
        return canvas

    def _placed(self, *corners: float) -> list[float]:
        return list((np.reshape(corners, (2, 2)) * self._scale + self._corner).ravel().tolist())

    def _heat_maps(self, model: Model) -> Iterator[tuple[tuple[int, int], Picture]]:
        """By face and frame. They are made beforehand, as each seeks in the file."""
        part, times = self._clip.part, hold(self._clip.part.analysis.source).times
        for face in part.faces:
            for sample in face.track.scored:
                if sample.end > times[self._clip.first] and sample.start <= times[self._clip.last]:
                    heartbeat()
                    layer = views.centred_heat(part.analysis.source, sample.frame, sample.region, model, self._scale)
                    yield (face.track.id, sample.frame), (layer * (1, 1, 1, _OPACITY)).astype(np.uint8)


def _caption(draw: ImageDraw.ImageDraw, corner: tuple[float, float], text: str, ink: str) -> None:
    width = draw.textlength(text, _font()) + 8
    draw.rectangle((corner, (corner[0] + width, corner[1] + _LINE - 2)), _PLATE)
    draw.text((corner[0] + 4, corner[1] + 3), text, ink, _font())


@cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_folders()[0] / "DejaVuSans.ttf", 14)
