"""Applies an operation or a saved pipeline to a layer, off the UI thread."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import napari
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from voxkiln import _engine
from voxkiln._device import device_for
from voxkiln._errors import REMEDY_WORDS, Error, UsageError
from voxkiln._pipeline import Pipeline
from voxkiln._registry import OPERATIONS
from voxkiln._steps import Step, make_step
from voxkiln.napari._form import SettingsForm
from voxkiln.napari._layers import Snapshot, guess_axes
from voxkiln.napari._table import TablePanel

_PIPELINE_HELP = "Runs a pipeline file from the app or the command line, or the steps that an export records."
_POLL_MILLISECONDS = 50
# For the others, napari's console takes Python's own words.
_REMEDY_WORDS = REMEDY_WORDS | {
    "set_voxel_size": "set the layer's scale",
    "set_optics": "type the optics among the settings",
    "name_axes": "name the axes above",
    "allow_custom_kernels": "if you trust it, allow it above",
}


@dataclass
class _Run:
    """What the UI thread and the job's thread share. The latter touches no widget and no layer."""

    done: Future[tuple[Any, list[str]]] = field(default_factory=Future)
    cancelled: threading.Event = field(default_factory=threading.Event)
    fraction: float = 0

    def report(self, _stage: str, fraction: float) -> None:
        self.fraction = fraction
        if self.cancelled.is_set():
            raise CancelledError

    def work(self, layer: Snapshot, make_steps: Callable[[], list[Step]], title: str) -> None:
        """Ends with a table or the data of a layer, and the notices."""
        try:
            stack = layer.stack()
            result = _engine.evaluate(make_steps(), stack, device_for(None), progress=self.report)
            value = result.value
            if not isinstance(value, dict):
                value = layer.layer_for(result, stack, title)
            self.done.set_result((value, result.notices))
        except Exception as error:
            self.done.set_exception(error)


def _plain_label() -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)  # it shows users' file names
    label.setWordWrap(True)
    return label


class FilterWidget(QWidget):
    def __init__(self, napari_viewer: "napari.Viewer") -> None:
        super().__init__()
        self._viewer = napari_viewer
        self._run: _Run | None = None
        self._timer = QTimer(self)
        self._timer.setInterval(_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self.form: SettingsForm | None = None
        self._create_controls()
        self._lay_out()

        self.layer.currentIndexChanged.connect(self._guess_axes)
        self.operation.currentIndexChanged.connect(self._show_operation)
        self.advanced.toggled.connect(self._show_advanced)
        self.browse.clicked.connect(self._ask_for_pipeline)
        self.button.clicked.connect(self._start_or_cancel)
        for event in ("inserted", "removed", "renamed"):
            getattr(napari_viewer.layers.events, event).connect(self._list_layers)
        self._list_layers()
        self.operation.setCurrentIndex(self.operation.findData("gaussian"))

    def _create_controls(self) -> None:
        self.layer = QComboBox()
        self.axes = QLineEdit()
        self.axes.setToolTip(
            "A letter for each axis of the layer: T, C, Z, Y or X. Filters work along Z, Y and X."
        )
        self.operation = QComboBox()
        self.operation.setMaxVisibleItems(24)
        self.operation.addItem("Saved pipeline", None)
        for family in dict.fromkeys(each.family for each in OPERATIONS.values()):
            self.operation.insertSeparator(self.operation.count())
            for each in OPERATIONS.values():
                if each.family == family:
                    self.operation.addItem(each.label, each.name)
        for box in (self.layer, self.operation):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(18)
        self.help = _plain_label()
        self.advanced = QCheckBox("Show all settings")
        self.pipeline_file = QLineEdit()
        self.pipeline_file.setPlaceholderText("a pipeline file")
        self.browse = QPushButton("Choose…")
        self.trusts_code = QCheckBox("Allow custom OpenCL code")
        self.trusts_code.setToolTip(
            "Such code could harm this computer. Allow it only for a file that you trust."
        )
        self.button = QPushButton("Apply")
        self.progress = QProgressBar()
        self.message = _plain_label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.table = TablePanel()

    def _lay_out(self) -> None:
        choices = QFormLayout()
        choices.addRow("Layer", self.layer)
        choices.addRow("Axes", self.axes)
        choices.addRow("Operation", self.operation)
        file_row = QHBoxLayout()
        file_row.addWidget(self.pipeline_file)
        file_row.addWidget(self.browse)
        self._pipeline_page = QWidget()
        page = QVBoxLayout(self._pipeline_page)
        page.setContentsMargins(0, 0, 0, 0)
        page.addLayout(file_row)
        page.addWidget(self.trusts_code)
        self._column = QVBoxLayout(self)
        self._column.addLayout(choices)
        for widget in (
            self.help,
            self._pipeline_page,
            self.advanced,
            self.button,
            self.progress,
            self.message,
        ):
            self._column.addWidget(widget)
        self._column.addWidget(self.table, stretch=100)
        self._column.addStretch(1)
        self.progress.hide()
        self.table.hide()

    def _layers(self) -> dict[str, Any]:
        kinds = (napari.layers.Image, napari.layers.Labels)
        return {layer.name: layer for layer in self._viewer.layers if isinstance(layer, kinds)}

    def _list_layers(self, _event: Any = None) -> None:
        layers = self._layers()
        chosen = self.layer.currentData()
        self.layer.blockSignals(True)
        self.layer.clear()
        for name, layer in layers.items():
            self.layer.addItem(name, str(layer.unique_id))
        kept = self.layer.findData(chosen)
        self.layer.setCurrentIndex(kept if kept >= 0 else len(layers) - 1)
        self.layer.blockSignals(False)
        if kept < 0:
            self._guess_axes()
        if self.form is not None:
            self.form.offer_layers(list(layers))

    def _guess_axes(self) -> None:
        layer = self._layers().get(self.layer.currentText())
        self.axes.setText("" if layer is None else guess_axes(layer))

    def _show_operation(self) -> None:
        if self.form is not None:
            self.form.hide()
            self.form.deleteLater()
        operation = OPERATIONS.get(self.operation.currentData())
        self.form = None if operation is None else SettingsForm(operation, list(self._layers()))
        if self.form is not None:
            self._column.insertWidget(self._column.indexOf(self.advanced), self.form)
        self.help.setText(_PIPELINE_HELP if operation is None else operation.help)
        self._pipeline_page.setVisible(operation is None)
        self.advanced.setVisible(operation is not None)
        self._show_advanced()

    def _show_advanced(self) -> None:
        if self.form is not None:
            self.form.show_advanced(self.advanced.isChecked())

    def _ask_for_pipeline(self) -> None:
        path, _ = QFileDialog.getOpenFileName(
            self, "Choose a pipeline", "", "Pipelines (*.json);;All files (*)"
        )
        if path:
            self.pipeline_file.setText(path)

    def _chosen_steps(self) -> tuple[Callable[[], list[Step]], str]:
        """A function that makes the steps, which may read files and layers, and a name for the result."""
        if self.form is None:
            # File managers copy a path with quotes around it.
            path, trusted = self.pipeline_file.text().strip().strip('"'), self.trusts_code.isChecked()
            if not path:
                raise UsageError("choose a pipeline file")
            return lambda: Pipeline.load(path, allow_custom_kernels=trusted)._steps, Path(path).stem
        operation, settings, layers = self.form.operation, self.form.settings(), self._layers()
        others = {
            name: Snapshot.of(layers[text], self._axes_of(layers[text]))
            for name, text in settings.items()
            if operation.parameters[name].kind == "input" and text in layers
        }

        def make_steps() -> list[Step]:
            return [
                make_step(operation.name, settings | {name: each.stack() for name, each in others.items()})
            ]

        return make_steps, operation.name

    def _axes_of(self, layer: Any) -> str:
        """The typed axes serve every layer that has as many."""
        guess, typed = guess_axes(layer), self.axes.text().strip()
        return typed if len(typed) == len(guess) else guess

    def _start_or_cancel(self) -> None:
        if self._run is not None:
            self._run.cancelled.set()
            return
        try:
            layer = self._layers().get(self.layer.currentText())
            if layer is None:
                raise UsageError("open an image first")
            arguments = (Snapshot.of(layer, self.axes.text()), *self._chosen_steps())
        except UsageError as error:
            self._show_error(error)
            return
        self._run = _Run()
        # A daemon, so that closing napari cancels the job and does not wait for its end.
        threading.Thread(target=self._run.work, args=arguments, name="voxkiln", daemon=True).start()
        self.button.setText("Cancel")
        self.message.clear()
        self.progress.setValue(0)
        self.progress.show()
        self._timer.start()

    def _poll(self) -> None:
        run = self._run
        if run is None or not run.done.done():
            self.progress.setValue(int(100 * run.fraction) if run else 0)
            return
        self._run = None
        self._timer.stop()
        self.button.setText("Apply")
        self.progress.hide()
        if run.cancelled.is_set():
            self.message.setText("Cancelled.")
            return
        try:
            value, notices = run.done.result()
        except (Error, TypeError, MemoryError) as error:
            self._show_error(error)
            return
        self.message.setText("\n".join(notices))
        if isinstance(value, dict):
            self.table.show_table(value)
        else:
            self._viewer.add_layer(napari.layers.Layer.create(*value))

    def _show_error(self, error: Exception) -> None:
        text = error._worded(_REMEDY_WORDS) if isinstance(error, Error) else str(error)
        self.message.setText("Not done: " + text)
