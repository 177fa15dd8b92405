import miniaudio
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog

from seamlight.cases.case import Case
from seamlight.cases.casework import compare_into
from seamlight.media.facts import Part
from seamlight_app.gui.comparison.dialog import ComparisonDialog
from seamlight_app.gui.state import sound
from seamlight_app.gui.state.sound import Sound
from tests import footage
from tests.comparison.copies import shot
from tests.gui.driving import dialog


def test_a_copy_is_stacked_compared_and_viewed_in_step(open_window, qtbot, until, tmp_path):
    original = footage.write_video(tmp_path / "original.mp4", map(shot, range(14)))
    copy = footage.write_video(tmp_path / "<b>copy.mp4", (shot(index, altered=True) for index in range(14)))
    with Case(tmp_path / "a.seamlight") as case:
        compare_into(case, copy, original)
    window = open_window(case.path)
    until(lambda: window.commands["compare"].isEnabled() and window.traces.coding is not None)
    assert "1 difference, 1 in a face" in window.facts.toPlainText()
    until(lambda: "?" not in window.traces.coding.types and window.player.lanes[1].isVisible())
    assert "this frame: I, " in window.player.lanes[1].caption()
    until(window.evidence.stack.isVisible)
    window.evidence.stack.setChecked(True)
    rows = window.evidence.list.rows
    assert [rows.card(row).indented for row in range(len(rows.keys))] == [True, True]
    assert sum("best quality" in rows.card(row).detail for row in range(2)) == 1
    window.workspace.select(None)
    until(lambda: len(rows.keys) == 1)
    assert (rows.card(0).stacked, "2 versions of one scene" in rows.card(0).detail) == (True, True)
    window.workspace.select(copy)
    until(lambda: window.evidence.compare.isVisible() and window.evidence.compare.isEnabled())
    window.evidence.compare.click()
    dialog(window, QInputDialog).accept()
    shown = dialog(window, ComparisonDialog)
    until(lambda: shown.playback.screen)
    assert shown.playback.screen.frame == shown.playback.kept.result.changes[0].frame
    shown.slider.setValue(5)
    shown.commands["Next frame"].trigger()
    until(lambda: (shown.playback.screen.frame, shown.playback.screen.reference_frame) == (6, 6))

    def picture(mode):
        shown.commands[mode].trigger()
        return shown.view.grab().toImage()

    modes = [picture(mode) for mode in ("Side by side", "Difference", "Flicker", "Flicker", "Flicker", "Wipe")]
    assert [modes.index(each) for each in modes] == [0, 1, 2, 3, 2, 5]
    qtbot.mouseClick(shown.view, Qt.MouseButton.LeftButton, pos=QPoint(shown.view.width() // 4, 50))
    assert picture("Wipe") != modes[-1]


def test_sound_keeps_step_mutes_and_is_not_needed(open_window, until, tmp_path, monkeypatch):
    """The null device takes samples at the pace of a real one."""
    heard, stream = [], Sound.stream

    def overheard(self):
        next(inner := stream(self))
        count = yield b""
        while True:
            heard.append((window.playback.now() + sound.LATENCY, any(samples := inner.send(count))))
            count = yield samples

    monkeypatch.setattr(Sound, "stream", overheard)
    monkeypatch.setattr(sound, "BACKENDS", [miniaudio.Backend.NULL])
    window = open_window()
    playback, lane = window.playback, window.player.lanes[0]
    playback.open(Part(footage.write_beep(tmp_path / "a.mkv", "flac")))
    until(lambda: lane.has_content() and playback.screen and window.commands["mute"].isEnabled())

    def play(first, last):
        heard.clear()
        playback.seek(first)
        until(lambda: playback.screen.frame == first and not window.sound._thread.busy)
        playback.play(1)
        until(lambda: playback.screen.frame >= last)
        playback.play(0)
        return [time for time, loud in heard if loud]

    loud = play(12, 23)
    assert (min(loud), max(loud)) == pytest.approx((1.5, 2), abs=0.1)
    window.commands["mute"].trigger()
    assert (play(15, 17), lane.caption()) == ([], "Sound · muted")
    window.commands["mute"].trigger()
    monkeypatch.setattr(sound, "BACKENDS", [miniaudio.Backend.WEBAUDIO])  # which no desktop has
    assert (play(15, 17), "no sound device" in lane.caption()) == ([], True)
