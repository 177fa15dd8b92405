import shutil

from PySide6.QtCore import Qt

from seamlight.analysis.results import Outcome
from seamlight_app.gui.dialogs.export import ExportDialog
from seamlight_app.gui.dialogs.other_files import OtherFilesDialog
from tests import footage
from tests.gui.driving import answer, dialog, idle


def test_each_part_of_a_member_is_viewed_marked_and_corrected(open_window, qtbot, until, tmp_path):
    pages = [footage.scene((200, 180, 170, forged), size=(400 + 80 * forged, 360)) for forged in (False, True)]
    members = {"scan": footage.write_pages(tmp_path / "a.tif", pages), "<b>chat.txt": b"hello"}
    window = open_window(footage.write_zip(tmp_path / "export", members))
    workspace, player = window.workspace, window.player

    def width_on_screen():
        return window.playback.screen and window.playback.screen.picture.width()

    until(lambda: idle(window) and width_on_screen() == 480 and window.inspection.current)
    assert "Part 2 of 2: page 2" in player.part.currentText()
    window.commands["bookmark"].trigger()
    qtbot.keyClicks(window.focusWidget(), "dropped")
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Escape)
    window.commands["bookmark"].trigger()
    qtbot.keyClicks(window.focusWidget(), "kept")
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Return)
    answer(window, "exclude", "A poster")
    until(lambda: workspace.shown.review.verdict.outcome is not Outcome.FLAGGED)
    assert (workspace.face.face.excluded_because, width_on_screen()) == ("A poster", 480)
    player.part.setCurrentIndex(0)
    player.part.activated.emit(0)
    until(lambda: width_on_screen() == 400)
    assert (workspace.face.face.excluded_because, workspace.shown.bookmarks) == (None, [])
    assert [(note.part, note.text) for note in workspace.shown.annotations] == [(2, "kept")]
    window.notes.list.setCurrentRow(0)
    window.notes.list.itemClicked.emit(window.notes.list.item(0))
    until(lambda: width_on_screen() == 480)
    window.commands["undo"].trigger()
    until(lambda: workspace.items[tmp_path / "export" / "scan"].verdict.outcome is Outcome.FLAGGED)

    until(lambda: window.evidence.others.text().startswith("1 other file"))
    window.evidence.others.click()
    assert "export/<b>chat.txt   (text, 5 bytes)" in dialog(window, OtherFilesDialog).lines.stringList()[0]


def test_a_read_only_case_shows_its_findings_and_says_how_to_export(open_window, until, tmp_path, request):
    path = tmp_path / "a.seamlight"
    shutil.copy(request.config.rootpath / "tests" / "fixtures" / "format-2.seamlight", path).chmod(0o400)
    window = open_window(path)
    until(lambda: idle(window) and "(read-only)" in window.windowTitle())
    window.workspace.select(list(window.workspace.items)[1])
    until(lambda: "Inconclusive: partly assessed" in window.player.outcome.text())
    for text in (window.player.meaning.text(), window.facts.toPlainText()):
        assert "67% of their time in view" in text
    assert "lies where both" not in window.player.meaning.text(), "its score lies below that band"
    until(lambda: window.evidence.list.rows.keys and window.evidence.list.rows.card(1).detail == "partly assessed")
    window.commands["report"].trigger()
    export = dialog(window, ExportDialog)
    assert ("Save case as" in export.status.text(), export.export_button.isEnabled()) == (True, False)
    export.reject()
    answer(window, "save_case", tmp_path / "copy.seamlight")
    until(lambda: not window.workspace.case.read_only)
