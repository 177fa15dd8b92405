"""Small widgets that several views share. None of them treats text as markup."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from seamlight.core.progress import Progress
from seamlight_app.gui.widgets import theme
from seamlight_app.gui.widgets.images import draw_fitted

STRETCH = None


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setText(text)
    made.setProperty("role", role)
    if wrap:  # a long name must not widen the window
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        made.setWordWrap(True)
    return made


def tip(text: str) -> str:
    """Tooltips always guess at markup, so this gives them markup that shows the text as it is."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>"


def tool(action: QAction, text: bool = False) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    if text:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def button(text: str, clicked: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.clicked.connect(lambda: clicked())
    return made


def choice(name: str, options: Iterable[str] = ()) -> QComboBox:
    made = QComboBox()
    made.setAccessibleName(name)
    made.addItems(list(options))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # after a click, the keys should still drive the player
    return made


def progress_bar() -> QProgressBar:
    bar = QProgressBar(textVisible=False)
    bar.setMaximumHeight(10)
    bar.hide()
    return bar


def show_progress(bar: QProgressBar, progress: Progress) -> None:
    """In thousandths, since byte counts overflow Qt's integers. An unknown total shows as busy."""
    bar.setMaximum(1000 if progress.total else 0)
    bar.setValue(1000 * progress.done // (progress.total or 1))


def row(*parts: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, margin)


def column(*parts: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, margin)


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setWidget(widget)
    return area


def _fill(layout: QBoxLayout, parts: Iterable[QWidget | QLayout | None], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(5)
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addStretch(1)
    return layout


class Tile(QWidget):
    """A square picture with a caption in its corner, or a note where there is no picture."""

    def __init__(self, caption: str) -> None:
        super().__init__()
        self.caption, self.note = caption, ""
        self.image: QImage | None = None
        self.setAccessibleName(caption)
        self.setMinimumSize(110, 110)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_image(self, image: QImage | None, note: str = "") -> None:
        self.image, self.note = image, note
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(150, 150)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            line = self.fontMetrics().height() + 2
            area = QRectF(self.rect()).adjusted(0, line, 0, 0)
            painter.fillRect(area, QColor(theme.current().panel))
            painter.setPen(QColor(theme.current().faint))
            painter.drawText(QRectF(0, 0, self.width(), line), self.caption)
            if self.image:
                draw_fitted(painter, area, self.image)
            else:
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.note)


class Legend(QWidget):
    def __init__(self, low: str, high: str) -> None:
        super().__init__()
        self._bar = QLabel(scaledContents=True)
        self._bar.setFixedHeight(7)
        self._bar.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = row(label(low, "faint"), self._bar, label(high, "faint"))
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_scale(self, scale: QImage | None) -> None:
        if scale:
            self._bar.setPixmap(QPixmap.fromImage(scale))


class Notice(QFrame):
    """A message that waits to be read without blocking the work."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.remedy = button("", self._apply_remedy)
        self._action: QAction | None = None
        layout = row(self.text, self.remedy, button("Dismiss", self.hide), margin=7)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str, remedy: QAction | None = None) -> None:
        self._action = remedy
        self.text.setText(text)
        self.remedy.setText(remedy.text() if remedy else "")
        self.remedy.setVisible(remedy is not None)
        self.show()

    def _apply_remedy(self) -> None:
        self.hide()
        if self._action:
            self._action.trigger()
