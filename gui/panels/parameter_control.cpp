#include "gui/panels/parameter_control.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSlider>
#include <QToolButton>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/axes_control.h"
#include "gui/panels/control_parts.h"
#include "gui/panels/markings_control.h"
#include "gui/panels/number_slider.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

void presentNumber(NumberSlider& slider, const Parameter& parameter, const std::string& text,
                   const StepSurroundings& surroundings) {
    const bool isLevel = parameter.isIntensity && !parameter.isDifference;
    slider.setRange(usefulRange(parameter, surroundings),
                    parameter.isWhole || (isLevel && isInteger(surroundings.input.dtype)) ? 1 : 0);
    slider.setText(text);
}

class NumberControl : public ParameterControl {
public:
    NumberControl(const Parameter& parameter, const OnEdit& onEdit)
        : parameter_(parameter), slider_(new NumberSlider(onEdit)) {
        if (parameter.unit().empty()) {
            setLayout(makeRow({labelFor(parameter, *slider_), slider_}));
        } else {
            QVBoxLayout* column = makeColumn(*this);
            column->addLayout(makeRow({labelFor(parameter, *slider_), nullptr,
                                       makeLabel(QString::fromStdString(parameter.unit()), Tone::Quiet)}));
            column->addWidget(slider_);
        }
        if (mayBeLeftOut(parameter)) {
            slider_->setOptional(placeholderOf(parameter));
        }
    }

    void present(const std::string& text, const StepSurroundings& surroundings) override {
        presentNumber(*slider_, parameter_, text, surroundings);
    }

private:
    const Parameter& parameter_;
    NumberSlider* slider_;
};

class ChoiceControl : public ParameterControl {
public:
    ChoiceControl(const Parameter& parameter, const OnEdit& onEdit) : choices_(makeComboBox()) {
        setLayout(makeRow({labelFor(parameter, *choices_), nullptr, choices_}));
        if (mayBeLeftOut(parameter)) {
            choices_->addItem("automatic", "");
        }
        for (const std::string& choice : parameter.choices) {
            choices_->addItem(QString::fromStdString(choice).replace('_', ' '),
                              QString::fromStdString(choice));
        }
        connect(choices_, &QComboBox::activated, this,
                [this, onEdit] { onEdit(choices_->currentData().toString().toStdString()); });
    }

    void present(const std::string& text, const StepSurroundings& /*surroundings*/) override {
        choices_->setCurrentIndex(choices_->findData(QString::fromStdString(text)));
    }

private:
    QComboBox* choices_;
};

class FlagControl : public ParameterControl {
public:
    FlagControl(const Parameter& parameter, const OnEdit& onEdit)
        : box_(new QCheckBox(QString::fromStdString(parameter.label))) {
        setLayout(makeRow({box_}));
        connect(box_, &QCheckBox::clicked, this, [onEdit](bool checked) { onEdit(formatValue(checked)); });
    }

    void present(const std::string& text, const StepSurroundings& /*surroundings*/) override {
        box_->setChecked(text == formatValue(true));
    }

private:
    QCheckBox* box_;
};

/// A field that reports its text once the user has finished typing.
class TextControl : public ParameterControl {
public:
    void present(const std::string& text, const StepSurroundings& /*surroundings*/) override {
        updateField(*field_, text);
    }

protected:
    void watch(QLineEdit& field, const OnEdit& onEdit) {
        field_ = &field;
        connect(field_, &QLineEdit::editingFinished, this, [this, onEdit] {
            if (field_->isModified()) {
                field_->setModified(false);
                onEdit(field_->text().trimmed().toStdString());
            }
        });
    }

private:
    QLineEdit* field_ = nullptr;
};

class LineControl : public TextControl {
public:
    LineControl(const Parameter& parameter, const OnEdit& onEdit) {
        auto* field = new QLineEdit;
        QHBoxLayout* row = makeRow({labelFor(parameter, *field), field});
        if (parameter.kind == ParameterKind::File) {
            row->addWidget(makeButton("File…", [this, onEdit] {
                chooseFileToOpen(*this, "Choose a File", {}, {}, [onEdit](const std::filesystem::path& file) {
                    onEdit(toText(file).toStdString());
                });
            }));
        }
        setLayout(row);
        watch(*field, onEdit);
    }
};

/// Numbers of channels, to type or to tick in a list.
class ChannelsControl : public TextControl {
public:
    ChannelsControl(const Parameter& parameter, const OnEdit& onEdit)
        : onEdit_(onEdit), field_(new QLineEdit) {
        field_->setPlaceholderText(parameter.defaultValue.empty() ? "all, or such as 0,2" : "such as 0,2");
        setLayout(makeRow({labelFor(parameter, *field_), field_,
                           makeIconButton("down", "Choose channels", [this] { offerChannels(); })}));
        watch(*field_, onEdit);
    }

    void present(const std::string& text, const StepSurroundings& surroundings) override {
        input_ = surroundings.input;
        TextControl::present(text, surroundings);
    }

private:
    void offerChannels() {
        constexpr std::int64_t kMostListed = 64;
        auto* menu = new QMenu(this);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        const QStringList ticked = field_->text().remove(' ').split(',', Qt::SkipEmptyParts);
        for (std::int64_t channel = 0; channel < std::min(input_.shape.c, kMostListed); ++channel) {
            const QString number = QString::number(channel);
            QStringList toggled = ticked;
            if (toggled.removeAll(number) == 0) {
                toggled << number;
            }
            QAction* action = menu->addAction(
                "Channel " + QString::fromStdString(nameOfChannel(input_, channel)).replace('&', "&&"), this,
                [this, toggled] { onEdit_(toggled.join(',').toStdString()); });
            action->setCheckable(true);
            action->setChecked(ticked.contains(number));
        }
        menu->popup(field_->mapToGlobal(field_->rect().bottomLeft()));
    }

    OnEdit onEdit_;
    QLineEdit* field_;
    VolumeInfo input_;
};

/// An earlier step, a file or a number.
class InputControl : public TextControl {
public:
    InputControl(const Parameter& parameter, const OnEdit& onEdit)
        : parameter_(parameter), box_(makeComboBox()) {
        box_->setEditable(true);
        box_->setInsertPolicy(QComboBox::NoInsert);
        box_->setCompleter(nullptr);
        box_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
        if (!parameter.required) {
            box_->lineEdit()->setPlaceholderText(parameter.name == "input" ? "the step before" : "none");
            box_->lineEdit()->setClearButtonEnabled(true);
            connect(box_->lineEdit(), &QLineEdit::textEdited, this, [onEdit](const QString& text) {
                if (text.isEmpty()) {
                    onEdit({});
                }
            });
        }
        QPushButton* browse = makeButton("File…", [this, onEdit] {
            const FileFormat rows = parameter_.takes == ResultKind::Model
                                        ? FileFormat{"Model", {kModelExtension}}
                                        : FileFormat{"Table", {".csv", ".tsv"}};
            const bool isStack = parameter_.takes == ResultKind::Volume;
            chooseFileToOpen(
                *this, QString::fromStdString("Choose a " + (isStack ? "Stack" : rows.name)),
                isStack ? readableFormats() : std::vector{rows}, {},
                [onEdit](const std::filesystem::path& file) { onEdit(toText(file).toStdString()); });
        });
        number_ = new NumberSlider(onEdit);
        number_->hideField();
        QVBoxLayout* column = makeColumn(*this);
        // Beside a label, the field would show only a few letters.
        column->addWidget(labelFor(parameter, *box_));
        column->addLayout(makeRow({box_, browse}));
        column->addWidget(number_);
        watch(*box_->lineEdit(), [this, onEdit](const std::string& text) {
            const std::optional<double> number =
                parameter_.acceptsNumber ? parseTypedNumber(text) : std::nullopt;
            onEdit(number ? formatNumber(*number) : text);
        });
        connect(box_, &QComboBox::textActivated, this,
                [onEdit](const QString& id) { onEdit(id.toStdString()); });
    }

    void present(const std::string& text, const StepSurroundings& surroundings) override {
        if (const std::vector<std::string> ids = surroundings.earlier(parameter_.takes);
            std::exchange(offered_, ids) != ids) {
            box_->clear();
            for (const std::string& id : offered_) {
                box_->addItem(QString::fromStdString(id));
            }
        }
        if (!box_->lineEdit()->isModified() && box_->currentText().toStdString() != text) {
            box_->setCurrentIndex(box_->findText(QString::fromStdString(text)));
        }
        TextControl::present(text, surroundings);
        number_->setVisible(parameter_.acceptsNumber && parseNumber(text));
        presentNumber(*number_, parameter_, text, surroundings);
    }

private:
    const Parameter& parameter_;
    QComboBox* box_;
    NumberSlider* number_ = nullptr;
    std::vector<std::string> offered_;
};

ParameterControl* controlFor(const Parameter& parameter, const ParameterControl::OnEdit& onEdit) {
    if (parameter.holdsMarkings) {
        return new MarkingsControl(parameter, onEdit);
    }
    switch (parameter.kind) {
        case ParameterKind::Number: return new NumberControl(parameter, onEdit);
        case ParameterKind::Choice: return new ChoiceControl(parameter, onEdit);
        case ParameterKind::Flag: return new FlagControl(parameter, onEdit);
        case ParameterKind::Input: return new InputControl(parameter, onEdit);
        case ParameterKind::Indices: return new ChannelsControl(parameter, onEdit);
        case ParameterKind::Numbers:
        case ParameterKind::Text:
        case ParameterKind::File: return new LineControl(parameter, onEdit);
        case ParameterKind::Lengths:
        case ParameterKind::Sizes:
        case ParameterKind::Factors: break;
    }
    return makeAxesControl(parameter, onEdit);
}

/// What can be typed, which is more than the slider offers.
std::string limitsHelp(const Parameter& parameter) {
    constexpr double kPracticallyNoLimit = 1e9;
    const auto [low, high] = parameter.limits;
    std::vector<std::string> parts;
    if (std::abs(low) < kPracticallyNoLimit) {
        parts.push_back("from " + formatNumber(low));
    }
    if (std::abs(high) < kPracticallyNoLimit) {
        parts.push_back("up to " + formatNumber(high));
    }
    const bool inVoxels = parameter.kind == ParameterKind::Lengths || parameter.kind == ParameterKind::Sizes;
    return parts.empty() ? "" : "You can type values " + join(parts, " ") + (inVoxels ? " voxels." : ".");
}

}  // namespace

ParameterControl* ParameterControl::create(const Parameter& parameter, const OnEdit& onEdit) {
    ParameterControl* control = controlFor(parameter, onEdit);
    control->setObjectName(QString::fromStdString(parameter.name));
    const bool hasSlider = control->findChild<QSlider*>() != nullptr &&
                           (parameter.kind != ParameterKind::Input || parameter.acceptsNumber);
    control->setToolTip(
        plainToolTip(parameter.holdsMarkings ? "" : parameter.help) + plainToolTip(limitsHelp(parameter)) +
        plainToolTip(hasSlider ? "Double-click the slider to reset it. Hold Ctrl for finer steps." : ""));
    return control;
}

}  // namespace voxkiln
