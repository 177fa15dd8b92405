"""The report's figures, as PNG files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import FuncFormatter, MaxNLocator

from seamlight.analysis.results import Sample, Stretch, Track
from seamlight.comparison.records import Alignment
from seamlight.comparison.views import pair_view
from seamlight.core.arrays import Floats, Picture, nearest
from seamlight.errors import MediaError, SeamlightError
from seamlight.explain import colours
from seamlight.explain.settings import TEXTURE, WaveletSettings
from seamlight.explain.views import FaceView, averaged_view, face_view, scored_face
from seamlight.faces.records import FaceInput
from seamlight.media.coding import coding_of
from seamlight.media.facts import Part
from seamlight.media.held import hold
from seamlight.media.sound import waveform
from seamlight.media.source import PEAKS_PER_SECOND
from seamlight.models.card import Thresholds
from seamlight.models.file import Model
from seamlight.reports import wording

FOLDER = "figures"
_MOST_KEY_FRAMES = 3
_COLUMNS, _PAIR_PIXELS = 1300, 960
_INK, _FLAGGED, _BETWEEN = "#1f3a5f", "#d55e00", "#e9c46a"


def strongest_stretches(track: Track) -> list[Stretch]:
    return sorted(sorted(track.stretches, key=lambda stretch: -stretch.score)[:_MOST_KEY_FRAMES])


def key_samples(track: Track) -> list[Sample]:
    """The highest-scoring frame of each of the strongest flagged stretches, or of the whole track."""
    strongest = strongest_stretches(track)
    within = [[s for s in track.scored if each.first_frame <= s.frame <= each.last_frame] for each in strongest]
    return [max(samples, key=lambda sample: sample.score or 0) for samples in within] or [track.key_sample]


def write_key_frame(
    folder: Path, stem: str, part: Part, sample: Sample, model: Model | None, around: Sequence[Sample] = ()
) -> tuple[list[str], FaceView, FaceInput | None]:
    """Runs in a worker. Gives the names of the figures, which are `stem`-name.png, and what Grad-CAM needs.

    No model means no maps. The fine texture is averaged over the samples `around`, if there are several.
    """
    view = face_view(part, sample.frame, sample.region, WaveletSettings())
    pictures, face = {"untouched": view.untouched}, None
    if model:
        face = scored_face(part, sample.frame, sample.region, model)
        pictures["combined"] = view.detail
        pictures["texture"] = face_view(part, sample.frame, sample.region, WaveletSettings(band=TEXTURE)).detail
        if len(around) > 1:
            pictures["averaged"] = averaged_view(part, view, [(each.frame, each.region) for each in around])
    for name, picture in pictures.items():
        save(picture, folder / f"{stem}-{name}.png")
    return list(pictures), view, face


def write_pair(
    folder: Path, stem: str, questioned: Part, reference: Part, aligned: Alignment, frame: int | None
) -> str:
    """Runs in a worker, and gives the caption. With no `frame`, it takes the middle of the first stretch in step."""
    times, first = hold(questioned).times, aligned.segments[0]
    frame = int(nearest(times, (first.start + first.end) / 2)) if frame is None else frame
    view = pair_view(questioned, reference, aligned, frame, _PAIR_PIXELS)
    for name in ("questioned", "reference", "difference"):
        if (picture := getattr(view, name)) is None:
            raise MediaError(f"the reference has no counterpart of frame {frame}")
        save(picture, folder / f"{stem}-{name}.png")
    ours = wording.frame_at(frame, times[frame]) if len(times) > 1 else "The picture"
    return ours + (f", and frame {view.reference_frame} of the reference" if aligned.speed else "")


def write_legends(folder: Path) -> None:
    save(colours.legend(colours.HEAT), folder / "legend-grad-cam.png")
    save(colours.legend(colours.DETAIL), folder / "legend-wavelet.png")


def write_timeline(path: Path, track: Track, duration: float, limits: Thresholds, bookmarks: Sequence[float]) -> None:
    """Runs in a worker."""
    figure = Figure((7.2, 1.25), 200)
    axes = figure.add_axes((0.05, 0.2, 0.935, 0.73), xlim=(0, duration), ylim=(-0.1, 1.03), yticks=(0, 0.5, 1))
    axes.axhspan(limits.lower, limits.upper, color=_BETWEEN, alpha=0.2, linewidth=0)
    axes.axhline(limits.upper, color=_FLAGGED, linewidth=0.7, linestyle="--")
    axes.broken_barh(
        [(s.start, s.end - s.start) for s in track.stretches], (-0.1, 1.2), color=_FLAGGED, alpha=0.16, lw=0
    )
    axes.plot(*track.line(), color=_INK, linewidth=0.8, marker="o", markersize=1.8 if len(track.samples) < 300 else 0)
    declined = [sample.time for sample in track.samples if sample.score is None]
    axes.plot(declined, np.full(len(declined), -0.05), "x", color="grey", markersize=3, markeredgewidth=0.6)
    axes.plot(bookmarks, np.ones(len(bookmarks)), "v", color="black", markersize=4)
    _time_axis(axes, duration)
    figure.savefig(path)


def write_lanes(path: Path, part: Part) -> str:
    """Runs in a worker. Gives the figure's caption, or nothing if there is nothing to draw."""
    if not (coding := coding_of(part)):
        return ""
    facts, caption = hold(part).facts, "The size of each coded frame, in kilobytes. Dots mark key frames."
    try:
        peaks = waveform(part) if facts.audio_streams else None
    except SeamlightError as error:
        peaks, caption = None, f"{caption} No waveform: {error}."
    figure, duration = Figure((7.2, 0.8 if peaks is None else 1.3), 200, layout="constrained"), facts.duration
    *above, axes = figure.subplots(1 if peaks is None else 2, sharex=True, squeeze=False)[:, 0]
    keys, kilobytes = coding.types == "I", coding.sizes / 1000
    times, sizes = _by_column(coding.times, kilobytes, duration)
    axes.vlines(times, 0, sizes, color="dimgrey", linewidth=float(np.clip(300 / len(times), 0.5, 4)))
    axes.plot(coding.times[keys], kilobytes[keys], ".", color=_INK, markersize=3, clip_on=False)
    axes.set(xlim=(0, duration), ylim=(0, None))
    _time_axis(axes, duration)
    if peaks is not None:
        times, levels = _by_column(np.arange(len(peaks)) / PEAKS_PER_SECOND, peaks, duration)
        above[0].fill_between(times, -levels, levels, color=_INK, linewidth=0.3)
        above[0].axis("off")
        caption = f"Above: the sound's waveform, which was not examined. Below: t{caption[1:]}"
    figure.savefig(path)
    return caption


def _by_column(times: Floats, values: Floats, duration: float) -> tuple[Floats, Floats]:
    """The highest value in each column of pixels, however long the video."""
    columns, firsts = np.unique((times / duration * _COLUMNS).astype(int), return_index=True)
    return columns * duration / _COLUMNS, np.maximum.reduceat(values, firsts)


def _time_axis(axes: Axes, duration: float) -> None:
    ticks = MaxNLocator(6, steps=[1, 2, 3, 6, 10]).tick_values(0, duration)
    axes.set_xticks([tick for tick in ticks if 0 < tick < 0.96 * duration])  # a label nearer the edge would be cut
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: wording.timecode(seconds)))
    axes.tick_params(labelsize=7, length=2, color="grey")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("grey")


def save(picture: Picture, path: Path) -> None:
    Image.fromarray(picture).save(path, compress_level=3)
