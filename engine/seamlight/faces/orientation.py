"""Faces that lie sideways or upside down in the picture.

The detector fires weakly on these, and the mesh then finds nothing, or fits an upright face to them. Its presence
tells the two apart: about 21 for a face that it sees the right way up, and about 2 for one upside down. So a face is
rotated only where the mesh is far surer at another angle, and the detector agrees. All others are left as they are.
"""

from collections.abc import Iterable, Sequence

from seamlight.core.arrays import Picture
from seamlight.faces.finder import Face
from seamlight.faces.fitting import LIKELY, SAME_FACE, detect_close_up, fit_mesh
from seamlight.faces.networks import FaceNetworks
from seamlight.faces.records import Region
from seamlight.faces.tiles import Square

_QUARTER_TURNS = (90, 180, 270)  # the mesh finds its own way from up to 45° off
_TILT = 45  # degrees: up to here the upright search finds a face by itself

# In the mesh's log-odds of presence.
_SURE = 16.0  # no other angle is tried
_LEAST_PRESENCE = 10.0
_LEAST_GAIN = 4.0

_MOST_MISSES = 6  # in a row: foliage or brickwork gives dozens of faint detections
_OVERLAP = 0.6  # face heights between centres: a fit the wrong way up is also off centre


def with_rotated_faces(
    networks: FaceNetworks, picture: Picture, faces: Sequence[Face], rejected: Iterable[Face], followed: bool
) -> list[Face]:
    """`faces`, each the right way up, and the rotated faces among the detections that the upright search rejected.

    Those come with the likeliest first. Faces that were `followed` from another frame were tried at other angles
    there, and are tried again only if they are unclear.
    """
    sure = _LEAST_PRESENCE if followed else _SURE
    found, misses = [_right_way_up(networks, picture, face, sure) for face in faces], 0
    for detection in rejected:
        if misses < _MOST_MISSES and not any(_covers(face, detection.region, SAME_FACE) for face in found):
            fits = [detection] if detection.landmarks is not None else []
            fits += _quarter_turns(networks, picture, detection.region)
            face = _confirmed(networks, picture, [fit for fit in fits if _is_rotated(fit)], _LEAST_PRESENCE)
            found, misses = ([*found, face], 0) if face else (found, misses + 1)
    return _without_duplicates(found)


def with_rotated_search(networks: FaceNetworks, picture: Picture, faces: list[Face], square: Square) -> list[Face]:
    """For a picture in which no face is clear: upright, the detector can miss a rotated face that fills it."""
    if any(face.presence >= _LEAST_PRESENCE for face in faces):
        return faces
    detections = [each for angle in _QUARTER_TURNS for each in networks.detect(picture, *square, angle)]
    fits = filter(None, (fit_mesh(networks, picture, each.region) for each in detections if each.certainty >= LIKELY))
    rotated = (_confirmed(networks, picture, [fit], _LEAST_PRESENCE) for fit in fits if _is_rotated(fit))
    clearer = [
        fit
        for fit in filter(None, rotated)
        if all(fit.presence >= face.presence + _LEAST_GAIN for face in faces if _covers(fit, face.region, _OVERLAP))
    ]
    return _without_duplicates(faces + clearer)


def _right_way_up(networks: FaceNetworks, picture: Picture, face: Face, sure: float) -> Face:
    if face.presence < sure:
        # A box without a mesh has no angle to go by, so there only a rotated face counts.
        angle = 0 if face.landmarks is None else face.region.angle
        others = [fit for fit in _quarter_turns(networks, picture, face.region) if not _is_level_with(fit, angle)]
        if better := _confirmed(networks, picture, others, max(_LEAST_PRESENCE, face.presence + _LEAST_GAIN)):
            return better
    if _is_rotated(face):  # the upright search reached it from far off, and may have stopped short
        return _confirmed(networks, picture, [face], _LEAST_PRESENCE) or face
    return face


def _quarter_turns(networks: FaceNetworks, picture: Picture, region: Region) -> list[Face]:
    rough = filter(None, (networks.mesh(picture, region._replace(angle=region.angle + a)) for a in _QUARTER_TURNS))
    fits = filter(None, (fit_mesh(networks, picture, face.region) for face in rough))
    return [fit for fit in fits if fit.region.distance(region) < _OVERLAP]


def _confirmed(networks: FaceNetworks, picture: Picture, fits: Sequence[Face], least_presence: float) -> Face | None:
    """The surest of `fits`, if it is sure enough and the detector finds it too at that angle."""
    best = max(fits, key=lambda fit: fit.presence, default=None)
    if best is None or best.presence < least_presence:
        return None
    if not (box := detect_close_up(networks, picture, best.region, best.region.angle)):
        return None
    # Started from a level box, as for an upright face, the mesh settles where it would on an upright face.
    refit = fit_mesh(networks, picture, box)
    return refit if refit and refit.presence >= least_presence and _is_level_with(refit, best.region.angle) else best


def _without_duplicates(faces: Sequence[Face]) -> list[Face]:
    """Where a rotated face overlaps another fit, the surer one stays. Upright faces never displace each other."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.presence):
        reach = _OVERLAP if face.presence < _LEAST_PRESENCE else SAME_FACE
        if not any((_is_rotated(other) or _is_rotated(face)) and _covers(other, face.region, reach) for other in kept):
            kept.append(face)
    return kept


def _covers(face: Face, region: Region, reach: float) -> bool:
    return face.presence >= _LEAST_PRESENCE and face.region.distance(region) < reach


def _is_rotated(face: Face) -> bool:
    return face.landmarks is not None and not _is_level_with(face, 0)


def _is_level_with(face: Face, angle: float) -> bool:
    return abs((face.region.angle - angle + 180) % 360 - 180) <= _TILT
