"""Which tracks of one video may show the same person. It is a suggestion for the examiner, and changes no score."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from seamlight.analysis.results import Sample, Track
from seamlight.core.arrays import Floats
from seamlight.faces.likeness import colours_of, edges_of
from seamlight.media.facts import Part
from seamlight.media.held import hold
from seamlight.runtime.worker import heartbeat

# Of different people in one studio and the same shirt, 1 pair in 100 is closer than 0.42.
ALIKE = 0.40
_NOT_UNLIKE = 0.60  # every track of a person must be this near every other, or a chain could link strangers
_LOOKS = 5  # of each track, for the head may be turned in some
MOST_TRACKS = 300

Looks = tuple[Floats, Floats]  # colours and edges, a row for each look


def likely_people(part: Part, tracks: Sequence[Track]) -> list[tuple[int, ...]]:
    """Runs in a worker. Gives the track numbers of each person who has several, among the longest `MOST_TRACKS`."""
    tracks = sorted(tracks, key=lambda track: -len(track.samples))[:MOST_TRACKS]
    frames = {track.id: {sample.frame for sample in track.samples} for track in tracks}
    apart = [(one, other) for one, other in combinations(sorted(frames), 2) if frames[one].isdisjoint(frames[other])]
    wanted = {number for pair in apart for number in pair}
    looks = _looks(part, [track for track in tracks if track.id in wanted])
    distances = {pair: distance(*map(looks.__getitem__, pair)) for pair in apart if looks.keys() >= set(pair)}
    people: dict[int, tuple[int, ...]] = {number: (number,) for number in looks}
    for one, other in sorted((pair for pair in distances if distances[pair] < ALIKE), key=distances.__getitem__):
        joined = tuple(sorted({*people[one], *people[other]}))
        if all(distances.get(pair, np.inf) < _NOT_UNLIKE for pair in combinations(joined, 2)):
            people |= dict.fromkeys(joined, joined)
    return sorted({person for person in people.values() if len(person) > 1})


def distance(one: Looks, other: Looks) -> float:
    """Between their two most alike looks."""
    colours, edges = (np.sqrt(np.maximum(0, 1 - ours @ theirs.T)) for ours, theirs in zip(one, other, strict=True))
    return float((colours / 2 + edges).min())


def _looks(part: Part, tracks: Sequence[Track]) -> dict[int, Looks]:
    wanted: dict[int, list[tuple[int, Sample]]] = defaultdict(list)
    for track in tracks:
        samples = track.scored or track.samples
        for place in set(np.linspace(0, len(samples) - 1, _LOOKS).round().astype(int).tolist()):
            wanted[samples[place].frame].append((track.id, samples[place]))
    colours, edges = defaultdict(list), defaultdict(list)
    for frame in hold(part).scan(sorted(wanted)) if wanted else ():
        heartbeat()
        picture = frame.picture()
        for number, sample in wanted[frame.index]:
            colours[number].append(colours_of(picture, sample.region))
            edges[number].append(edges_of(picture, sample.region))
    return {number: (np.array(colours[number], np.float32), np.array(edges[number])) for number in colours}
