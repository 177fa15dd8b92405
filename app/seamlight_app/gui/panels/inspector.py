"""The untouched face beside its Grad-CAM and wavelet maps."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QSlider, QSpinBox, QWidget

from seamlight.explain.settings import BANDS, WAVELETS, WaveletSettings
from seamlight.reports import wording
from seamlight_app.gui.state.inspection import Inspection
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets.common import Legend, Tile, choice, column, label, row


class Inspector(QWidget):
    wavelets_changed = Signal()

    def __init__(self, workspace: Workspace, inspection: Inspection) -> None:
        super().__init__()
        self._workspace, self._inspection = workspace, inspection
        self.heading = label(wrap=True)
        self.tiles = {"untouched": Tile("Untouched"), "grad-cam": Tile("Grad-CAM")}
        self.tiles |= {band: Tile(band.capitalize()) for band in BANDS}
        self._legends = {"grad-cam": Legend("none", "strong"), "wavelet": Legend("none", "much")}
        self._legends["grad-cam"].setToolTip(wording.GRAD_CAM_CAVEAT)
        self._legends["wavelet"].setToolTip(wording.WAVELET_CAVEAT)
        self.wavelet = choice("Wavelet", WAVELETS)
        self.level = QSpinBox(prefix="level ", minimum=1, maximum=4)
        self.gain = QDoubleSpinBox(prefix="gain ", minimum=0.5, maximum=16, singleStep=0.5, decimals=1, value=1)
        self.band = choice("Band laid over the video", BANDS)
        self.band.setCurrentText(WaveletSettings().band)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setValue(70)
        self.opacity.setToolTip("Opacity of the overlays")
        maps = QGridLayout()
        maps.setSpacing(5)
        for position, band in enumerate(BANDS):
            maps.addWidget(self.tiles[band], *divmod(position, 2))
        face = row(self.tiles["untouched"], self.tiles["grad-cam"])
        layout = column(
            self.heading,
            face,
            label(wording.GRAD_CAM, "faint"),
            self._legends["grad-cam"],
            maps,
            row(label(wording.WAVELET, "faint"), self._legends["wavelet"]),
            row(self.wavelet, self.level, self.gain),
            row(label("Overlay", "faint"), self.band, self.opacity),
            margin=6,
        )
        layout.setStretchFactor(face, 1)
        layout.setStretchFactor(maps, 2)
        self.setLayout(layout)
        for signal in (self.wavelet.currentTextChanged, self.band.currentTextChanged):
            signal.connect(self._apply)
        for spin in (self.level, self.gain):
            spin.valueChanged.connect(self._apply)
        inspection.changed.connect(self.refresh)
        workspace.face_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        current, face = self._inspection.current, self._workspace.face
        if current and face:
            sample = current.request.position.sample
            score = wording.sample(sample) if sample else "not sampled, so no score"
            self.heading.setText(f"{face.face.name}, frame {current.request.frame}: {score}")
        else:
            self.heading.setText("Pause on a frame that shows this face." if face else "Select a face to inspect it.")
        for name, tile in self.tiles.items():
            tile.show_image(current.pictures.get(name) if current else None, current.heat_note if current else "")
        for name, legend in self._legends.items():
            legend.show_scale(self._inspection.legends.get(name))

    def _apply(self) -> None:
        settings = WaveletSettings(
            self.wavelet.currentText(), self.level.value(), self.gain.value(), self.band.currentText()
        )
        self._inspection.set_wavelets(settings)
        self.wavelets_changed.emit()
