#pragma once

#include <QDialog>

#include "gui/model/document/catalogue.h"

class QLabel;
class QLineEdit;
class QListWidget;

namespace voxkiln {

class Workspace;

/// A search through the operations and presets, which adds the chosen one to the pipeline. It deletes itself
/// when it closes.
class OperationPalette : public QDialog {
public:
    OperationPalette(QWidget& parent, Workspace& workspace);

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void search();
    void addCurrent();

    Workspace& workspace_;
    std::vector<CatalogueEntry> entries_;
    QLineEdit* query_;
    QListWidget* list_;
    QLabel* hint_;
};

}  // namespace voxkiln
