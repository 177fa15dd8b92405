import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QLabel

from seamlight.analysis.results import Outcome
from seamlight.cases.case import Case
from seamlight.core.storage import sha256_of
from seamlight.datasets import demonstration
from seamlight.models import library
from seamlight.models.file import write_model
from seamlight.reports import checksums
from seamlight.runtime.worker_pool import WORKERS
from seamlight_app.gui.commands.actions import ENTRIES, HelpSheet
from seamlight_app.gui.dialogs.export import ExportDialog
from seamlight_app.gui.panels.faces import FrameSheet
from tests import footage
from tests.gui.driving import answer, dialog, frame_of, idle
from tests.programs import SEAMLIGHT

Key, LEFT, SHIFT = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier


def pixels(image):
    return np.frombuffer(bytes(image.constBits()), np.uint8).reshape(image.height(), -1, 4)[..., 2::-1]


def test_an_analysts_day(open_window, qtbot, until, exhibits, starter, tmp_path):
    folder = shutil.copytree(exhibits, tmp_path / "seized")
    (folder / "<b>broken.mp4").write_text("not a video")
    window = open_window()
    workspace, files = window.workspace, window.evidence

    def press(key, modifier=Qt.KeyboardModifier.NoModifier):
        window.activateWindow()
        until(window.isActiveWindow)
        qtbot.keyClick(window.player.view, key, modifier)

    # Triage: drop a folder, then sort and filter it.
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(folder))])
    drop = QDropEvent(QPointF(9, 9), Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, dropped, LEFT, SHIFT)
    window.dropEvent(drop)
    assert drop.dropAction() is Qt.DropAction.CopyAction
    until(lambda: sum(bool(item.verdict or item.error) for item in workspace.items.values()) == 4)
    until(lambda: "could not be analysed" in window.player.outcome.text())
    assert "OpenVINO" in window.device.text() or "PyTorch" in window.device.text()
    files.order.setCurrentText("By score")
    assert [path.name for path in files.list.rows.keys[2:]] == ["wall.jpg", "<b>broken.mp4"]
    files.order.setCurrentText("By name")
    files.filter.setCurrentText("Above the review threshold")
    assert [path.name for path in files.list.rows.keys] == ["pair.png", "stretch.mp4"]

    # Two faces in a still: click the lower one and exclude the other.
    press(Key.Key_N)
    until(lambda: idle(window) and window.playback.screen and workspace.face_id == 2)
    answer(window, "exclude", "A poster on the wall")
    until(lambda: workspace.items[folder / "pair.png"].verdict.outcome is not Outcome.FLAGGED)
    press(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    until(lambda: workspace.items[folder / "pair.png"].verdict.outcome is Outcome.FLAGGED)
    qtbot.mouseClick(window.player.view, LEFT, pos=window.player.view.transform().map(QPoint(200, 200)))
    assert workspace.face_id == 1

    # The video: go to the flagged stretch, step, inspect and bookmark.
    press(Key.Key_N)
    until(lambda: workspace.shown.path.name == "stretch.mp4" and idle(window) and frame_of(window) == 0)
    press(Key.Key_F)
    start = workspace.face.track.stretches[0].first_frame
    until(lambda: frame_of(window) == start)
    for key in (Key.Key_Right, Key.Key_Right, Key.Key_Left):
        press(key)
    until(lambda: frame_of(window) == start + 1)
    assert f"frame {start + 1} / 79" in window.player.place.text()
    until(lambda: window.inspection.current and window.inspection.current.heat_layer)
    assert all(tile.image for tile in window.inspector.tiles.values())
    window.inspector.band.setCurrentText("fine texture")
    window.inspector.average.setChecked(True)
    until(lambda: window.inspector.tiles["wavelet"].caption == "Fine texture, mean of 12 frames")
    assert "dB" in window.inspector.texture.text()
    window.inspector.average.setChecked(False)
    plain = window.player.view.grab().toImage()
    press(Key.Key_G)
    assert window.player.view.grab().toImage() != plain
    press(Key.Key_W)
    until(lambda: window.playback.screen.detail)
    press(Key.Key_W)
    press(Key.Key_B)
    qtbot.keyClicks(window.focusWidget(), "rio fun, 1 big")  # each of these is also a shortcut
    qtbot.keyClick(window.focusWidget(), Key.Key_Return)
    window.notes.entry.setText("<i>Jaw</i> edge")
    qtbot.keyClick(window.notes.entry, Key.Key_Return)
    until(lambda: [note.frame for note in workspace.shown.annotations] == [None, start + 1])
    assert (workspace.shown.annotations[1].text, len(workspace.shown.runs)) == ("rio fun, 1 big", 1)
    assert (frame_of(window), window.player.timeline.range) == (start + 1, None)
    answer(window, "rename", "<h1>Admiral")
    until(lambda: window.inspector.heading.text().startswith("<h1>Admiral"))
    assert window.inspector.heading.textFormat() is Qt.TextFormat.PlainText
    press(Key.Key_S)
    sheet = dialog(window, FrameSheet)
    until(lambda: all(not button.icon().isNull() for button in sheet.buttons))
    sheet.buttons[0].click()
    until(lambda: frame_of(window) == workspace.face.key_sample.frame)
    sheet.close()

    # Play, then select a range on the timeline and score all of it.
    window.playback.seek(70)
    press(Key.Key_Space)
    until(lambda: frame_of(window) == 79 and not window.playback.speed)
    press(Key.Key_J)
    until(lambda: frame_of(window) < 77)
    press(Key.Key_K)
    timeline = window.player.timeline
    ends = [QPoint(round(timeline.x_of(seconds)), 40) for seconds in (0.55, 1.25)]
    qtbot.mousePress(timeline.plot.viewport(), LEFT, SHIFT, ends[0])
    qtbot.mouseMove(timeline.plot.viewport(), ends[1])
    qtbot.mouseRelease(timeline.plot.viewport(), LEFT, SHIFT, ends[1])
    assert timeline.range == (5, 12)
    press(Key.Key_R)
    until(lambda: idle(window) and len(workspace.shown.runs) == 2)
    assert set(range(5, 13)) <= {sample.frame for sample in workspace.face.track.scored}
    assert workspace.face.face.name == "<h1>Admiral"

    # A second model, on the same timeline.
    library.import_model(
        write_model(tmp_path / "second.safetensors", replace(starter.card, name="second"), starter.tensors()).path
    )
    answer(window, "other_model", "2. second")
    until(lambda: idle(window) and workspace.shown.compared)
    assert timeline.lanes[0].compared_line is not None

    # Export a frame, name the case, and write the report.
    answer(window, "export_frame", tmp_path / "frame.png")
    until((tmp_path / "frame.png").exists)
    unnamed = workspace.case.path
    answer(window, "save_case", tmp_path / "Named.seamlight")
    until(lambda: "stretch.mp4 – Named" in window.windowTitle() and not unnamed.exists())
    window.commands["report"].trigger()
    export = dialog(window, ExportDialog)
    export.fields["laboratory"].setText("Our laboratory")
    export.folder.setText(str(tmp_path / "report"))
    export.export_button.click()
    until(lambda: export.export_button.isEnabled())
    assert export.written, export.status.text()
    assert checksums.problems(export.written) == []
    assert export.status.text().endswith(sha256_of(export.written / checksums.NAME))
    export.reject()
    window.commands["verify"].trigger()
    until(lambda: "all match" in window.notice.text.text())

    # The next day, everything is where it was left.
    window.commands["dark"].trigger()
    window.docks["Notes"].close()
    window.close()
    again = open_window()
    assert (again.commands["dark"].isChecked(), again.docks["Notes"].isVisible()) == (False, False)
    again.recent.actions()[0].trigger()
    until(lambda: len(again.workspace.items) == 4)
    again.commands["report"].trigger()
    until(lambda: dialog(again, ExportDialog).fields["laboratory"].text() == "Our laboratory")


def test_the_demonstration_flags_its_blended_stretch_in_a_case_of_its_own(open_window, until, case_path, exhibits):
    window = open_window(case_path)
    until(lambda: window.workspace.case)
    window.welcome.buttons["demonstration"].click()
    until(lambda: window.workspace.case.is_demonstration and window.workspace.shown and window.workspace.shown.faces)
    assert window.workspace.shown.run is None, "scores show as they come"
    until(lambda: idle(window))
    (stretch,) = window.workspace.face.track.stretches
    assert (stretch.first_frame, stretch.last_frame) == pytest.approx(
        (demonstration.BLENDED[0], demonstration.BLENDED[-1]), abs=7
    )
    assert (list(window.workspace.items), window.commands["save_case"].isEnabled()) == (
        [window.workspace.shown.path],
        False,
    )
    window.open_paths([exhibits / "wall.jpg"])
    until(lambda: window.workspace.real_case and window.workspace.items)
    assert list(window.workspace.items) == [exhibits / "wall.jpg"]


def test_zooming_shows_square_untouched_pixels(open_window, until, tmp_path):
    picture = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    window = open_window(footage.write_still(tmp_path / "noise.png", picture))
    until(lambda: window.playback.screen)
    view = window.player.view
    view.zoom_to(4)
    corner = view.transform().map(QPoint(0, 0))
    shown = pixels(view.grab().toImage())[corner.y() :, corner.x() :][:256, :256]
    assert np.array_equal(shown, picture.repeat(4, 0).repeat(4, 1))


def test_pause_cancel_and_closing_mid_job(open_window, qtbot, until, exhibits, tmp_path):
    for padding, name in enumerate("abcdef"):
        (tmp_path / f"{name}.mp4").write_bytes((exhibits / "stretch.mp4").read_bytes() + bytes(padding))
    window = open_window(tmp_path)
    workspace = window.workspace
    until(lambda: workspace.shown and workspace.shown.faces)
    window.commands["pause"].trigger()
    assert (workspace.engine.paused, len(workspace.engine.waiting)) == (True, 6 - WORKERS)
    window.commands["cancel"].trigger()
    until(lambda: not workspace.engine.running and not any(item.waiting for item in workspace.items.values()))
    assert not any(item.error for item in workspace.items.values())
    window.open_paths([tmp_path / "b.mp4", tmp_path / "c.mp4"])
    until(lambda: workspace.shown.path.name == "b.mp4" and workspace.shown.faces and workspace.shown.exhibit)
    window.notes.entry.setText("typed, never entered")
    window.close()
    again = open_window(workspace.case.path)
    until(
        lambda: all(
            again.workspace.items.get(tmp_path / n) and again.workspace.items[tmp_path / n].verdict
            for n in ("b.mp4", "c.mp4")
        )
    )
    case = again.workspace.case
    assert [note.text for note in case.annotations(case.evidence.at(tmp_path / "b.mp4"))] == ["typed, never entered"]
    assert case.verify() == []


def test_files_are_analysed_side_by_side_and_numbered_in_order(open_window, until, analyzer, tmp_path):
    stills = [footage.scene((200 + n, 180, 170, n % 2 == 1)) for n in range(5)]
    paths = [footage.write_still(tmp_path / f"{n}.png", still) for n, still in enumerate(stills)]
    paths[0].write_bytes(paths[0].read_bytes() + bytes(1 << 25))  # the slowest to hash
    window, at_once = open_window(tmp_path), []
    engine = window.workspace.engine
    engine.changed.connect(lambda: at_once.append(len(engine.running)))
    until(lambda: idle(window) and all(item.verdict for item in window.workspace.items.values()))
    assert max(at_once) == WORKERS
    items = window.workspace.case.items()
    assert [(item.exhibit.id, item.path) for item in items] == list(enumerate(paths, 1))
    assert [item.verdict for item in items] == [each.verdict for each in analyzer.analyze_all(paths)]


def test_moved_evidence_and_a_locked_case_are_explained(open_window, until, case_path, exhibits, tmp_path):
    with Case(case_path) as case:
        path = case.evidence.take_in(Path(shutil.copy(exhibits / "wall.jpg", tmp_path / "a.jpg"))).path
        window = open_window(case_path)
        until(lambda: "open in another" in window.notice.text.text())
    path.rename(tmp_path / "b.jpg")
    window.open_paths([case_path])
    until(lambda: window.workspace.case)
    window.workspace.select(path)
    until(lambda: "is missing" in window.notice.text.text() and window.notice.remedy.isVisible())
    answer(window, "relink", tmp_path)
    until(lambda: window.workspace.shown.path.name == "b.jpg" and window.playback.screen)


def test_every_key_is_distinct_and_on_the_help_sheet(open_window):
    window = open_window()
    window.commands["help"].trigger()
    listed = {label.text() for label in dialog(window, HelpSheet).findChildren(QLabel)}
    keys = [entry.key for entry in ENTRIES.values() if entry.key]
    assert len(set(keys)) == len(keys)
    assert set(keys) <= listed


@pytest.mark.skipif(not (shutil.which("xvfb-run") and shutil.which("xdotool")), reason="Xvfb or xdotool is missing")
def test_on_a_real_x_server(case_path):
    """The offscreen platform hides missing system libraries. Here the real command takes real key presses."""
    script = """
        "$0" "$1" & window=$(xdotool search --sync --name 'stretch.mp4')
        for attempt in $(seq 100); do
            xdotool windowfocus "$window" key b r i o Return; sleep 0.3
            grep -q 'added a bookmark' "$1" && break
        done
        xdotool key ctrl+q; wait $!
    """
    environment = {name: value for name, value in os.environ.items() if name != "QT_QPA_PLATFORM"}
    words = [
        "xvfb-run",
        "-a",
        "timeout",
        "120",
        "sh",
        "-c",
        script,
        SEAMLIGHT,
        case_path,
    ]
    done = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    with Case(case_path) as case:
        assert [(note.frame, note.text[-3:]) for note in case.annotations(case.evidence.get(1))] == [(0, "rio")]
        assert len(case.runs.of(case.evidence.get(1))) == 1
