#include "gui/panels/axes_control.h"

#include <QCheckBox>
#include <locale>

#include "core/volume/finest_spacing.h"
#include "gui/panels/control_parts.h"
#include "gui/panels/number_slider.h"

namespace voxkiln {
namespace {

class AxesControl : public ParameterControl {
public:
    AxesControl(const Parameter& parameter, OnEdit onEdit)
        : parameter_(parameter),
          onEdit_(std::move(onEdit)),
          unit_(makeComboBox()),
          perAxis_(new QCheckBox("Per axis")) {
        QVBoxLayout* column = makeColumn(*this);
        column->addLayout(makeRow({labelFor(parameter, *this), nullptr, perAxis_, unit_}));
        unit_->addItems({"voxels", "µm"});
        unit_->setAccessibleName("Unit");
        unit_->setHidden(parameter.kind == ParameterKind::Factors);
        for (const Axis axis : kAxes) {
            Row& row = rows_[axis];
            row = {makeLabel({}, Tone::Quiet),
                   new NumberSlider([this, axis](const std::string& number) { editEntry(axis, number); })};
            column->addLayout(makeRow({row.name, row.slider}));
            if (mayBeLeftOut(parameter)) {
                row.slider->setOptional(placeholderOf(parameter));
            }
        }
        connect(unit_, &QComboBox::activated, this, [this] { convert(); });
        connect(perAxis_, &QCheckBox::clicked, this, [this] { convert(); });
    }

    void present(const std::string& text, const StepSurroundings& surroundings) override {
        input_ = surroundings.input;
        texts_ = AxisTexts::parse(parameter_, text);
        isEmpty_ = text.empty();
        if (isEmpty_) {
            texts_.entries = {
                {"", parameter_.kind == ParameterKind::Lengths && finestSpacing(input_) && !prefersVoxels_}};
        }
        perAxis_->setEnabled(!isEmpty_);
        const bool perAxis = texts_.entries.size() > 1;
        const bool inMicrometres = texts_.entries.back().inMicrometres;
        const bool calibrated = finestSpacing(input_).has_value();
        perAxis_->setChecked(perAxis);
        unit_->setCurrentIndex(inMicrometres ? 1 : 0);
        unit_->setEnabled(calibrated || inMicrometres);
        unit_->setToolTip(calibrated ? "" : "To use µm, set the voxel size in the File menu.");
        for (const Axis axis : kAxes) {
            const bool used = axis < std::ssize(texts_.entries);
            rows_[axis].name->setVisible(perAxis);
            rows_[axis].slider->setVisible(used);
            if (used) {
                presentRow(axis, perAxis ? input_.spacing[axis] : finestSpacing(input_), inMicrometres);
            }
        }
    }

private:
    struct Row {
        QLabel* name = nullptr;
        NumberSlider* slider = nullptr;
    };

    void presentRow(Axis axis, const std::optional<double>& spacing, bool unitIsMicrometres) {
        const AxisTexts::Entry& entry = texts_.entries[axis];
        QString name = QString::fromStdString(axisName(axis));
        if (entry.inMicrometres != unitIsMicrometres) {
            name += entry.inMicrometres ? " (µm)" : " (voxels)";
        }
        rows_[axis].name->setText(name);
        NumberSlider& slider = *rows_[axis].slider;
        if (parameter_.kind == ParameterKind::Sizes && !entry.inMicrometres) {
            slider.setOddRange(parameter_.slider);
        } else {
            const double scale = entry.inMicrometres ? spacing.value_or(1) : 1;
            slider.setRange({parameter_.slider.low * scale, parameter_.slider.high * scale},
                            parameter_.isWhole ? 1 : 0);
        }
        slider.setText(entry.number);
    }

    void editEntry(Axis axis, const std::string& number) {
        if (axis < std::ssize(texts_.entries)) {
            texts_.entries[axis].number = number;
            // A unit that is typed, as in "300 nm", counts for more than the one that is chosen.
            const AxisTexts typed = AxisTexts::parse(parameter_, number);
            if (!number.empty() && std::isalpha(number.back(), std::locale::classic()) &&
                typed.entries.size() == 1) {
                texts_.entries[axis] = typed.entries.front();
            }
            onEdit_(number.empty() ? number : texts_.format());
        }
    }

    void convert() {
        prefersVoxels_ = unit_->currentIndex() == 0;
        if (isEmpty_) {
            texts_.entries.front().inMicrometres = !prefersVoxels_;
            presentRow(kZ, finestSpacing(input_), !prefersVoxels_);
            return;
        }
        onEdit_(
            texts_.converted(parameter_, input_, unit_->currentIndex() == 1, perAxis_->isChecked()).format());
    }

    const Parameter& parameter_;
    OnEdit onEdit_;
    QComboBox* unit_;
    QCheckBox* perAxis_;
    std::array<Row, 3> rows_;
    VolumeInfo input_;
    AxisTexts texts_;
    bool isEmpty_ = false;
    bool prefersVoxels_ = false;  ///< for a length that is left out, whose text has no unit
};

}  // namespace

ParameterControl* makeAxesControl(const Parameter& parameter, const ParameterControl::OnEdit& onEdit) {
    return new AxesControl(parameter, onEdit);
}

}  // namespace voxkiln
