"""Playing a questioned file with its reference in step."""

from dataclasses import dataclass

from PySide6.QtGui import QImage

from seamlight.cases.comparisons import KeptComparison
from seamlight.explain.settings import WaveletSettings
from seamlight.media.facts import Part
from seamlight_app.gui.state.playback import Playback, Screen
from seamlight_app.gui.widgets.images import to_image
lazy from seamlight.comparison.views import pair_view


@dataclass(frozen=True)
class PairScreen(Screen):
    """Its `detail` is the difference map."""

    reference: QImage | None
    reference_frame: int | None


class PairPlayback(Playback):
    kept: KeptComparison

    def show(self, kept: KeptComparison) -> None:
        self.kept = kept
        self.open(kept.sources[0])

    def fetch(self, part: Part, frame: int, at: float, size: int | None, wavelets: WaveletSettings | None) -> Screen:
        assert self.kept.result.alignment
        view = self._thread.worker.call(pair_view, *self.kept.sources, self.kept.result.alignment, frame, size)
        reference, difference = (None if each is None else to_image(each) for each in (view.reference, view.difference))
        return PairScreen(frame, at, to_image(view.questioned), difference, reference, view.reference_frame)
