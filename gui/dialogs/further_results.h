#pragma once

#include <QWidget>

#include "gui/model/jobs/export_plan.h"

class QComboBox;
class QLineEdit;
class QToolButton;
class QVBoxLayout;

namespace voxkiln {

/// The earlier steps whose results an export also writes, each with its file.
class FurtherResults : public QWidget {
    Q_OBJECT

public:
    /// The document must have further steps.
    explicit FurtherResults(const Document& document);

    /// Files are named after this one until the user names them. Stacks get `extension`.
    void follow(const std::filesystem::path& withoutExtension, const QString& extension);
    std::vector<FurtherResult> results() const;

signals:
    void edited();

private:
    struct Row {
        QWidget* widget = nullptr;
        QComboBox* step = nullptr;
        QLineEdit* file = nullptr;
    };

    void addRow();
    void removeRow(QWidget* widget);
    void refresh();
    const Node& nodeOf(const Row& row) const;
    QString extensionOf(const Row& row) const;

    std::shared_ptr<const Graph> graph_;
    struct Offer {
        std::size_t step = 0;
        bool asOutlines = false;
    };
    std::vector<Offer> offers_;
    QStringList names_;  ///< of those
    std::filesystem::path stem_;
    QString extension_;
    std::vector<Row> rows_;
    QVBoxLayout* column_;
    QToolButton* add_;
};

}  // namespace voxkiln
