"""How far two aligned pictures differ, beyond what compression and colour grading explain."""

import cv2
import numpy as np

from seamlight.comparison.pairing import Pair
from seamlight.core.arrays import Floats, Indices, Picture

LISTED = 4.0  # times the expected difference

_NOISE = 2.0  # grey levels that never count
_SHADING = 21  # pixels, at half size: a broader difference is vignetting or light
_FITTED_PIXELS = 3000


def difference_map(pair: Pair) -> Floats:
    """The difference in brightness over the one expected there, at a quarter of the pair's size.

    Compression errs most where there is texture or movement, and by an amount that the rest of the frame shows.
    """
    ours, theirs = (
        _halved(cv2.GaussianBlur(each.astype(np.float32), (0, 0), 2)) for each in (pair.questioned, pair.reference)
    )
    valid, grey = _halved(pair.valid), cv2.cvtColor(theirs, cv2.COLOR_RGB2GRAY)
    slopes = [cv2.Sobel(grey, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
    graded = _explained(_grading_terms(theirs, grey, *slopes), cv2.cvtColor(ours, cv2.COLOR_RGB2GRAY), valid)
    residual = (cv2.cvtColor(ours, cv2.COLOR_RGB2GRAY) - graded) * valid
    residual = (residual - cv2.blur(residual, (_SHADING, _SHADING))) * valid
    level = _log_level(residual**2, _NOISE**2)
    texture, movement = _log_level(slopes[0] ** 2 + slopes[1] ** 2, 0.3), _log_level(_halved(pair.movement) ** 2, 1)
    valid = cv2.resize(valid.astype(np.uint8), level.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
    expected = _explained([np.ones_like(level), texture, movement], level, valid, spread=0.3)
    return np.exp(level - np.maximum(expected, np.log(_NOISE))) * valid


def _grading_terms(picture: Picture, grey: Floats, across: Floats, down: Floats) -> list[Floats]:
    """A tone curve and a mixing of colours, then softening, vignetting and what is left of the misalignment."""
    tone, (red, _, blue) = grey / 128 - 1, cv2.split((picture - grey[..., None]) / 128)
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in grey.shape), indexing="ij")
    square = tone * tone
    terms = [np.ones_like(tone), tone, square, square * tone, square * square, square * square * tone]
    terms += [red, blue, red * tone, blue * tone, cv2.Laplacian(grey, -1), x * x * tone, y * y * tone]
    return terms + [slope * place for slope in (across, down) for place in (1, x, y)]


def _explained(terms: list[Floats], target: Floats, valid: Indices, spread: float | None = None) -> Floats:
    """Least squares with Cauchy weights, so that an altered region does not explain itself away."""
    chosen = np.flatnonzero(valid)[:: max(1, int(valid.sum()) // _FITTED_PIXELS) | 1]
    if not chosen.size:
        return target
    rows, values = np.array([term.ravel()[chosen] for term in terms], float), target.ravel()[chosen]
    weights = np.ones(len(values))
    for _ in range(5):
        factors = np.linalg.solve((rows * weights) @ rows.T + 1e-3 * np.eye(len(terms)), (rows * weights) @ values)
        errors = values - factors @ rows
        weights = 1 / (1 + (errors / (spread or 3 * np.median(abs(errors)) + 0.5)) ** 2)
    return np.asarray(sum(np.float32(factor) * term for factor, term in zip(factors, terms, strict=True)))


def _log_level(squares: Floats, floor: float) -> Floats:
    half = cv2.resize(squares, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.log(cv2.GaussianBlur(half, (0, 0), 1) + floor) / 2


def _halved(values: Indices) -> Indices:
    return np.ascontiguousarray(values[::2, ::2])
