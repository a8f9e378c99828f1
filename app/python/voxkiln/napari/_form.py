"""The settings of one operation, as the registry declares them."""

from collections.abc import Callable
from typing import Any

from qtpy.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from voxkiln._registry import Operation, Parameter

_HINTS = {"lengths": "2, 0.3um or 1,2,2", "sizes": "3, 1um or 1,3,3", "input": "a layer or a file"}


class SettingsForm(QWidget):
    """Numbers are typed as on the command line, so that units and a value for each axis work."""

    def __init__(self, operation: Operation, layer_names: list[str]) -> None:
        super().__init__()
        self.operation = operation
        self.fields: dict[str, Any] = {}
        self._shows_advanced = False
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        for parameter in operation.parameters.values():
            field = self.fields[parameter.name] = _field_for(parameter, self._update_rows)
            field.setToolTip(parameter.help)
            field.setAccessibleName(parameter.label)
            self._rows.addRow(parameter.label, field)
        self.offer_layers(layer_names)
        self._update_rows()

    def offer_layers(self, names: list[str]) -> None:
        for name, field in self.fields.items():
            parameter = self.operation.parameters[name]
            if parameter.kind == "input":
                typed = field.currentText() or parameter.default
                field.blockSignals(True)
                field.clear()
                field.addItems(names)
                field.setCurrentIndex(-1)
                field.setEditText(typed)
                field.blockSignals(False)

    def show_advanced(self, shown: bool) -> None:
        self._shows_advanced = shown
        self._update_rows()

    def settings(self) -> dict[str, str]:
        """Those that have an effect, and differ from the default."""
        parameters = self.operation.parameters.values()
        texts = {each.name: self._text(each.name) for each in parameters if self._has_effect(each)}
        return {
            name: text
            for name, text in texts.items()
            if text not in ("", self.operation.parameters[name].default)
        }

    def _text(self, name: str) -> str:
        field = self.fields[name]
        if isinstance(field, QCheckBox):
            return "true" if field.isChecked() else "false"
        return str(field.currentText() if isinstance(field, QComboBox) else field.text()).strip()

    def _has_effect(self, parameter: Parameter) -> bool:
        other, _, value = parameter.only_with.partition("=")
        return not other or (
            self._text(other) == value and self._has_effect(self.operation.parameters[other])
        )

    def _update_rows(self) -> None:
        if len(self.fields) < len(self.operation.parameters):
            return
        for name, field in self.fields.items():
            parameter = self.operation.parameters[name]
            is_changed = self._text(name) != parameter.default
            shown = self._has_effect(parameter) and (
                self._shows_advanced or is_changed or not parameter.advanced
            )
            label: Any = self._rows.labelForField(field)
            field.setVisible(shown)
            label.setVisible(shown)


def _field_for(parameter: Parameter, on_change: Callable[[], None]) -> Any:
    field: Any
    if parameter.kind == "flag":
        field = QCheckBox()
        field.setChecked(parameter.default == "true")
        field.toggled.connect(on_change)
    elif parameter.kind in ("choice", "input"):
        field = QComboBox()
        field.addItems(parameter.choices)
        field.setCurrentText(parameter.default)
        if parameter.kind == "input":
            field.setEditable(True)
            field.lineEdit().setPlaceholderText(_HINTS["input"])
        field.currentTextChanged.connect(on_change)
    else:
        field = QLineEdit(parameter.default)
        field.setPlaceholderText("required" if parameter.required else _HINTS.get(parameter.kind, "not set"))
        field.textChanged.connect(on_change)
    return field
