"""Identical files, copies and versions of one scene, found without comparing every pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from seamlight.core.arrays import Indices

_MOST_BITS_APART = 40  # of 256. From about 56, different people before one backdrop begin to match
_MOST_KEY_BITS_APART = 14  # of 64
_LEAST_FRAMES = 2  # so that one shared title card joins nothing
_NEIGHBOURS, _MOST_CANDIDATES = 8, 10  # for each frame: either side in a sorted list, and kept from that list
_BLOCK = 4096


@dataclass(frozen=True)
class Signature:
    hashes: tuple[tuple[str, str], ...]  # of a few frames, as they are and mirrored, in hexadecimal
    pixels: int  # without bars
    frames: int
    date: str  # the earliest that its tags state


@dataclass(frozen=True)
class Member:
    path: Path
    sha256: str
    size: int
    signature: Signature | None  # None if it cannot be decoded; it can still be identical to another
    exhibit: int | None = None


@dataclass(frozen=True)
class Group:
    members: tuple[Member, ...]

    @property
    def identical(self) -> bool:
        return len({member.sha256 for member in self.members}) == 1

    @property
    def best(self) -> Member:
        """By the most pixels, and then the most bytes for a frame."""
        return max(
            self.members, key=lambda m: (m.signature.pixels, m.size / m.signature.frames) if m.signature else (0, 0)
        )

    @property
    def earliest(self) -> Member | None:
        dated = {member: member.signature.date for member in self.members if member.signature and member.signature.date}
        return min(dated, key=dated.__getitem__, default=None)

    def as_json(self) -> dict[str, Any]:
        earliest, numbers = self.earliest, [member.exhibit for member in self.members]
        return {
            "files": [str(member.path) for member in self.members],
            "identical": self.identical,
            "best_quality": str(self.best.path),
            "earliest": str(earliest.path) if earliest else None,
            "earliest_date": earliest.signature.date if earliest and earliest.signature else None,
        } | ({"exhibits": numbers} if all(numbers) else {})


def find_groups(members: Sequence[Member]) -> list[Group]:
    """Those of two or more, in the order given. A member is like at least one other, not always like them all."""
    distinct = {member.sha256: member.signature for member in members}
    first, second = _alike([signature.hashes if signature else () for signature in distinct.values()])
    links = coo_array((np.ones(len(first)), (first, second)), (len(distinct) + 1,) * 2)
    label_of = dict(zip(distinct, connected_components(links, directed=False)[1].tolist(), strict=False))
    groups: dict[int, list[Member]] = {}
    for member in members:
        groups.setdefault(label_of[member.sha256], []).append(member)
    return [Group(tuple(each)) for each in groups.values() if len(each) > 1]


def _alike(files: Sequence[Sequence[tuple[str, str]]]) -> tuple[Indices, Indices]:
    """The pairs of files that have enough frames alike."""
    counts = np.array([len(frames) for frames in files], int)
    present = np.arange(counts.max(initial=0)) < counts[:, None]
    text = "".join(plain + mirrored for frames in files for plain, mirrored in frames)
    words = np.zeros((*present.shape, 2, 5), np.uint64)  # by file, frame and side: the key, then the hash
    words[present] = np.frombuffer(bytes.fromhex(text), ">u8").reshape(-1, 2, 5)
    owner, keys, pairs = np.nonzero(present)[0], words[present][..., 0], [np.zeros(0, int)]
    for side in (0, 1):
        found = [owner[ours] * len(files) + owner[theirs] for ours, theirs in _candidates(keys[:, side], keys[:, 0])]
        candidates = np.sort(np.concatenate([pairs[0], *found]))
        candidates = candidates[np.diff(candidates, prepend=-1) > 0]
        for block in np.array_split(candidates, 1 + len(candidates) // _BLOCK):
            first, second = np.divmod(block, max(1, len(files)))
            apart = np.bitwise_count(words[first, :, None, side, 1:] ^ words[second, None, :, 0, 1:]).sum(axis=3)
            close = (apart <= _MOST_BITS_APART) & present[first, :, None] & present[second, None, :]
            pairs.append(block[close.any(axis=2).sum(axis=1) >= np.minimum(_LEAST_FRAMES, counts[first])])
    return np.divmod(np.concatenate(pairs), max(1, len(files)))


def _candidates(queries: Indices, keys: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Multi-index hashing: two keys up to 7 bits apart have a quarter in which they differ by one bit at most.

    Only the nearest entries in each sorted list are taken, so a thousand frames from one camera stay cheap.
    """
    flips = np.array([0, *(1 << bit for bit in range(48, 64))], np.uint64)
    for turn in range(0, 64, 16):
        turned, asked = ((each << np.uint64(turn)) | (each >> np.uint64(-turn % 64)) for each in (keys, queries))
        order = np.argsort(turned)
        listed, width = turned[order], min(len(keys), 2 * _NEIGHBOURS)
        for rows in np.array_split(np.argsort(asked), 1 + len(asked) // _BLOCK) if width else ():
            starts = (np.searchsorted(listed, asked[rows, None] ^ flips) - _NEIGHBOURS).clip(0, len(keys) - width)
            places = (starts[..., None] + np.arange(width)).reshape(len(rows), -1)
            apart = np.bitwise_count(listed[places] ^ asked[rows, None])
            # Lists overlap where they are sparse, and a repeated entry must not crowd out another.
            ranked = np.sort(apart.astype(np.int64) << 32 | places)
            fresh = (np.diff(ranked, prepend=-1) > 0) & (ranked >> 32 <= _MOST_KEY_BITS_APART)
            row, column = np.nonzero(fresh & (fresh.cumsum(axis=1) <= _MOST_CANDIDATES))
            yield rows[row], order[ranked[row, column] & 0xFFFFFFFF]
