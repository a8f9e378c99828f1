#pragma once

#include <QDialog>

#include "gui/model/preview/parameter_sweep.h"
#include "gui/panels/step_models.h"

class QLabel;
class QLineEdit;
class QPushButton;

namespace voxkiln {

class ContactSheet;
class SweepAxisRow;

/// Sweeps one or two settings, afresh after every change. It deletes itself when it closes.
class SweepDialog : public QDialog {
public:
    /// Starts with the main setting of `step`.
    SweepDialog(QWidget& parent, const StepModels& models, std::size_t step);

private:
    QLayout* makeReferenceRow();
    QLayout* makeSliceRow();
    void restart();
    void refreshStatus();

    StepModels models_;
    ParameterSweep& sweep_;
    SweepAxisRow* first_;
    SweepAxisRow* second_;
    QLineEdit* reference_;
    ContactSheet* sheet_;
    QLabel* status_;
    QPushButton* stop_;
    std::string badInput_;
    bool hasClosed_ = false;
};

}  // namespace voxkiln
