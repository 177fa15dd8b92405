"""Choosing a reference for the file on screen."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from seamlight.media.facts import Part
from seamlight_app.gui.comparison.dialog import ComparisonDialog
from seamlight_app.gui.dialogs import prompts
from seamlight_app.gui.state.stacks import Stacks
from seamlight_app.gui.state.workspace import Workspace


class CompareCommands:
    def __init__(self, parent: QWidget, workspace: Workspace, stacks: Stacks) -> None:
        self._parent, self._workspace, self._stacks = parent, workspace, stacks

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {"compare": self._choose}

    def compare_with(self, reference: Path) -> None:
        workspace = self._workspace
        if workspace.case and workspace.shown:
            dialog = ComparisonDialog(self._parent, workspace.case, workspace.shown.source, Part(reference))
            dialog.finished.connect(lambda: workspace.reload_items(workspace.reload))
            prompts.present(dialog)

    def close(self) -> None:
        for dialog in self._parent.findChildren(ComparisonDialog):
            dialog.reject()

    def _choose(self) -> None:
        """The references that it has been compared with come first, and then its copies."""
        if not (shown := self._workspace.shown):
            return
        exhibits = [item.exhibit for item in self._workspace.items.values() if item.exhibit and item.path != shown.path]
        known = {kept.reference.id for kept in shown.comparisons}
        copies = stack.notes if (stack := self._stacks.of.get(shown.path)) else {}
        exhibits.sort(key=lambda each: (each.id not in known, each.path not in copies))
        names = []
        for each in exhibits:
            notes = f"exhibit {each.id}", "compared" * (each.id in known), "a copy" * (each.path in copies)
            names.append(f"{each.path.name} ({'; '.join(filter(None, (*notes, copies.get(each.path))))})")

        def chosen(index: int) -> None:
            if index < len(exhibits):
                self.compare_with(exhibits[index].path)
            else:
                prompts.ask_files(self._parent, "Reference", "All files (*)", lambda paths: self.compare_with(paths[0]))

        prompts.ask_choice(self._parent, "Compare with a reference", "Reference", [*names, "Another file…"], chosen)
