"""What the actions do to the detector."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QWidget

from seamlight.cases.case import Case
from seamlight.models import library
from seamlight.models.file import Model
from seamlight_app.gui.adaptation.wizard import Wizard
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.dialogs.model_manager import ModelManager
from seamlight_app.gui.dialogs.rescored import RescoredDialog
from seamlight_app.gui.dialogs.validation import ValidationDialog
from seamlight_app.gui.state.engine import Job
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets.common import Notice

# Asking for a GPU by name would only turn the fallback into an error.
_DEVICES = {
    "auto": "The GPU if there is one that works, or else the processor",
    "cpu": "The processor",
    "torch": "The processor, in full precision (the reference)",
}


class ModelCommands:
    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        settings: QSettings,
        notice: Notice,
        commands: Mapping[str, QAction],
    ) -> None:
        self._parent, self._workspace, self._settings = parent, workspace, settings
        self._notice, self._commands = notice, commands
        self._rescoring: Case | None = None
        workspace.engine.changed.connect(self._offer_comparison)
        self.wizard: Wizard | None = None
        stored = settings.value("device")
        workspace.engine.device = stored if stored in _DEVICES else "auto"

    def handlers(self) -> dict[str, Callable[[], object]]:
        chores = self._workspace.chores
        return {
            "adapt": lambda: self._workspace.records.run(library.find_model, self._show_wizard),
            "models": self._manage,
            "validate": lambda: prompts.present(ValidationDialog(self._parent, self._workspace.engine.device)),
            "device": lambda: prompts.ask_choice(
                self._parent, "Device", "Run the detector on", [*_DEVICES.values()], self._use_device
            ),
            "rescore": lambda: chores.run(library.find_model, self._rescore),
            "rescored": self._show_rescored,
        }

    def close(self) -> None:
        dialogs = *self._parent.findChildren(ModelManager), *self._parent.findChildren(ValidationDialog)
        for dialog in (*dialogs, *filter(None, [self.wizard])):
            dialog.done(QDialog.DialogCode.Rejected)

    def _show_wizard(self, parent: Model) -> None:
        if not self.wizard:
            self.wizard = Wizard(self._parent, self._settings, parent, self._workspace)
            self.wizard.kept.connect(self._activated)
            self.wizard.finished.connect(lambda: setattr(self, "wizard", None))
        self.wizard.show()
        self.wizard.raise_()

    def _use_device(self, place: int) -> None:
        self._workspace.engine.device = [*_DEVICES][place]
        self._settings.setValue("device", self._workspace.engine.device)
        self._workspace.engine.warm_up()

    def _manage(self) -> None:
        manager = ModelManager(self._parent)
        manager.activated.connect(self._activated)
        prompts.present(manager)

    def _activated(self, name: str) -> None:
        self._workspace.engine.warm_up()
        offer = self._commands["rescore"] if self._workspace.items else None
        self._notice.say(f"{name} is now the active detector.", offer)

    def _rescore(self, model: Model) -> None:
        if case := self._workspace.case:
            self._workspace.enqueue([Job(case, path, model=model) for path in self._workspace.items])
            self._rescoring = case if self._workspace.engine.busy else None

    def _offer_comparison(self) -> None:
        if self._rescoring and not self._workspace.engine.busy:
            if self._rescoring is self._workspace.case:
                self._notice.say("Scoring the case again has ended.", self._commands["rescored"])
            self._rescoring = None

    def _show_rescored(self) -> None:
        if case := self._workspace.case:
            prompts.present(RescoredDialog(self._parent, self._workspace, case))
