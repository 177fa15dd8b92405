"""One table of actions drives the menus, the keys and the help sheet."""

from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMainWindow, QMenu, QWidget

from seamlight_app.gui.widgets.common import STRETCH, column, label, row


@dataclass(frozen=True)
class Entry:
    name: str
    text: str
    key: str = ""
    needs: str = ""  # what must be there for it to apply: see needs.py
    icon: str = ""
    short: str = ""  # on a button
    checked: bool | None = None


MENUS: dict[str, tuple[Entry | None, ...]] = {
    "&File": (
        Entry("add_files", "Add files…", "Ctrl+O", icon="add"),
        Entry("add_folder", "Add folder…", "Ctrl+Shift+O", icon="folder"),
        Entry("demonstration", "Try the demonstration clip"),
        None,
        Entry("new_case", "New case", "Ctrl+N", "case"),
        Entry("open_case", "Open case…"),
        Entry("save_case", "Save case as…", "Ctrl+S", "real case"),
        Entry("relink", "Find moved evidence…", needs="case"),
        None,
        Entry("report", "Export report…", "Ctrl+E", "case", "report"),
        Entry("report_selection", "Report the selection…", needs="exhibits"),
        Entry("export_files", "Export copies of the selection…", needs="exhibits"),
        Entry("copy_rows", "Copy the selected rows", "Ctrl+C", "rows"),
        Entry("save_table", "Save the table as CSV…", needs="triage", short="Save as CSV"),
        Entry("export_clip", "Export stretch as MP4…", needs="clip"),
        Entry("export_frame", "Export frame as PNG…", needs="picture"),
        Entry("export_face", "Export face as PNG…", needs="inspected"),
        None,
        Entry("audit_log", "Audit log…", needs="case"),
        Entry("verify", "Verify case", needs="case"),
        Entry("verify_report", "Verify a report…"),
        None,
        Entry("quit", "Quit", "Ctrl+Q"),
    ),
    "&Analysis": (
        Entry("analyse", "Analyse", needs="file"),
        Entry("every_frame", "Score every frame", needs="file"),
        Entry("other_model", "Analyse with another model…", needs="file"),
        Entry("compare", "Compare with a reference…", "C", "picture", "compare", "Compare"),
        None,
        Entry("range_start", "Start the range here", "I", "video"),
        Entry("range_end", "End the range here", "O", "video"),
        Entry("score_range", "Score every frame in the range", "R", "range", short="Score range"),
        None,
        Entry("quick", "Give new files only a quick pass", checked=False),
        Entry("pause", "Pause the queue", "P", "queue", "pause", checked=False),
        Entry("cancel", "Cancel the queue", needs="queue", icon="stop"),
    ),
    "&Detector": (
        Entry("adapt", "Adapt to a folder…", icon="adapt", short="Adapt"),
        Entry("models", "Models…"),
        Entry("validate", "Validate on a labelled folder…"),
        Entry("rescore", "Score the case again", needs="case"),
        Entry("rescored", "Before and after…", needs="case"),
        None,
        Entry("device", "Device…"),
        Entry("backbone", "Use a backbone from a folder…"),
    ),
    "&Go": (
        Entry("play", "Play or pause", "Space", "video", "play"),
        Entry("rewind", "Play backwards, or faster", "J", "video"),
        Entry("halt", "Stop", "K", "video"),
        Entry("forward", "Play forwards, or faster", "L", "video"),
        Entry("step_back", "Previous frame", "Left", "video", "previous"),
        Entry("step", "Next frame", "Right", "video", "next"),
        Entry("jump_back", "Back a second", "Shift+Left", "video"),
        Entry("jump", "Forward a second", "Shift+Right", "video"),
        Entry("mute", "Mute", "M", "sound", "sound", checked=False),
        Entry("go_to", "Go to frame…", "Ctrl+G", "video"),
        None,
        Entry("previous_sample", "Previous sample of this face", ",", "face"),
        Entry("next_sample", "Next sample of this face", ".", "face"),
        Entry("previous_stretch", "Previous flagged stretch", "Shift+F", "stretch"),
        Entry("next_stretch", "Next flagged stretch", "F", "stretch", "flag"),
        Entry("previous_file", "Previous file", "Shift+N", "file"),
        Entry("next_file", "Next file", "N", "file"),
    ),
    "&Mark": (
        Entry("tag_reviewed", "Reviewed", "Ctrl+1", "exhibits", checked=False),
        Entry("tag_interest", "Of interest", "Ctrl+2", "exhibits", checked=False),
        Entry("tag_genuine", "Known genuine", "Ctrl+3", "exhibits", checked=False),
        Entry("tag_altered", "Known altered", "Ctrl+4", "exhibits", checked=False),
        Entry("tag_own", "Another tag…", "Ctrl+5", "exhibits"),
        Entry("reference", "Exhibit reference…", needs="one exhibit"),
        None,
        Entry("bookmark", "Bookmark this frame…", "B", "picture", "bookmark", "Bookmark"),
        Entry("draw_box", "Draw a box on this frame", "D", "picture", "box", checked=False),
        Entry("draw_arrow", "Draw an arrow on this frame", "A", "picture", "arrow", checked=False),
        Entry("erase", "Remove this frame's drawings", needs="picture"),
    ),
    "Fa&ce": (
        Entry("sheet", "Highest and lowest frames…", "S", "scored face", short="Highest and lowest"),
        Entry("rename", "Rename…", "F2", "stored face"),
        Entry("join", "Same person as…", needs="stored faces"),
        Entry("split", "Split at this frame", needs="stored face"),
        Entry("exclude", "Exclude…", needs="stored face"),
        Entry("undo", "Undo the last correction", "Ctrl+Z", "correction"),
    ),
    "&View": (
        Entry("table", "Table of files", "T", "case", "table", "Files", checked=False),
        Entry("gallery", "Gallery of faces", "Shift+T", "case", "gallery", "Faces", checked=False),
        None,
        Entry("boxes", "Boxes", "X", checked=True),
        Entry("heat", "Grad-CAM overlay", "G", checked=False),
        Entry("wavelet", "Wavelet overlay", "W", checked=False),
        None,
        Entry("zoom_in", "Zoom in", "+", "file"),
        Entry("zoom_out", "Zoom out", "-", "file"),
        Entry("actual_size", "Actual pixels", "1", "file"),
        Entry("fit", "Fit the picture", "0", "file"),
        None,
        Entry("dark", "Dark theme", checked=True),
        Entry("reset_layout", "Reset the layout"),
    ),
    "&Help": (Entry("help", "Keys", "F1"),),
}
ENTRIES = {entry.name: entry for entries in MENUS.values() for entry in entries if entry}


def build_menus(window: QMainWindow) -> tuple[dict[str, QAction], dict[str, QMenu]]:
    actions, menus = {}, {}
    for title, entries in MENUS.items():
        menu = menus[title] = window.menuBar().addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
                continue
            action = actions[entry.name] = menu.addAction(entry.text)
            action.setShortcut(QKeySequence(entry.key))
            action.setIconText(entry.short or entry.text.removesuffix("…"))
            action.setToolTip(f"{entry.text} ({_key(entry)})" if entry.key else entry.text)
            action.setIconVisibleInMenu(False)
            action.setCheckable(entry.checked is not None)
            action.setChecked(bool(entry.checked))
    return actions, menus


class HelpSheet(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        keys = [(_key(entry), entry.text.removesuffix("…")) for entry in ENTRIES.values() if entry.key]
        keys += [("Wheel", "Zoom the picture or the timeline"), ("Drag", "Pan the picture, or scrub the timeline")]
        keys += [("Shift+drag", "Select a range on the timeline")]
        grid, height = QGridLayout(), (len(keys) + 1) // 2
        grid.setHorizontalSpacing(18)
        for position, (key, text) in enumerate(keys):
            side, line = divmod(position, height)
            grid.addWidget(label(key, "faint"), line, 2 * side)
            grid.addWidget(label(text), line, 2 * side + 1)
        self.setLayout(column(row(label("Keys", "title"), STRETCH), grid, margin=18))


def _key(entry: Entry) -> str:
    return QKeySequence(entry.key).toString(QKeySequence.SequenceFormat.NativeText)
