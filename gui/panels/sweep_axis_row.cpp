#include "gui/panels/sweep_axis_row.h"

#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

#include "core/base/text.h"
#include "gui/model/preview/sweep_values.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

constexpr int kMostSweptValues = 12;

double rangeEndIn(const QLineEdit& field) {
    const std::string text = field.text().toStdString();
    if (const std::optional<double> number = parseTypedNumber(text); number && std::abs(*number) <= 1e38) {
        return *number;
    }
    throw UsageError(quote(text) + " is not a number");
}

/// What a step that was left to find an intensity by itself has found.
std::optional<double> measuredFor(const Preview* preview, const Step& step, const Parameter& parameter) {
    if (preview == nullptr || !parameter.isIntensity) {
        return {};
    }
    for (const MeasuredValue& measured : preview->report.measured) {
        if (measured.step == step.id && measured.over.c.contains(preview->box.c) &&
            std::isfinite(measured.value)) {
            return measured.value;
        }
    }
    return {};
}

}  // namespace

SweepAxisRow::SweepAxisRow(const StepModels& models, const QString& name, bool isOptional,
                           std::function<void()> onEdit)
    : models_(models),
      choice_(new QComboBox),
      range_(new QWidget),
      from_(new QLineEdit),
      to_(new QLineEdit),
      unit_(makeLabel({}, Tone::Quiet)),
      count_(new QSpinBox) {
    setObjectName(name);
    if (isOptional) {
        choice_->addItem("nothing else", -1);
    }
    const std::vector<Step>& steps = models.document.pipeline().steps;
    for (std::size_t index = 0; index < steps.size() && index <= models.document.shownStep().value_or(index);
         ++index) {
        const std::string step =
            std::to_string(index + 1) + ". " + models.document.registry().get(steps[index].operation).label;
        for (const Parameter* parameter : sweepableSettings(models.document.registry(), steps[index])) {
            choice_->addItem(QString::fromStdString(step + ": " + parameter->label),
                             static_cast<int>(settings_.size()));
            settings_.push_back({index, parameter});
        }
    }
    const int letter = fontMetrics().averageCharWidth();
    choice_->setAccessibleName(name);
    choice_->setFixedWidth(letter * 46);
    choice_->setMaxVisibleItems(20);
    from_->setAccessibleName("From");
    to_->setAccessibleName("To");
    count_->setAccessibleName("Values");
    count_->setToolTip("How many values to try. Those that round to the same are tried once.");
    count_->setRange(2, kMostSweptValues);
    count_->setValue(isOptional ? 3 : 4);
    count_->setKeyboardTracking(false);
    unit_->setMinimumWidth(letter * 7);
    for (QLineEdit* field : {from_, to_}) {
        field->setFixedWidth(letter * 12);
        field->setAlignment(Qt::AlignRight);
        field->setToolTip(
            "If the setting has a value for each axis, this is x, and z and y follow in proportion.");
        connect(field, &QLineEdit::editingFinished, this, [field, onEdit] {
            if (field->isModified()) {
                field->setModified(false);
                onEdit();
            }
        });
    }
    range_->setLayout(
        makeRow({makeLabel("from"), from_, makeLabel("to"), to_, unit_, count_, makeLabel("values")}));
    setLayout(makeRow({choice_, range_, nullptr}));
    connect(count_, &QSpinBox::valueChanged, this, onEdit);
    connect(choice_, &QComboBox::activated, this, [this, onEdit = std::move(onEdit)] {
        proposeRange();
        onEdit();
    });
    proposeRange();
}

void SweepAxisRow::startAt(std::size_t step) {
    const auto main = std::ranges::find_if(settings_, [step](const SweepAxis& setting) {
        return setting.step == step && !setting.parameter->advanced;
    });
    if (main != settings_.end()) {
        choice_->setCurrentIndex(choice_->findData(static_cast<int>(main - settings_.begin())));
        proposeRange();
    }
}

const SweepAxis* SweepAxisRow::chosen() const {
    const int index = choice_->currentIndex() < 0 ? -1 : choice_->currentData().toInt();
    return index < 0 ? nullptr : &settings_.at(static_cast<std::size_t>(index));
}

void SweepAxisRow::proposeRange() {
    const SweepAxis* setting = chosen();
    const bool hasRange = setting != nullptr && sweepsOverRange(*setting->parameter);
    range_->setVisible(hasRange);
    if (hasRange) {
        const Parameter& parameter = *setting->parameter;
        const Step& step = models_.document.pipeline().steps[setting->step];
        present_ = settingText(step, parameter);
        const SweepRange range =
            proposedSweepRange(parameter, present_, models_.editor.surroundings(setting->step),
                               measuredFor(models_.previewer.preview().get(), step, parameter));
        from_->setText(QString::fromStdString(formatNumber(range.from)));
        to_->setText(QString::fromStdString(formatNumber(range.to)));
        unit_->setText(QString::fromStdString(sweepUnit(parameter, present_)));
    }
}

std::optional<SweepAxis> SweepAxisRow::axis() const {
    const SweepAxis* setting = chosen();
    if (setting == nullptr) {
        return {};
    }
    const SweepRange range = sweepsOverRange(*setting->parameter)
                                 ? SweepRange{rangeEndIn(*from_), rangeEndIn(*to_), count_->value()}
                                 : SweepRange{};
    return SweepAxis{setting->step, setting->parameter, sweepValues(*setting->parameter, present_, range)};
}

}  // namespace voxkiln
