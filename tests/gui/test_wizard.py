from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox

from seamlight.models import library
from seamlight_app.gui.adaptation.wizard import Page
from seamlight_app.gui.dialogs.model_manager import ModelManager
from seamlight_app.gui.dialogs.rescored import RescoredDialog
from tests.gui.driving import dialog, idle


def wizard_of(window, until):
    window.commands["adapt"].trigger()
    until(lambda: window.models.wizard)
    return window.models.wizard


def start(wizard, until):
    for _ in range(Page.RUN):
        until(wizard.next.isEnabled)
        wizard.next.click()


def test_adapt_stop_carry_on_keep_and_score_again(open_window, until, unlabelled, exhibits, starter):
    window = open_window(exhibits / "pair.png")
    until(lambda: idle(window))
    wizard = wizard_of(window, until)
    assert not wizard.next.isEnabled()
    wizard.folder_page.folder.set_path(exhibits)
    until(lambda: "Too little" in wizard.folder_page.found.text())
    assert not wizard.next.isEnabled()
    wizard.folder_page.folder.set_path(unlabelled)
    start(wizard, until)
    assert wizard.folder_page.found.text().startswith("32 faces in 32 of 32 files")
    assert "on this machine" in wizard.effort.quick.text()
    assert wizard.effort.outlook.text().startswith("Likely to gain")
    until(lambda: wizard.status.text().startswith("Measuring"))
    window.close()

    window = open_window(window.workspace.case.path)
    wizard = wizard_of(window, until)
    assert (wizard.folder_page.folder.path, wizard.folder_page.resumed.isVisible()) == (unlabelled, True)
    start(wizard, until)
    until(lambda: wizard.page is Page.REVIEW)
    assert wizard.curves.points
    assert "no accuracy can be stated" in wizard.review.summary.text()
    assert "16 above the review threshold" in wizard.review.after.caption.text()
    assert wizard.review.to_check.text().count(".png") == 6
    assert tuple(library.installed()) == library.SHIPPED
    wizard.review.name.setText("Starter")
    wizard.next.click()
    assert wizard.status.text().startswith("Not kept")
    wizard.review.name.setText("Ours & é")
    wizard.next.click()
    assert library.find_model().card.lineage.parent_sha256 == starter.sha256
    window.notice.remedy.click()
    until(lambda: idle(window) and len(window.workspace.shown.runs) == 2)
    assert window.workspace.shown.run.summary.settings.model_name == "Ours & é"
    window.workspace.select(None)
    window.notice.remedy.click()
    table = dialog(window, RescoredDialog)
    until(lambda: table.summary.text().startswith("Before: starter. After: Ours & é."))
    assert table.files.index(0, 1).data() == "pair.png"
    table.table.activated.emit(table.files.index(0, 1))
    until(lambda: window.workspace.shown.compared)
    assert window.workspace.shown.compared.settings.model_name == "starter"


def test_the_manager_imports_compares_uses_exports_and_removes(open_window, until, small_model, tmp_path):
    window = open_window()
    window.commands["models"].trigger()
    manager = dialog(window, ModelManager)
    (tmp_path / "foreign.safetensors").write_text("not a model")
    manager.import_files([tmp_path / "foreign.safetensors"])
    until(lambda: "not a Seamlight model" in manager.status.text())
    manager.import_files([small_model.path])
    until(lambda: list(manager.models) == [*library.SHIPPED, "format-1"])
    for row in (0, 2):
        manager.list.item(row).setSelected(True)
    shown = {label.text().replace(" ", "") for label in manager.details.widget().findChildren(QLabel)}
    assert {manager.models["starter"].sha256, small_model.sha256} <= shown
    manager.list.clearSelection()
    manager.list.setCurrentRow(2)
    manager.use.click()
    until(lambda: manager.list.item(2) and manager.list.item(2).text() == "format-1 (active)")
    manager.export.click()
    asked = dialog(manager, QFileDialog)
    asked.fileSelected.emit(str(tmp_path / "out.safetensors"))
    asked.reject()
    until(lambda: manager.status.text().startswith("Saved"))
    assert (tmp_path / "out.safetensors").read_bytes() == small_model.path.read_bytes()
    manager.remove.click()
    dialog(manager, QMessageBox).button(QMessageBox.StandardButton.Yes).click()
    until(lambda: tuple(manager.models) == library.SHIPPED)
    assert (library.active_name(), manager.remove.isEnabled()) == ("starter", False)
