"""What people and cameras do to a face without forging it. Training does these to genuine and forged faces alike."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from seamlight.core.arrays import Floats, Picture, as_picture
from seamlight.datasets import warps
from seamlight.datasets.portraits import Portrait
from seamlight.faces import mesh


def grain(rng: Generator, face: Portrait) -> Picture:
    """Old film, or a camera in poor light: soft under heavy grain, and often grey."""
    picture = _grey(face.picture) if rng.random() < 0.5 else face.picture
    soft = cv2.GaussianBlur(picture, (0, 0), face.region.side * rng.uniform(0.002, 0.009))
    colours, size, amount = 3 if rng.random() < 0.2 else 1, rng.uniform(0.1, 0.9), rng.uniform(2, 10)
    noise = np.atleast_3d(cv2.GaussianBlur(_noise(rng, picture, colours), (0, 0), size))
    return as_picture(soft + noise * (amount / noise.std()))


def coloured_light(rng: Generator, face: Portrait) -> Picture:
    """A stage, a screen or a neon sign: patches of colour, much like those of a badly matched swap."""
    patches = warps.smooth_noise(rng, face.picture.shape, int(rng.integers(2, 9)), 3)
    return as_picture(face.picture * np.exp(patches * rng.uniform(0.1, 0.3)))


def palette(rng: Generator, face: Portrait) -> Picture:
    """Saved as a GIF. The face has only its share of the whole picture's colours."""
    image = Image.fromarray(face.picture)
    count = int(2 ** rng.uniform(4, 8))
    method = (Image.Quantize.MEDIANCUT, Image.Quantize.FASTOCTREE)[rng.integers(2)]
    dither = (Image.Dither.NONE, Image.Dither.FLOYDSTEINBERG)[rng.integers(2)]
    colours = Image.fromarray(face.picture[::5, ::5]).quantize(count, method)
    return np.asarray(image.quantize(palette=colours, dither=dither).convert("RGB"))


def infrared(rng: Generator, face: Portrait) -> Picture:
    """Night vision: skin is pale and waxy, and the lamp beside the lens falls off to the sides."""
    grey = face.picture @ rng.dirichlet((8, 2, 1)).astype(np.float32) / 255
    grey = cv2.bilateralFilter(grey ** np.float32(rng.uniform(0.5, 1)), 7, rng.uniform(0.02, 0.15), 3)
    (x, y, side, _), (ys, xs) = face.region, np.indices(grey.shape)
    lit = 255 * grey * rng.uniform(0.8, 1.25) * np.exp(-((np.hypot(xs - x, ys - y) / side) ** 2) * rng.uniform(0, 1.5))
    tint, amount = (0.5, 1, 0.5) if rng.random() < 0.2 else (1, 1, 1), rng.uniform(0, 7)
    return as_picture((lit[..., None] + amount * _noise(rng, face.picture, 1)) * tint)


def make_up(rng: Generator, face: Portrait) -> Picture:
    """A beauty filter: even skin, and colour on the lips, the eyelids and the cheeks."""
    side, picture = face.region.side, face.picture
    eyes = warps.hull_mask(face, mesh.EYES[:4], 1.3) + warps.hull_mask(face, mesh.EYES[4:], 1.3)
    lips = warps.hull_mask(face, mesh.OUTER_LIPS, rng.uniform(1, 1.1))
    skin = warps.hull_mask(face, mesh.WHOLE_FACE, rng.uniform(0.9, 1)) * (1 - eyes.clip(0, 1)) * (1 - lips)
    even = cv2.bilateralFilter(picture, 7, rng.uniform(15, 60), 3) * rng.uniform(0.97, 1.12)
    even += rng.uniform(0, 0.35) * (rng.uniform(0.75, 1.05) * np.array([240, 200, 175]) - even)
    result = _over(picture, even, _feathered(skin, side * rng.uniform(0.005, 0.04)) * rng.uniform(0.5, 1))
    lids = cv2.dilate(eyes, np.ones((3, 3)), iterations=max(1, round(side / 50))) - eyes
    for mask, blur, most in ((lips - warps.hull_mask(face, mesh.INNER_LIPS), 0.005, 0.8), (lids, 0.012, 0.6)):
        colour = rng.uniform((100, 0, 20), (230, 80, 140))
        result = _over(result, colour, _feathered(mask, side * blur) * rng.uniform(0, most))
    return result


def sticker(rng: Generator, face: Portrait) -> Picture:
    """Flat shapes drawn over part of the face: glasses, a mask, a censor's bar, an emoji, a caption."""
    side, points = face.region.side, face.landmarks[:, :2]
    drawn, colour = face.picture.copy(), rng.integers(0, 256, 3).tolist() if rng.random() < 0.6 else (15, 15, 15)
    match rng.integers(5):
        case 0:
            left, right = (points[eye].mean(axis=0).astype(int) for eye in (mesh.EYES[:4], mesh.EYES[4:]))
            axes, width = (side * rng.uniform((0.11, 0.07), (0.17, 0.14))).astype(int), int(rng.choice([-1, -1, 3]))
            for eye in (left, right):
                cv2.ellipse(drawn, eye, axes, face.region.angle, 0, 360, colour, width, cv2.LINE_AA)
            cv2.line(drawn, left, right, colour, int(side * rng.choice([0.02, 0.02, 0.15])) + 1, cv2.LINE_AA)
        case 1:
            outline = points[mesh.LOWER_FACE if rng.random() < 0.7 else mesh.MOUTH]
            cv2.fillConvexPoly(drawn, cv2.convexHull(outline.astype(np.int32)), rng.integers(0, 256, 3).tolist())
        case 2:
            text = "".join(map(chr, rng.integers(48, 123, 14)))
            corner = (points[rng.integers(len(points))] - (side / 2, 0)).astype(int)
            cv2.putText(drawn, text, corner, cv2.FONT_HERSHEY_SIMPLEX, side * rng.uniform(0.003, 0.007), colour, 2)
        case _:
            for centre in points[rng.integers(len(points), size=rng.integers(1, 4))]:
                radius = side * rng.uniform(0.06, 0.22)
                for shrink in (1, 0.6, 0.3)[: rng.integers(1, 4)]:
                    turns = np.sort(rng.uniform(0, 2 * np.pi, rng.choice([5, 9, 40])))
                    outline = centre + radius * shrink * np.column_stack([np.cos(turns), np.sin(turns)])
                    cv2.fillPoly(drawn, [outline.astype(np.int32)], rng.integers(0, 256, 3).tolist(), cv2.LINE_AA)
    opacity = min(1.0, rng.uniform(0.6, 1.6))
    return np.asarray(cv2.addWeighted(drawn, opacity, face.picture, 1 - opacity, 0))


def retouched(rng: Generator, face: Portrait) -> Picture:
    """An editor's look over the whole picture: local contrast, flattened tones or strong colour."""
    light = cv2.cvtColor(face.picture, cv2.COLOR_RGB2YCrCb)
    match rng.integers(3):
        case 0:
            light[..., 0] = cv2.createCLAHE(rng.uniform(1.5, 4), (3, 3)).apply(light[..., 0])
        case 1:
            step = int(rng.integers(12, 36))
            light = cv2.medianBlur(light, 3)
            light[..., 0] = as_picture(light[..., 0] // step * step + step / 2)
        case _:
            light[..., 1:] = as_picture((light[..., 1:] - 128.0) * rng.uniform(0, 2) + rng.uniform(112, 144, 2))
    return np.asarray(cv2.cvtColor(light, cv2.COLOR_YCrCb2RGB))


def stretched(rng: Generator, face: Portrait) -> Picture:
    """Played at the wrong aspect ratio, or photographed from an angle."""
    x, y, side, _ = face.region
    view = np.diag([*np.exp(rng.uniform(-0.12, 0.12) * np.array([1, -1])), 1])
    view[2, :2] = rng.uniform(-0.2, 0.2, 2) / side
    centre = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
    size, matrix = face.picture.shape[1::-1], centre @ view @ np.linalg.inv(centre)
    return np.asarray(cv2.warpPerspective(face.picture, matrix, size, borderMode=cv2.BORDER_REFLECT))


def lens(rng: Generator, face: Portrait) -> Picture:
    """The barrel or pincushion of a wide-angle lens, or of its correction, which leaves the corners black."""
    x, y, side, _ = face.region
    focal, (across, down) = side * rng.uniform(1.1, 2), rng.normal((x, y), 0.08 * side)
    camera = np.array([[focal, 0, across], [0, focal, down], [0, 0, 1]])
    return np.asarray(cv2.undistort(face.picture, camera, np.array([rng.uniform(-0.5, 1.2), 0, 0, 0])))


TREATMENTS: dict[str, Callable[[Generator, Portrait], Picture]] = {
    each.__name__: each
    for each in (grain, coloured_light, palette, infrared, make_up, sticker, retouched, stretched, lens)
}


def _grey(picture: Picture) -> Picture:
    return np.asarray(cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


def _noise(rng: Generator, picture: Picture, colours: int) -> Floats:
    return rng.spawn(1)[0].standard_normal((*picture.shape[:2], colours), np.float32)


def _feathered(mask: Floats, radius: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(mask.clip(0, 1), (0, 0), radius))


def _over(picture: Picture, layer: Floats, mask: Floats) -> Picture:
    return as_picture(picture + mask[..., None] * (layer - picture))
