"""Between the engine's pictures and Qt's."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter

from seamlight.core.arrays import Picture


def to_image(picture: Picture) -> QImage:
    """A copy, in the form that Qt paints fastest. Safe on any thread."""
    picture = np.ascontiguousarray(picture)
    height, width, channels = picture.shape
    if channels == 4:
        source, painted = QImage.Format.Format_RGBA8888, QImage.Format.Format_ARGB32_Premultiplied
    else:
        source, painted = QImage.Format.Format_RGB888, QImage.Format.Format_RGB32
    return QImage(picture.data, width, height, picture.strides[0], source).convertToFormat(painted)


def draw_fitted(painter: QPainter, area: QRectF, image: QImage) -> None:
    """Enlarged pixels stay square: smoothing would paint detail that is not in the evidence."""
    target = QRectF(QPointF(), QSizeF(image.size()).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(area.center())
    shrunk = target.width() * painter.device().devicePixelRatioF() < image.width()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, shrunk)
    painter.drawImage(target, image)
