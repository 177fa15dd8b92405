"""Fetches the selected face's maps for the frame on screen. A newer request replaces one that is still waiting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from seamlight.analysis.positions import Position
from seamlight.analysis.results import Outcome, Sample
from seamlight.cases.case import Case
from seamlight.errors import ModelError
from seamlight.explain.settings import AVERAGED_FRAMES, TEXTURE, WaveletSettings
from seamlight.faces.records import FaceInput, Region
from seamlight.media.facts import Part
from seamlight.models.backbones import missing_backbones
from seamlight.models.file import Model
from seamlight.models.library import find_by_hash
from seamlight.reports import wording
from seamlight_app.gui.state.background import JobThread
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets.images import to_image
lazy from seamlight.explain import colours, views
lazy from seamlight.explain.views import FaceView, heat_view, thumbnails

_SETTLE_MILLISECONDS, _IDLE_MILLISECONDS = 60, 1500
_GRAD_CAM = "seamlight.explain.gradcam"


@dataclass(frozen=True)
class Request:
    part: Part
    frame: int
    face: int | None
    position: Position
    model: str
    wavelets: WaveletSettings
    averaged: tuple[tuple[int, Region], ...] = ()  # the faces whose fine texture stands in for this frame's


@dataclass(frozen=True)
class Inspected:
    request: Request
    region: Region
    corner: tuple[int, int]
    pictures: dict[str, QImage]
    heat_layer: QImage | None = None
    heat_note: str = ""  # why there is no Grad-CAM, or none yet


class Inspection(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, playback: Playback) -> None:
        super().__init__()
        self.current: Inspected | None = None
        self.legends: dict[str, QImage] = {}
        self.wavelets, self.averaging = WaveletSettings(), False
        self._workspace, self._playback = workspace, playback
        self._details = JobThread("details", workspace.report)
        self._heat = JobThread("grad-cam", workspace.report, 300, low_priority=True)
        self._request: Request | None = None
        self._models: dict[str, Model] = {}
        # Holding an arrow key should step as fast as it can, so the maps wait for it to stop.
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settle.timeout.connect(self._ask)
        for signal in (workspace.face_changed, playback.arrived, playback.speed_changed):
            signal.connect(self._settle.start)
        for signal in (workspace.selected, workspace.part_changed):
            signal.connect(partial(self._set_request, None))
        workspace.face_changed.connect(self._drop_other_face)

    def warm_up(self) -> None:
        def show(legends: dict[str, QImage]) -> None:
            self.legends = legends
            self.changed.emit()

        def load_grad_cam() -> None:
            if not self._workspace.engine.busy:  # or the first scores would wait for it
                self._heat.run(partial(self._heat.worker.start, _GRAD_CAM))

        self._details.run(_legends, show)
        QTimer.singleShot(_IDLE_MILLISECONDS, self, load_grad_cam)

    def set_wavelets(self, settings: WaveletSettings, averaging: bool = False) -> None:
        self.wavelets, self.averaging = settings, averaging and settings.band == TEXTURE
        self._settle.start()

    def thumbnails(self, part: Part, samples: Sequence[Sample], then: Callable[[int, QImage], object]) -> None:
        """`then` gets each sample's position in the list and its picture."""

        def fetch() -> None:
            for position, jpeg in self._details.worker.stream(thumbnails, part, [(s.frame, s.region) for s in samples]):
                self._details.dispatcher.post(then, position, QImage.fromData(jpeg))

        self._details.run(fetch, failed=lambda _: None)  # the player already says why a file cannot be shown

    def close(self) -> None:
        self._settle.stop()
        self._details.close()
        self._heat.close()

    def _drop_other_face(self) -> None:
        """One face's maps must never stand under another's name, even for a moment."""
        if self._request and self._request.face != self._workspace.face_id:
            self._set_request(None)

    def _ask(self) -> None:
        shown, face, screen = self._workspace.shown, self._workspace.face, self._playback.screen
        position = face.at(screen.frame, screen.time) if face and screen and not self._playback.speed else None
        if shown and shown.review and screen and position:
            if position.sample:  # its span changes as results come in, which is no reason to fetch again
                position = replace(position, sample=position.sample._replace(start=0, end=0))
            model = shown.review.analysis.settings.model_sha256
            around = face.track.scored_around(screen.frame, AVERAGED_FRAMES) if face and self.averaging else ()
            maps = self.wavelets, tuple((sample.frame, sample.region) for sample in around)
            self._set_request(Request(shown.source, screen.frame, self._workspace.face_id, position, model, *maps))
        else:
            self._set_request(None)

    def _set_request(self, request: Request | None) -> None:
        if request != self._request and request and self._workspace.case:
            self._details.run(partial(self._fetch, self._workspace.case, request), self._arrive, lambda _: None, "face")
        self._request = request
        if not request:
            self.current = None
            self.changed.emit()

    def _arrive(self, inspected: Inspected) -> None:
        if inspected.request == self._request:
            self.current = inspected
            self.changed.emit()

    def _fetch(self, case: Case, request: Request) -> Inspected:
        call, place, sample = self._details.worker.call, (request.part, request.frame), request.position.sample
        usable = sample.region if sample and not sample.declined else None
        if not sample:
            usable = call(views.usable_face_near, *place, request.position.region)
        view = call(views.face_view, *place, usable or request.position.region, request.wavelets)
        if request.averaged:
            view = replace(
                view, detail=call(views.averaged_view, request.part, view, request.averaged, request.wavelets.gain)
            )
        pictures = {"untouched": to_image(view.untouched), "wavelet": to_image(view.detail)}
        inspected = Inspected(request, view.region, (view.left, view.top), pictures, None, "Working…")
        if not usable:
            return replace(inspected, heat_note=wording.OUTCOMES[Outcome.NOT_ASSESSED])
        try:
            model = self._model(case, request.model)
        except ModelError as error:
            return replace(inspected, heat_note=str(error))
        job = partial(self._add_heat, inspected, view, call(views.scored_face, *place, usable, model), model)
        self._details.dispatcher.post(self._heat.run, job, self._arrive, None, "heat")
        return inspected

    def _model(self, case: Case, sha256: str) -> Model:
        if sha256 not in self._models:
            # A model is entered in the case only with its first finished run.
            in_use = [job.model for job in self._workspace.engine.running if job.model]
            model = next((each for each in in_use if each.sha256 == sha256), None)
            model = model or find_by_hash(sha256) or case.runs.model(sha256)
            if missing_backbones(model.card):
                raise ModelError("The backbone is not here yet. Analyse a file to fetch it.")
            self._models[sha256] = model
        return self._models[sha256]

    def _add_heat(self, inspected: Inspected, view: FaceView, face: FaceInput, model: Model) -> Inspected:
        self._heat.worker.start(_GRAD_CAM)
        heat = self._heat.worker.call(heat_view, view, face, model)
        pictures = inspected.pictures | {"grad-cam": to_image(heat.over_face)}
        return replace(inspected, pictures=pictures, heat_layer=to_image(heat.layer), heat_note="")


def _legends() -> dict[str, QImage]:
    return {"grad-cam": to_image(colours.legend(colours.HEAT)), "wavelet": to_image(colours.legend(colours.DETAIL))}
