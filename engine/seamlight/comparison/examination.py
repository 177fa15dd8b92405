"""One comparison from start to end. This runs in the worker process."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby

from seamlight.analysis import sampling
from seamlight.comparison.alignment import align
from seamlight.comparison.changes import SpotFinder, changes_in
from seamlight.comparison.pairing import Pair, pair_at
from seamlight.comparison.placing import probe_count
from seamlight.comparison.records import Comparison, Stretch
from seamlight.comparison.skim import skim
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.errors import MediaError
from seamlight.media.facts import Part
from seamlight.media.files import named, open_media
from seamlight.media.held import Reader
from seamlight.runtime.concurrency import ahead

MOST_FRAMES = 110_000  # an hour at 30 a second
_KEPT_FRAMES = 4


def examine(questioned: Part, reference: Part, on_progress: OnProgress = ignore) -> Comparison:
    with ExitStack() as stack:
        readers = stack.enter_context(_opened(questioned)), stack.enter_context(_opened(reference))
        parts, facts = (questioned.number, reference.number), readers[0].source.facts
        other_parts = any(reader.source.facts.parts > 1 for reader in readers)
        with named(questioned.path):
            ours = skim(readers[0].source, probe_count(facts.duration, readers[1].source.facts.duration), on_progress)
        with named(reference.path):
            theirs = skim(readers[1].source, None, on_progress)
        on_progress(Progress("Aligning"))
        if not (aligned := align(ours, theirs, readers)):
            return Comparison(parts, other_parts=other_parts)
        alignment, samples, partners, same_movement = aligned
        matched = {frame: each for frame, each in zip(samples.tolist(), partners.tolist(), strict=True) if each >= 0}

        def paired(frame: int) -> Pair | None:
            with suppress(MediaError):  # it is then listed as not compared
                return pair_at(readers, alignment, frame, matched[frame], ours.samples[frame])
            return None

        finder, spots = SpotFinder(), {}
        pairs = ahead(stack.enter_context(ThreadPoolExecutor(1, "decoder")), paired, matched, 2)
        for done, (frame, pair) in enumerate(zip(matched, pairs, strict=True)):
            on_progress(Progress("Comparing", done, len(matched)))
            if pair:
                spots[frame] = finder.spots(pair)
    spans = sampling.spans(ours.times, facts.duration, samples.tolist())
    gaps = (list(run) for compared, run in groupby(spans, spots.__contains__) if not compared)
    not_compared = tuple(Stretch(spans[run[0]][0], spans[run[-1]][1]) for run in gaps)
    share = round(min(1, alignment.area.width * alignment.area.height / (ours.content.width * ours.content.height)), 3)
    changes = changes_in(spots, spans)
    return Comparison(parts, alignment, changes, not_compared, len(spots), share, same_movement, other_parts)


@contextmanager
def _opened(part: Part) -> Iterator[Reader]:
    with named(part.path):
        source = open_media(part)
    with source:
        if source.facts.frames > MOST_FRAMES:
            raise MediaError(f"{part.path.name}: past the limit of {MOST_FRAMES:,} frames for a comparison")
        yield Reader(source, _KEPT_FRAMES * source.facts.width * source.facts.height)
