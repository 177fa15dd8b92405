"""What the actions do to the file on screen: moving through it, marking it, correcting it and scoring it further."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from seamlight.analysis.results import Sampling
from seamlight.cases.records import Change, Correction, Drawing
from seamlight.errors import SeamlightError
from seamlight.models import library
from seamlight.models.file import SUFFIX, Model
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.panels.faces import FrameSheet
from seamlight_app.gui.state.engine import Job
from seamlight_app.gui.state.inspection import Inspection
from seamlight_app.gui.state.playback import Playback
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.viewer.player import Player


class ReviewCommands:
    def __init__(self, workspace: Workspace, playback: Playback, inspection: Inspection, player: Player) -> None:
        self._workspace, self._playback, self._inspection = workspace, playback, inspection
        self._parent: QWidget = player
        self._view, self._timeline, self._bookmark = player.view, player.timeline, player.bookmark
        player.view.drawn.connect(self._draw)
        workspace.face_sought.connect(self._go_to_face)

    def handlers(self) -> dict[str, Callable[[], object]]:
        playback, view = self._playback, self._view
        return {
            "play": lambda: playback.play(0 if playback.speed else 1),
            "rewind": partial(playback.shuttle, -1),
            "halt": partial(playback.play, 0),
            "forward": partial(playback.shuttle, 1),
            "step_back": partial(playback.step, -1),
            "step": partial(playback.step, 1),
            "jump_back": partial(playback.jump, -1),
            "jump": partial(playback.jump, 1),
            "go_to": lambda: prompts.ask_text(self._parent, "Go to frame", "Frame, counting from 0", "", self._go_to),
            "previous_sample": partial(self._to_sample, -1),
            "next_sample": partial(self._to_sample, 1),
            "previous_stretch": partial(self._to_stretch, -1),
            "next_stretch": partial(self._to_stretch, 1),
            "zoom_in": lambda: view.zoom_to(view.zoom * 2),
            "zoom_out": lambda: view.zoom_to(view.zoom / 2),
            "actual_size": partial(view.zoom_to, 1),
            "fit": view.fit,
            "bookmark": self._bookmark.begin,
            "draw_box": partial(view.toggle_tool, "box"),
            "draw_arrow": partial(view.toggle_tool, "arrow"),
            "erase": partial(self._draw, None),
            "analyse": partial(self._analyse, Sampling()),
            "every_frame": partial(self._analyse, Sampling(every_frame=True)),
            "other_model": self._choose_model,
            "range_start": partial(self._mark, 0),
            "range_end": partial(self._mark, 1),
            "score_range": self._score_range,
            "sheet": self._sheet,
            "rename": partial(self._ask_and_correct, Change.RENAME, "Rename", "Name for this face"),
            "exclude": partial(self._ask_and_correct, Change.EXCLUDE, "Exclude", "Reason, which the report will give"),
            "join": self._choose_person,
            "split": lambda: self._corrector(Change.SPLIT)(target=playback.wanted),
            "undo": self._undo,
        }

    def _go_to(self, text: str) -> None:
        if text.strip().isdecimal():
            self._playback.seek(int(text))
        else:
            self._workspace.report(SeamlightError(f"{text} is not a frame number."))

    def _go_to_face(self) -> None:
        if (shown := self._workspace.shown) and (face := self._workspace.face):
            self._playback.seek_in(shown.source, face.key_sample.frame)

    def _draw(self, drawing: Drawing | None) -> None:
        shown, screen, facts = self._workspace.shown, self._playback.screen, self._playback.facts
        if shown and (exhibit := shown.exhibit) and screen and facts:
            part = facts.part if facts.parts > 1 else None
            self._workspace.change(lambda case: case.draw(exhibit, screen.frame, float(screen.time), drawing, part))

    def _to_sample(self, direction: int) -> None:
        if face := self._workspace.face:
            self._to_nearest(((sample.frame, face.id) for sample in face.track.samples), direction)

    def _to_stretch(self, direction: int) -> None:
        faces = self._workspace.shown.faces if self._workspace.shown else ()
        self._to_nearest(((each.first_frame, face.id) for face in faces for each in face.track.stretches), direction)

    def _to_nearest(self, places: Iterable[tuple[int, int]], direction: int) -> None:
        """The next (frame, face) in that direction, going round at the end."""
        here, frames = self._playback.wanted, len(self._playback.times)
        if place := min(places, key=lambda each: ((each[0] - here) * direction - 1) % frames, default=None):
            self._playback.play(0)
            self._playback.seek(place[0])
            self._workspace.select_face(place[1])

    def _analyse(self, sampling: Sampling, model: Model | None = None) -> None:
        if self._workspace.case and self._workspace.shown:
            self._workspace.enqueue(
                [Job(self._workspace.case, self._workspace.shown.path, sampling, model)], first=True
            )

    def _choose_model(self) -> None:
        names = list(library.installed())

        def use(chosen: Sequence[str | Path]) -> None:
            self._workspace.chores.run(partial(library.find_model, chosen[0]), partial(self._analyse, Sampling()))

        def chosen(index: int) -> None:
            if index < len(names):
                use(names[index:])
            else:
                prompts.ask_files(self._parent, "Choose a model", f"Models (*{SUFFIX})", use)

        prompts.ask_choice(self._parent, "Analyse with another model", "Model", [*names, "A model file…"], chosen)

    def _mark(self, end: int) -> None:
        edges = list(self._timeline.range or (0, len(self._playback.times) - 1))
        edges[end] = self._playback.wanted
        self._timeline.set_range(*edges)

    def _score_range(self) -> None:
        case, shown, chosen = self._workspace.case, self._workspace.shown, self._timeline.range
        if case and shown and shown.exhibit and shown.run and chosen:
            job = Job(case, shown.path, extends=(shown.exhibit, shown.run, *chosen))
            find = partial(case.runs.model, shown.run.summary.settings.model_sha256)
            self._workspace.records.run(
                find, lambda model: self._workspace.enqueue([replace(job, model=model)], first=True)
            )
            self._workspace.stay_on_part()
            self._timeline.set_range(None)

    def _sheet(self) -> None:
        if self._workspace.shown and (face := self._workspace.face):
            FrameSheet(self._parent, self._workspace.shown.source, face, self._playback, self._inspection).show()

    def _corrector(self, kind: Change) -> Callable[..., None]:
        """Fixes now which run and face are meant, as the selection may move while a question is open."""
        shown, face_id = self._workspace.shown, self._workspace.face_id

        def correct(text: str = "", target: int | None = None) -> None:
            if shown and (run := shown.run) and (face_id or kind is Change.UNDO):
                correction = Correction(kind, face_id or 0, target, text, part=shown.source.number)
                self._workspace.change(lambda case: case.correct(run, correction))

        return correct

    def _ask_and_correct(self, kind: Change, title: str, question: str) -> None:
        name = self._workspace.face.face.name if self._workspace.face and kind is Change.RENAME else ""
        prompts.ask_text(self._parent, title, question, name, self._corrector(kind))

    def join(self, faces: Sequence[int]) -> None:
        self._workspace.select_face(faces[0])
        self._corrector(Change.JOIN)(" ".join(map(str, faces[1:])))

    def _choose_person(self) -> None:
        shown, correct = self._workspace.shown, self._corrector(Change.JOIN)
        others = [face for face in shown.faces if face.id != self._workspace.face_id] if shown else []
        names = [face.face.name for face in others]
        prompts.ask_choice(self._parent, "Join", "The same person as", names, lambda n: correct(str(others[n].id)))

    def _undo(self) -> None:
        if (shown := self._workspace.shown) and shown.review and shown.review.standing:
            self._corrector(Change.UNDO)(target=shown.review.standing[-1].id)
