#pragma once

#include <QWidget>

#include "gui/model/tools/tools.h"

class QCheckBox;
class QComboBox;
class QToolButton;

namespace voxkiln {

/// The brushes that teach a classifier. It is hidden unless one is shown.
class TeachingRow : public QWidget {
public:
    TeachingRow(const Document& document, Tools& tools);

private:
    void refresh();
    void saveModel();

    const Document& document_;
    Tools& tools_;
    std::vector<QToolButton*> brushes_;  ///< the eraser, and then one for each of the first classes
    QComboBox* classes_;                 ///< in place of those, where they are too many
    QWidget* add_;
    QCheckBox* uncertainty_;
    QWidget* save_;
};

}  // namespace voxkiln
