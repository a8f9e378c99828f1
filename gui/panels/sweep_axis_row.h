#pragma once

#include <QWidget>
#include <functional>

#include "gui/model/preview/parameter_sweep.h"
#include "gui/panels/step_models.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QSpinBox;

namespace voxkiln {

/// The choice of one setting to sweep, and of its values.
class SweepAxisRow : public QWidget {
public:
    /// If `isOptional`, it starts with no setting chosen.
    SweepAxisRow(const StepModels& models, const QString& name, bool isOptional,
                 std::function<void()> onEdit);

    /// Chooses the main setting of the step, if it has one, without calling back.
    void startAt(std::size_t step);
    /// Nothing if no setting is chosen. Throws UsageError if an end of the range is not a number.
    std::optional<SweepAxis> axis() const;

private:
    const SweepAxis* chosen() const;
    void proposeRange();

    StepModels models_;
    std::vector<SweepAxis> settings_;
    std::string present_;  ///< the setting's text when it was chosen
    QComboBox* choice_;
    QWidget* range_;
    QLineEdit* from_;
    QLineEdit* to_;
    QLabel* unit_;
    QSpinBox* count_;
};

}  // namespace voxkiln
