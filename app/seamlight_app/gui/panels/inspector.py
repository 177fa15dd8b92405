"""The untouched face beside its Grad-CAM and a wavelet map."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSlider, QSpinBox, QWidget

from seamlight.explain.settings import AVERAGED_FRAMES, MAPS, TEXTURE, WAVELETS, WaveletSettings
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
        self.tiles = {"untouched": Tile("Untouched"), "grad-cam": Tile("Grad-CAM"), "wavelet": Tile("Wavelet map")}
        self.texture, self.average = label(wrap=True), QCheckBox("Average over the track")
        self.texture.setToolTip(wording.TEXTURE_CAVEAT)
        self.average.setToolTip(f"Aligns the {AVERAGED_FRAMES} nearest scored frames of this face")
        self._legends = {"grad-cam": Legend("none", "strong"), "wavelet": Legend("none", "much")}
        self._legends["grad-cam"].setToolTip(wording.GRAD_CAM_CAVEAT)
        self._legends["wavelet"].setToolTip(wording.WAVELET_CAVEAT)
        self.wavelet = choice("Wavelet", WAVELETS)
        self.level = QSpinBox(prefix="level ", minimum=1, maximum=4)
        self.gain = QDoubleSpinBox(prefix="gain ", minimum=0.5, maximum=16, singleStep=0.5, decimals=1, value=1)
        self.band = choice("Wavelet map", MAPS)
        self.band.setCurrentText(WaveletSettings().band)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setValue(70)
        self.opacity.setToolTip("Opacity of the overlays")
        face = row(self.tiles["untouched"], self.tiles["grad-cam"])
        layout = column(
            self.heading,
            face,
            label(wording.GRAD_CAM, "faint"),
            self._legends["grad-cam"],
            self.tiles["wavelet"],
            row(label(wording.WAVELET, "faint"), self._legends["wavelet"]),
            self.texture,
            row(self.band, self.average),
            row(self.wavelet, self.level, self.gain),
            row(label("Overlay", "faint"), self.opacity),
            margin=6,
        )
        layout.setStretchFactor(face, 1)
        layout.setStretchFactor(self.tiles["wavelet"], 1)
        self.setLayout(layout)
        for signal in (self.wavelet.currentTextChanged, self.band.currentTextChanged, self.average.toggled):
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
        level, averaged = face.texture if face else None, len(current.request.averaged) if current else 0
        self.texture.setText("" if level is None else f"{wording.texture(level)}, over the track")
        band = (current.request.wavelets if current else self._inspection.wavelets).band
        frames = f", mean of {wording.count(averaged, 'frame')}" if averaged else ""
        self.tiles["wavelet"].caption = f"{band.capitalize()}{frames}" if band == TEXTURE else f"Wavelet band: {band}"
        self.average.setEnabled(self.band.currentText() == TEXTURE)
        for control in (self.wavelet, self.level):
            control.setEnabled(not self.average.isEnabled())
        for name, tile in self.tiles.items():
            tile.show_image(current.pictures.get(name) if current else None, current.heat_note if current else "")
        for name, legend in self._legends.items():
            legend.show_scale(self._inspection.legends.get(name))

    def _apply(self) -> None:
        settings = WaveletSettings(
            self.wavelet.currentText(), self.level.value(), self.gain.value(), self.band.currentText()
        )
        self._inspection.set_wavelets(settings, self.average.isChecked())
        self.refresh()
        self.wavelets_changed.emit()
