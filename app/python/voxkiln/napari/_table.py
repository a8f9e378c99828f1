"""Shows a table, and saves it."""

import csv
import math
from typing import Any

from qtpy.QtCore import QAbstractTableModel, Qt
from qtpy.QtWidgets import QFileDialog, QMessageBox, QPushButton, QTableView, QVBoxLayout, QWidget

from voxkiln._engine import Table


def _or_empty(cell: object) -> object:
    return "" if isinstance(cell, float) and math.isnan(cell) else cell


class _Columns(QAbstractTableModel):
    def __init__(self, table: Table) -> None:
        super().__init__()
        self.names = list(table)
        self.columns = [[_or_empty(cell) for cell in column.tolist()] for column in table.values()]

    def rowCount(self, parent: Any = None) -> int:
        return len(self.columns[0]) if self.columns else 0

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        cell = self.columns[index.column()][index.row()]
        return f"{cell:.6g}" if isinstance(cell, float) else str(cell)

    def headerData(
        self, section: int, orientation: Any, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self.names[section] if orientation == Qt.Orientation.Horizontal else str(section + 1)


class TablePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.view = QTableView()
        self._model = _Columns({})
        save = QPushButton("Save the table…")
        save.clicked.connect(self._ask_and_save)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view)
        layout.addWidget(save)

    def show_table(self, table: Table) -> None:
        model = _Columns(table)
        self.view.setModel(model)
        self._model = model
        self.show()

    def save(self, path: str) -> None:
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([self._model.names, *zip(*self._model.columns, strict=True)])

    def _ask_and_save(self) -> None:
        path, _ = QFileDialog.getSaveFileName(self, "Save the table", "table.csv", "Tables (*.csv)")
        try:
            if path:
                self.save(path)
        except OSError as error:
            QMessageBox.warning(self, "Voxkiln", f"The table was not saved: {error.strerror}.")
