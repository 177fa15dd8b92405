import shutil

import av
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

from seamlight.models import library
from seamlight.reports import checksums
from seamlight_app.gui.dialogs.audit_log import AuditLog
from seamlight_app.gui.dialogs.export import ExportDialog
from seamlight_app.gui.dialogs.validation import ValidationDialog
from tests.gui.driving import answer, dialog, frame_of

Key, LEFT, CONTROL = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


def test_triage_from_the_table_to_the_gallery_and_back_to_the_viewer(open_window, qtbot, until, case_path, tmp_path):
    window = open_window(case_path)
    workspace, page, table = window.workspace, window.triage, window.triage.table
    until(lambda: workspace.shown and workspace.shown.run)

    def listed():
        return [row.item.path.name for row in table.files.rows]

    assert window.width() == 1366, "it fits a laptop's screen"
    qtbot.keyClick(window.player.view, Key.Key_T)
    assert (table.isVisible(), window.evidence.isVisible(), window.commands["play"].isEnabled()) == (True, False, False)
    assert (listed()[-1], table.files.current.item.path.name) == ("wall.jpg", "stretch.mp4")

    # Tag several at once. The selection outlives a sort, and the same key takes the tag off.
    table.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    assert (listed(), [row.item.path.name for row in page.chosen]) == (
        ["wall.jpg", "stretch.mp4", "pair.png"],
        ["stretch.mp4"],
    )
    qtbot.keyClick(table, Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(table, Key.Key_1, CONTROL)
    until(lambda: [row.item.tags for row in table.files.rows] == [(), ("reviewed",), ("reviewed",)])
    assert window.commands["tag_reviewed"].isChecked()
    qtbot.keyClick(table, Key.Key_C, CONTROL)
    assert [line.split("\t")[1] for line in QGuiApplication.clipboard().text().splitlines()] == ["File", *listed()[1:]]
    window.commands["report_selection"].trigger()
    export = dialog(window, ExportDialog)
    assert [export.exhibits.item(n).checkState() is Qt.CheckState.Checked for n in range(3)] == [True, True, False]
    export.reject()
    answer(window, "export_files", tmp_path)
    until(lambda: "Every hash matches" in window.notice.text.text())
    (copies,) = tmp_path.glob("Seamlight exhibits*")
    answer(window, "verify_report", copies)
    until(lambda: window.notice.text.text() == checksums.verified(copies))
    qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.files.index(2, 1)).center())
    until(window.commands["reference"].isEnabled)
    window.commands["tag_reviewed"].trigger()
    answer(window, "reference", "<b>AB/7")
    answer(window, "tag_own", "ask the lab")
    page.search.setText("ab/7 LAB")
    until(lambda: [(row.item.path.name, row.item.tags) for row in table.files.rows] == [("pair.png", ("ask the lab",))])
    answer(window, "save_table", tmp_path / "table.csv")
    until((tmp_path / "table.csv").exists)
    assert len((tmp_path / "table.csv").read_text().splitlines()) == 2

    # The gallery follows the same search, and opens the very face that was chosen.
    window.commands["gallery"].trigger()
    tiles = page.gallery.tiles
    assert [tile.face.name for tile in tiles.rows] == ["Face 2", "Face 1"]
    until(lambda: all(page.pictures.of(*tile) is not None for tile in tiles.rows))
    assert not any(page.pictures.of(*tile).isNull() for tile in tiles.rows)
    page.gallery.setCurrentIndex(tiles.index(1, 0))
    qtbot.keyClick(page.gallery, Key.Key_Return)
    until(lambda: workspace.shown.path.name == "pair.png" and workspace.shown.run)
    assert (workspace.face_id, window.evidence.isVisible(), window.player.labels.text()) == (
        1,
        True,
        "<b>AB/7 · ask the lab",
    )

    window.commands["audit_log"].trigger()
    log = dialog(window, AuditLog)
    log.search.setText("pair.png reference")
    until(lambda: [entry["about"] for entry in log.entries.rows] == ["Exhibit 2, pair.png: <b>AB/7"])


def test_joining_drawing_and_exporting_a_stretch(open_window, qtbot, until, case_path, tmp_path):
    window = open_window(case_path)
    workspace, player = window.workspace, window.player
    until(lambda: workspace.shown and workspace.shown.run and frame_of(window) == 0)
    window.playback.seek(20)
    window.commands["split"].trigger()
    until(lambda: window.faces.join.isVisible())
    assert window.faces.suggestion.text() == "Face 1 and Face 1 from frame 20 may be one person."

    # The overview leads to a flagged stretch of a face that is not selected.
    workspace.select_face(1)
    ((face, stretch, area),) = player.overview.stretches()
    qtbot.mouseClick(player.overview, LEFT, pos=area.center().toPoint())
    until(lambda: stretch.first_frame < frame_of(window) < stretch.last_frame)
    assert workspace.face_id == face != 1
    window.faces.join.click()
    until(lambda: len(workspace.shown.faces) == 1)
    assert (workspace.face.track.stretches, window.faces.join.isVisible()) == ((stretch,), False)

    qtbot.keyClick(player.view, Key.Key_A)
    tail, point = (player.view.transform().map(QPoint(*each)) for each in ((40, 40), (200, 150)))
    qtbot.mousePress(player.view, LEFT, pos=tail)
    qtbot.mouseMove(player.view, point)
    qtbot.mouseRelease(player.view, LEFT, pos=point)
    until(lambda: workspace.shown.annotations)
    ((shape, *ends),) = workspace.shown.annotations[0].drawings
    assert (shape, max(abs(a - b) for a, b in zip(ends, (40, 40, 200, 150), strict=True)) < 2) == ("arrow", True)
    assert not window.commands["draw_arrow"].isChecked()

    player.timeline.set_range(40, 42)
    for overlay in ("heat", "wavelet"):
        window.commands[overlay].trigger()
    answer(window, "export_clip", tmp_path / "clip.mp4")
    until(lambda: "with SHA-256" in window.notice.text.text())
    with av.open(tmp_path / "clip.mp4") as clip:
        assert len(list(clip.decode())) == 3
    assert window.notice.text.text()[-64:] in workspace.case.audit_log()[-1]["details"]


def test_the_chosen_device_is_used_and_remembered(open_window, until, small_model):
    library.activate(library.import_model(small_model.path))
    window = open_window()
    answer(window, "device", "3. The processor, in full precision (the reference)")
    until(lambda: "PyTorch" in window.device.text())
    window.close()
    assert open_window().workspace.engine.device == "torch"


def test_validating_a_model_shows_its_counts_and_plots(open_window, until, unlabelled, small_model, tmp_path):
    for label, letter in (("real", "a"), ("fake", "b")):
        (tmp_path / "set" / label).mkdir(parents=True)
        for number in range(3):
            shutil.copy(unlabelled / f"{number}{letter}.png", tmp_path / "set" / label)
    (tmp_path / "set" / "real" / "broken.png").write_text("no picture")
    library.activate(library.import_model(small_model.path))
    window = open_window()
    window.commands["validate"].trigger()
    validation = dialog(window, ValidationDialog)
    validation.folder.setText(str(tmp_path / "set"))
    validation.start.click()
    until(validation.start.isEnabled)
    assert "broken.png" in validation.status.text()
    assert validation.table.topLevelItem(0).text(6) == "6 of 6"
    assert not any(tile.image.isNull() for tile in validation.plots.values())
    validation.measured.save(tmp_path / "saved")
    assert len(list((tmp_path / "saved").iterdir())) == 4
