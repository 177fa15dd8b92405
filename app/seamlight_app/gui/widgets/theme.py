"""Colours and icons. Outcomes differ in shape and lightness as well as hue, and none is green."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from seamlight.analysis.results import Outcome


@dataclass(frozen=True)
class Theme:
    window: str
    panel: str
    line: str
    text: str
    faint: str
    accent: str
    selection: str
    outcomes: tuple[str, str, str, str]  # in the order of `Outcome`

    def colour(self, outcome: Outcome) -> QColor:
        return QColor(self.outcomes[list(Outcome).index(outcome)])


DARK = Theme(
    "#22262d", "#191c21", "#373d47", "#e4e7ec", "#9aa3b0", "#6ea8e8", "#2c3f58",
    ("#ff8a3d", "#efe08a", "#7fb8f0", "#9aa3b0"),
)  # fmt: skip
LIGHT = Theme(
    "#eef0f3", "#ffffff", "#cdd2da", "#1b2028", "#5c6572", "#1f63b0", "#d6e5f7",
    ("#b93c00", "#7d6a00", "#1f63b0", "#666e7a"),
)  # fmt: skip
MARKS = dict(zip(Outcome, "▲◆●○", strict=True))

_ICONS = {
    "play": "M7 4v16l13-8z",
    "pause": "M6 4h4v16H6zM14 4h4v16h-4z",
    "stop": "M6 6h12v12H6z",
    "previous": "M16 5v14l-9-7zM5 5h2v14H5z",
    "next": "M8 5v14l9-7zM17 5h2v14h-2z",
    "flag": "M5 3h2v18H5zM8 4h12l-3.500 4.500L20 13H8z",
    "bookmark": "M6 3h12v18l-6-5-6 5z",
    "table": "M3 5h18v3H3zM3 10.500h18v3H3zM3 16h18v3H3z",
    "gallery": "M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM13 13h7v7h-7z",
    "box": "M3 5h18v14H3zM5 7v10h14V7z",
    "arrow": "M10 4h10v10l-4.300-4.300L5.400 20 4 18.600 14.300 8.300z",
    "add": "M11 4h2v7h7v2h-7v7h-2v-7H4v-2h7z",
    "folder": "M3 5h7l2 2h9v12H3z",
    "adapt": "M3 6h9v2H3zM14 3h3v8h-3zM18 6h3v2h-3zM3 16h3v2H3zM7 13h3v8H7zM12 16h9v2h-9z",
    "compare": "M3 5h8v14H3zM13 5h8v14h-8zM15 7v10h4V7z",
    "mute": "M3 9h4l5-4v14l-5-4H3zM15 9.500l1-1 6 6-1 1zM21 8.500l1 1-6 6-1-1z",
    "sound": "M3 9h4l5-4v14l-5-4H3zM14 9h2v6h-2zM18 6h2v12h-2z",
    "report": "M5 2h10l4 4v16H5zM8 10v2h8v-2zM8 14v2h8v-2z",
}

_STYLE = """
QToolBar {{ border: none; border-bottom: 1px solid {line}; padding: 3px; spacing: 3px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 4px; padding: 3px 5px; }}
QToolButton:hover {{ border-color: {line}; }}
QToolButton:checked {{ background: {selection}; border-color: {accent}; }}
QDockWidget::title {{ background: {window}; padding: 5px 6px; }}
QListView, QTableView, QTreeView, QPlainTextEdit {{ border: 1px solid {line}; background: {panel}; }}
QCheckBox::indicator:unchecked, QListView::indicator:unchecked {{
    width: 11px; height: 11px; border: 1px solid {faint}; border-radius: 2px;
}}
QRadioButton::indicator {{ width: 8px; height: 8px; border: 3px solid {faint}; border-radius: 7px; }}
QRadioButton::indicator:checked {{ border-color: {accent}; background: {text}; }}
QScrollArea {{ border: none; }}
QStatusBar {{ border-top: 1px solid {line}; }}
QStatusBar::item {{ border: none; }}
QLabel[role="faint"] {{ color: {faint}; }}
QLabel[role="tags"] {{ color: {accent}; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="title"] {{ font-size: 15px; font-weight: 600; }}
QLabel[role="welcome"] {{ font-size: 26px; font-weight: 600; }}
#notice {{ background: {selection}; border-left: 3px solid {accent}; }}
"""

_current = DARK


def current() -> Theme:
    return _current


def apply(theme: Theme) -> None:
    global _current
    _current = theme
    palette, role = QPalette(QColor(theme.window), QColor(theme.window)), QPalette.ColorRole
    for colour, roles in (
        (theme.panel, (role.Base, role.ToolTipBase)),
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)),
        (theme.faint, (role.PlaceholderText,)),
        (theme.selection, (role.Highlight,)),
        (theme.accent, (role.Link, role.Accent)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, see_through(QColor(theme.faint), 140))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE.format(**vars(theme)))


def see_through(colour: QColor, alpha: int) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), alpha)


def icon(name: str) -> QIcon:
    made = QIcon()
    for mode, colour in ((QIcon.Mode.Normal, _current.text), (QIcon.Mode.Disabled, _current.line)):
        svg = f'<svg viewBox="0 0 24 24"><path fill-rule="evenodd" fill="{colour}" d="{_ICONS[name]}"/></svg>'
        pixmap = QPixmap(72, 72)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(svg.encode()).render(painter)
        made.addPixmap(pixmap, mode)
    return made
