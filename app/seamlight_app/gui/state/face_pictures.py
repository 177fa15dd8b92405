"""Pictures for the gallery. Only those that it paints are decoded, the latest asked for first."""

from collections import OrderedDict
from functools import lru_cache, partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from seamlight.cases.case import Case
from seamlight.cases.items import Item, ListedFace
from seamlight.cases.records import Exhibit, RunSummary
from seamlight.cases.review import Review
from seamlight.errors import EvidenceError
from seamlight.media.files import fingerprint_of
from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.state.workspace import Workspace
lazy from seamlight.explain.views import thumbnails

_MOST_KEPT, _MOST_WANTED = 2000, 400

_Key = tuple[Exhibit, ListedFace]


class FacePictures(QObject):
    arrived = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._thread = JobThread("gallery", workspace.report, low_priority=True)
        self._kept: OrderedDict[_Key, QImage] = OrderedDict()
        self._wanted: OrderedDict[_Key, None] = OrderedDict()
        self._fetching: _Key | None = None
        workspace.case_changed.connect(self._forget)

    def of(self, item: Item, face: ListedFace) -> QImage | None:
        """None until it has come, and a null image if it cannot be had."""
        assert item.exhibit
        if (key := (item.exhibit, face)) in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if key != self._fetching:
            self._wanted[key] = None
            self._wanted.move_to_end(key)
            if len(self._wanted) > _MOST_WANTED:
                self._wanted.popitem(last=False)
            self._fetch_next()
        return None

    def close(self) -> None:
        self._thread.close()

    def _forget(self) -> None:
        self._kept.clear()
        self._wanted.clear()

    def _fetch_next(self) -> None:
        if not self._fetching and self._wanted and (case := self._workspace.case):
            key = self._fetching = self._wanted.popitem()[0]
            keep = partial(self._keep, case, key)
            self._thread.run(partial(self._fetch, case, *key), keep, lambda _: keep(QImage()))

    def _keep(self, case: Case, key: _Key, picture: QImage) -> None:
        self._fetching = None
        if case is self._workspace.case:
            self._kept[key] = picture
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
        self.arrived.emit()
        self._fetch_next()

    def _fetch(self, case: Case, exhibit: Exhibit, face: ListedFace) -> QImage:
        if fingerprint_of(exhibit.path)[1] != exhibit.size:
            raise EvidenceError("another file is in its place")
        run = case.runs.of(exhibit)[-1]
        part = _review(case, exhibit, run.id, len(case.corrections(run))).part(face.part)
        for each in part.faces if part else ():
            if part and each.track.id == face.track:
                sample = each.track.key_sample
                found = dict(
                    self._thread.worker.stream(thumbnails, part.analysis.source, [(sample.frame, sample.region)])
                )
                return QImage.fromData(found.get(0, b""))
        return QImage()


@lru_cache(4)
def _review(case: Case, exhibit: Exhibit, run: int, corrections: int) -> Review:
    """A crowd's faces all come from one run. The count of `corrections` keeps a stale review from being used."""
    summary: RunSummary = next(each for each in case.runs.of(exhibit) if each.id == run)
    return case.review(case.runs.load(exhibit, summary))
