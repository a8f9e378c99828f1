#pragma once

#include <QDialog>

#include "gui/model/document/catalogue.h"

class QLabel;
class QLineEdit;
class QListWidget;

namespace voxkiln {

class Document;
class PipelineEditor;

/// A search through the operations and presets, which adds the chosen one to the pipeline. It deletes itself
/// when it closes.
class OperationPalette : public QDialog {
public:
    OperationPalette(QWidget& parent, const Document& document, PipelineEditor& editor);

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void search();
    void addCurrent();

    const Document& document_;
    PipelineEditor& editor_;
    std::vector<CatalogueEntry> entries_;
    QLineEdit* query_;
    QListWidget* list_;
    QLabel* hint_;
};

}  // namespace voxkiln
