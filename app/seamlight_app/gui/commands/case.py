"""What the actions do to the case as a whole."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from seamlight.cases.store import SUFFIX, is_case_file
from seamlight.media.kinds import EXTENSIONS
from seamlight.models.backbones import import_backbones
from seamlight.reports import checksums, wording
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.dialogs.audit_log import AuditLog
from seamlight_app.gui.dialogs.export import ExportDialog
from seamlight_app.gui.state.workspace import Workspace
lazy from seamlight.datasets.demonstration import demonstration_clip

# Evidence is known by its content, so every file is offered first.
_MEDIA = (
    f"All files (*);;Usual names of videos and stills ({' '.join(f'*{e} *{e.upper()}' for e in sorted(EXTENSIONS))})"
)
_MOST_PROBLEMS_SHOWN = 4


class CaseCommands:
    def __init__(self, parent: QWidget, workspace: Workspace, verify: QAction, say: Callable[[str], None]) -> None:
        self._parent, self._workspace, self._verify_action, self._say = parent, workspace, verify, say

    def handlers(self) -> dict[str, Callable[[], object]]:
        parent, workspace = self._parent, self._workspace
        return {
            "add_files": partial(prompts.ask_files, parent, "Add files", _MEDIA, self.open_paths, many=True),
            "add_folder": partial(prompts.ask_folder, parent, "Add folder", lambda folder: workspace.add([folder])),
            "demonstration": self._demonstration,
            "new_case": partial(workspace.open_case, None),
            "open_case": partial(prompts.ask_files, parent, "Open case", f"Cases (*{SUFFIX})", self.open_paths),
            "save_case": partial(
                prompts.ask_destination, parent, "Save case as", f"Case{SUFFIX}", workspace.save_case_as
            ),
            "verify": self._verify,
            "relink": partial(prompts.ask_folder, parent, "Folder to search for the evidence", self._relink),
            "report": self._report,
            "verify_report": partial(prompts.ask_folder, parent, "The report's folder", self._verify_report),
            "audit_log": self._show_log,
            "pause": lambda: workspace.engine.set_paused(not workspace.engine.paused),
            "cancel": workspace.cancel,
            "backbone": partial(prompts.ask_folder, parent, "Folder that holds the backbone", self._import_backbone),
        }

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A case is opened; anything else is added to the case."""

        def sort(cases: list[Path]) -> None:
            media = [path for path in paths if path not in cases]
            add = partial(self._workspace.add, media) if media else None
            if cases:
                self._workspace.open_case(cases[0], add)
            elif add:
                add()

        self._workspace.records.run(
            lambda: [path for path in paths if path.suffix == SUFFIX or is_case_file(path)], sort
        )

    def _demonstration(self) -> None:
        def made(clip: Path) -> None:
            self._say("")
            self._workspace.demonstrate(clip)

        self._say("Making the demonstration clip…")
        chores = self._workspace.chores
        chores.run(partial(chores.worker.call, _demonstration_clip), made)

    def _verify(self) -> None:
        if case := self._workspace.case:
            self._say("Verifying…")
            tell = partial(self._tell, "The audit log, its records and the evidence all match.")
            self._workspace.chores.run(partial(case.verify, self._workspace.check_open), tell)

    def _verify_report(self, folder: Path) -> None:
        def check() -> tuple[str, list[str]]:
            problems = checksums.problems(folder)
            return "" if problems else checksums.verified(folder), problems

        self._say("Verifying…")
        self._workspace.chores.run(check, lambda found: self._tell(*found))

    def _tell(self, if_sound: str, problems: list[str]) -> None:
        heading = f"Verification failed, with {wording.count(len(problems), 'problem')}:"
        self._say("\n".join([heading, *problems[:_MOST_PROBLEMS_SHOWN]]) if problems else if_sound)

    def _show_log(self) -> None:
        if case := self._workspace.case:
            prompts.present(AuditLog(self._parent, self._workspace, case, self._verify_action))

    def _relink(self, folder: Path) -> None:
        workspace, case = self._workspace, self._workspace.case
        if not case:
            return

        def search() -> tuple[list[Path], int]:
            missing = case.evidence.astray(workspace.check_open)
            return [each.path for each in case.evidence.relink(missing, folder, workspace.check_open)], len(missing)

        def tell(result: tuple[list[Path], int]) -> None:
            found, missing = result
            workspace.reload_items(lambda: workspace.select(found[0]) if found else None)
            self._say(f"Found {len(found)} of {wording.count(missing, 'missing or changed exhibit')}.")

        workspace.chores.run(search, tell)

    def _report(self) -> None:
        prompts.present(ExportDialog(self._parent, self._workspace))

    def _import_backbone(self, folder: Path) -> None:
        def resume(_: object) -> None:
            self._say("The backbone's hash is right, and it is now stored on this machine.")
            self._workspace.engine.set_paused(False)

        self._workspace.chores.run(partial(import_backbones, folder), resume)


def _demonstration_clip() -> Path:
    return demonstration_clip()
