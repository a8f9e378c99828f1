#include "gui/panels/number_slider.h"

#include <QLineEdit>
#include <QSlider>
#include <QWheelEvent>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/widgets.h"

namespace voxkiln {

NumberSlider::NumberSlider(std::function<void(const std::string&)> onEdit)
    : onEdit_(std::move(onEdit)), slider_(new QSlider(Qt::Horizontal)), field_(new QLineEdit) {
    setLayout(makeRow({slider_, field_}));
    setFocusProxy(slider_);
    field_->setFixedWidth(fontMetrics().horizontalAdvance("0000000000"));
    field_->setAlignment(Qt::AlignRight);
    ignoreWheelUnlessFocused(*slider_);
    slider_->installEventFilter(this);
    connect(slider_, &QSlider::valueChanged, this, [this](int stop) {
        const std::string text = formatMultiple(first_ + stop * step_, precision_);
        field_->setText(QString::fromStdString(text));
        onEdit_(text);
    });
    connect(field_, &QLineEdit::editingFinished, this, &NumberSlider::commitField);
}

void NumberSlider::setRange(const Interval& range, double finestStep) {
    constexpr double kFewestStops = 150;
    const double step = std::max(finestStep, roundNumberBelow((range.high - range.low) / kFewestStops));
    // The slack keeps an end that is a multiple of the step from being lost to rounding.
    setStops(std::ceil(range.low / step - 1e-9) * step, range.high + step * 1e-9, step, step,
             std::max(finestStep, step / 10));
}

void NumberSlider::setOddRange(const Interval& range) {
    setStops(2 * std::ceil((range.low - 1) / 2) + 1, range.high, 2, 1, 2);
}

void NumberSlider::setStops(double first, double last, double step, double precision, double fineStep) {
    const double stops = (last - first) / step;
    const QSignalBlocker notAnEdit(slider_);
    // Without a finite range there is only the field.
    slider_->setEnabled(std::isfinite(stops));
    if (std::isfinite(stops)) {
        first_ = first;
        step_ = step;
        precision_ = precision;
        fineStep_ = fineStep;
        slider_->setRange(0, static_cast<int>(stops));
        slider_->setPageStep(std::max(1, slider_->maximum() / 10));
    }
}

void NumberSlider::setOptional(const QString& placeholder) {
    field_->setPlaceholderText(placeholder);
    field_->setClearButtonEnabled(true);
    field_->setFixedWidth(field_->maximumWidth() + field_->sizeHint().height());
    connect(field_, &QLineEdit::textEdited, this, [this](const QString& text) {
        if (text.isEmpty()) {
            onEdit_({});
        }
    });
}

void NumberSlider::hideField() {
    field_->hide();
}

void NumberSlider::setText(const std::string& text) {
    updateField(*field_, text);
    const double stop = (parseTypedNumber(text).value_or(first_) - first_) / step_;
    const QSignalBlocker notAnEdit(slider_);
    slider_->setValue(static_cast<int>(std::lround(std::clamp<double>(stop, 0, slider_->maximum()))));
}

void NumberSlider::commitField() {
    if (field_->isModified()) {
        field_->setModified(false);
        const std::string typed = field_->text().trimmed().toStdString();
        const std::optional<double> number = parseTypedNumber(typed);
        onEdit_(number ? formatNumber(*number) : typed);
    }
}

double NumberSlider::value() const {
    return parseTypedNumber(field_->text().toStdString()).value_or(first_ + slider_->value() * step_);
}

void NumberSlider::moveTo(double number, bool fine) {
    // A typed value beyond an end may stay there, but is not taken further.
    const double inside =
        std::clamp(number, std::min(first_, value()), std::max(first_ + slider_->maximum() * step_, value()));
    const double step = fine ? fineStep_ : step_;
    const std::string text =
        formatMultiple(first_ + std::round((inside - first_) / step) * step, std::min(precision_, step));
    field_->setModified(false);
    setText(text);
    onEdit_(text);
}

bool NumberSlider::nudge(double stops, Qt::KeyboardModifiers modifiers) {
    const bool fine = modifiers.testFlag(Qt::ControlModifier);
    if (stops == 0 || !(fine || modifiers.testFlag(Qt::ShiftModifier))) {
        return false;
    }
    moveTo(value() + stops * (fine ? fineStep_ : 10 * step_), fine);
    return true;
}

bool NumberSlider::dragFinely(const QMouseEvent& event) {
    if (event.type() == QEvent::MouseButtonPress) {
        const bool begins =
            event.button() == Qt::LeftButton && event.modifiers().testFlag(Qt::ControlModifier);
        fineDragStart_ = begins ? std::optional(std::pair(event.position().x(), value())) : std::nullopt;
    } else if (fineDragStart_) {
        const double widths = (event.position().x() - fineDragStart_->first) / slider_->width();
        moveTo(fineDragStart_->second + widths * slider_->maximum() * step_ / 10, true);
    }
    return fineDragStart_.has_value();
}

bool NumberSlider::eventFilter(QObject* /*watched*/, QEvent* event) {
    switch (slider_->isEnabled() ? event->type() : QEvent::None) {
        case QEvent::MouseButtonDblClick: onEdit_({}); return true;
        case QEvent::MouseButtonPress:
        case QEvent::MouseMove: return dragFinely(*static_cast<QMouseEvent*>(event));
        case QEvent::MouseButtonRelease: return std::exchange(fineDragStart_, {}).has_value();
        case QEvent::KeyPress: {
            const auto& press = *static_cast<QKeyEvent*>(event);
            const bool up = press.key() == Qt::Key_Right || press.key() == Qt::Key_Up;
            const bool down = press.key() == Qt::Key_Left || press.key() == Qt::Key_Down;
            return (up || down) && nudge(up ? 1 : -1, press.modifiers());
        }
        case QEvent::Wheel: {
            const auto& turn = *static_cast<QWheelEvent*>(event);
            const double notches =
                static_cast<double>(turn.angleDelta().y()) / int{QWheelEvent::DefaultDeltasPerStep};
            return slider_->hasFocus() && nudge(notches, turn.modifiers());
        }
        default: return false;
    }
}

}  // namespace voxkiln
