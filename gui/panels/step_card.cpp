#include "gui/panels/step_card.h"

#include <QAction>
#include <QApplication>
#include <QCheckBox>
#include <QMouseEvent>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

#include "core/base/text.h"
#include "gui/dialogs/help.h"
#include "gui/dialogs/sweep_dialog.h"
#include "gui/model/preview/sweep_values.h"
#include "gui/model/support/app_terms.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/link_button.h"
#include "gui/panels/parameter_control.h"
#include "gui/panels/widgets.h"

namespace voxkiln {

StepCard::StepCard(const StepModels& models, std::size_t index)
    : models_(models),
      index_(index),
      id_(models.document.pipeline().steps[index].id),
      operation_(models.document.registry().get(models.document.pipeline().steps[index].operation)),
      inputParameter_{.name = "input",
                      .label = "Input",
                      .help = "What this step works on: an earlier step, the source or a file.",
                      .kind = ParameterKind::Input,
                      .advanced = true},
      enabled_(new QCheckBox),
      title_(makeLabel({}, Tone::Heading)),
      body_(new QWidget),
      opticsChannel_(makeParagraph({}, Tone::Quiet)),
      overrides_(new QWidget),
      overridesText_(makeParagraph({}, Tone::Warning)),
      time_(makeLabel({}, Tone::Quiet)),
      measured_(makeParagraph({}, Tone::Quiet)),
      error_(makeParagraph({}, Tone::Error)) {
    setObjectName(QString::fromStdString(id_));
    setProperty("card", true);
    setFocusPolicy(Qt::StrongFocus);
    error_->setObjectName("error");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 6, 10, 6);
    column->addLayout(makeHeader());
    column->addWidget(body_);
    column->addWidget(error_);
    makeSettings();
    makeCommands();
}

QLayout* StepCard::makeHeader() {
    enabled_->setObjectName("enabled");
    enabled_->setAccessibleName("Step is on");
    enabled_->setToolTip("Turn this step on or off (V)");
    connect(enabled_, &QCheckBox::clicked, this,
            [this](bool checked) { models_.editor.setEnabled(index_, checked); });
    title_->setObjectName("title");
    title_->setToolTip(plainToolTip(operation_.help) +
                       "<p>Click to see the result of this step. Drag to move it.</p>");
    title_->setCursor(Qt::OpenHandCursor);
    title_->setWordWrap(true);
    QHBoxLayout* row = makeRow(
        {enabled_, title_,
         makeIconButton("info", "Read about this step",
                        [this] { showManual(*this, "steps/" + QString::fromStdString(operation_.name)); }),
         makeIconButton("duplicate", "Duplicate", [this] { models_.editor.duplicate(index_); }),
         makeIconButton("reset", "Reset", [this] { models_.editor.reset(index_); }),
         makeIconButton("remove", "Remove", [this] { models_.editor.remove(index_); })});
    row->setSpacing(0);
    row->insertSpacing(1, 4);
    row->setStretchFactor(title_, 1);
    return row;
}

void StepCard::makeSettings() {
    auto* settings = new QVBoxLayout(body_);
    settings->setContentsMargins({});
    controls_.resize(operation_.parameters.size() + 1);
    overrides_->setLayout(makeRow(
        {overridesText_, makeButton("Remove", [this] { models_.editor.removeChannelOverrides(index_); })}));
    settings->addWidget(opticsChannel_);
    settings->addWidget(overrides_);
    settings->addWidget(measured_);
    settings->addLayout(makeFooter());
}

QLayout* StepCard::makeFooter() {
    more_ = makeLinkButton({}, "The border rule, the result's type, the channels and the input", [this] {
        expanded_ = !expanded_;
        refresh();
    });
    more_->setObjectName("more");
    sweep_ = makeLinkButton("Sweep…", "Compare several values of a setting side by side",
                            [this] { (new SweepDialog(*this, models_, index_))->open(); });
    time_->setObjectName("time");
    time_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    time_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QHBoxLayout* row = makeRow({more_, sweep_, time_});
    row->setStretchFactor(time_, 1);
    row->setSpacing(8);
    return row;
}

void StepCard::makeCommands() {
    setContextMenuPolicy(Qt::ActionsContextMenu);
    const auto add = [this](const QString& text, const QList<QKeySequence>& keys,
                            const std::function<void()>& command) {
        auto* action = new QAction(text, this);
        action->setShortcuts(keys);
        action->setShortcutContext(Qt::WidgetShortcut);
        action->setShortcutVisibleInContextMenu(true);
        connect(action, &QAction::triggered, this, command);
        addAction(action);
        return action;
    };
    add("Show Its Result", {Qt::Key_Return, Qt::Key_Enter}, [this] { models_.document.showStep(index_); });
    add("Turn On or Off", {Qt::Key_V}, [this] { enabled_->click(); });
    moveUp_ = add("Move Up", {{"Alt+Up"}}, [this] { models_.editor.move(index_, index_ - 1); });
    moveDown_ = add("Move Down", {{"Alt+Down"}}, [this] { models_.editor.move(index_, index_ + 1); });
    add("Duplicate", {{"Ctrl+D"}}, [this] { models_.editor.duplicate(index_); });
    add("Reset", {}, [this] { models_.editor.reset(index_); });
    add("Remove", {Qt::Key_Delete}, [this] { models_.editor.remove(index_); });
}

void StepCard::retire() {
    // Hiding takes the focus from a field, which then reports its text.
    retired_ = true;
    hide();
    deleteLater();
}

void StepCard::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        pressedAt_ = event->globalPosition().toPoint();
    }
}

void StepCard::mouseMoveEvent(QMouseEvent* event) {
    dragging_ =
        pressedAt_ && (dragging_ || (event->globalPosition().toPoint() - *pressedAt_).manhattanLength() >=
                                        QApplication::startDragDistance());
    if (dragging_) {
        update();
        emit dragged(event->globalPosition().toPoint());
    }
}

void StepCard::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || !std::exchange(pressedAt_, {}) || retired_) {
        return;
    }
    update();
    if (std::exchange(dragging_, false)) {
        emit dropped(index_);
    } else {
        models_.document.showStep(index_);
    }
}

void StepCard::paintEvent(QPaintEvent* event) {
    constexpr double kCornerRadius = 6;
    QFrame::paintEvent(event);
    const bool isMarked = isShown() && models_.document.pipeline().steps.size() > 1;
    const bool hasKeys = hasFocus() && window()->testAttribute(Qt::WA_KeyboardFocusChange);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF outline = QRectF(rect()).adjusted(1, 1, -1, -1);
    if (isMarked) {
        painter.setPen({palette().highlight(), 2});
        painter.drawRoundedRect(outline, kCornerRadius, kCornerRadius);
    }
    if (dragging_ || hasKeys) {
        painter.setPen({palette().text(), 1, Qt::DashLine});
        painter.drawRoundedRect(outline.adjusted(1.5, 1.5, -1.5, -1.5), kCornerRadius, kCornerRadius);
    }
}

bool StepCard::isShown() const {
    const Document& document = models_.document;
    if (document.shownStep()) {
        return document.shownStep() == index_;
    }
    return document.shownNode() != nullptr && document.shownNode()->id == id_;
}

void StepCard::refresh() {
    const Document& document = models_.document;
    // A copy, because hiding a field commits what was typed in it.
    const Step step = document.pipeline().steps[index_];
    isFilled_ = true;
    // Later steps know it by its id, which is worth showing only if the label does not tell it.
    title_->setText(QString::fromStdString(std::to_string(index_ + 1) + ". " + operation_.label +
                                           (id_ == operation_.name ? "" : " (" + id_ + ")")));
    setAccessibleName(title_->text());
    const bool counts = step.enabled && index_ <= document.shownStep().value_or(index_);
    setTone(*title_, counts ? Tone::Heading : Tone::Quiet);
    enabled_->setChecked(step.enabled);
    moveUp_->setEnabled(index_ > 0);
    moveDown_->setEnabled(index_ + 1 < document.pipeline().steps.size());
    body_->setVisible(step.enabled);
    refreshControls(step);
    more_->setText(expanded_ ? "Fewer settings" : "More settings");
    sweep_->setVisible(std::ranges::any_of(sweepableSettings(models_.document.registry(), step),
                                           [](const Parameter* parameter) { return !parameter->advanced; }));
    refreshOverrides(step);
    refreshTime();
    setTextOrHide(*measured_, withMicroSign(measuredValues()));
    setTextOrHide(*error_, errorText());
    setTone(*error_, document.problem() && document.problem()->isWaiting() ? Tone::Quiet : Tone::Error);
    update();
}

void StepCard::refreshControls(const Step& step) {
    const StepSurroundings surroundings = models_.editor.surroundings(index_);
    bool hasAdded = false;
    for (std::size_t at = 0; at < controls_.size(); ++at) {
        const bool isInput = at == operation_.parameters.size();
        const Parameter& parameter = isInput ? inputParameter_ : operation_.parameters[at];
        // A setting that has been given is never out of sight.
        const bool given =
            isInput ? !step.input.empty()
                    : !parameter.isBookkeeping && (step.settings.contains(parameter.name) ||
                                                   step.settings.contains(surroundings.keyOf(parameter)));
        const bool inSight = given || (hasEffect(operation_, step, parameter, surroundings) &&
                                       (expanded_ || !parameter.advanced));
        if (controls_[at] == nullptr && (inSight || expanded_)) {
            addControl(at, parameter);
            hasAdded = true;
        }
        if (controls_[at] != nullptr) {
            controls_[at]->setVisible(inSight);
            controls_[at]->present(isInput ? step.input : settingText(step, parameter, surroundings),
                                   surroundings);
        }
    }
    const bool differs = std::ranges::any_of(operation_.parameters, [&](const Parameter& parameter) {
        return surroundings.keyOf(parameter) != parameter.name &&
               hasEffect(operation_, step, parameter, surroundings);
    });
    setTextOrHide(*opticsChannel_, differs ? "The optics are those of channel " +
                                                 nameOfChannel(surroundings.input, surroundings.channel) +
                                                 ". Click another channel's name to see its own."
                                           : "");
    if (hasAdded) {
        emit controlsAdded();
    }
}

void StepCard::addControl(std::size_t at, const Parameter& parameter) {
    controls_[at] = ParameterControl::create(parameter, [this, &parameter](const std::string& text) {
        if (retired_) {
            return;
        }
        if (&parameter == &inputParameter_) {
            models_.editor.setInput(index_, text);
        } else {
            models_.editor.setSetting(index_, parameter, text);
            // Even if nothing has changed, an emptied field needs its value back.
            refresh();
        }
    });
    const auto above = std::ranges::count_if(std::span(controls_).first(at),
                                             [](const ParameterControl* each) { return each != nullptr; });
    static_cast<QVBoxLayout*>(body_->layout())->insertWidget(static_cast<int>(above), controls_[at]);
}

void StepCard::refreshOverrides(const Step& step) {
    std::vector<std::string> lines;
    for (const auto& [key, value] : step.settings) {
        if (SettingKey::parse(key).channel) {
            lines.push_back(join({key, value}, "="));
        }
    }
    overridesText_->setText(QString::fromStdString("For single channels: " + join(lines, ", ")));
    overrides_->setHidden(lines.empty());
}

void StepCard::refreshTime() {
    const auto& preview = models_.previewer.preview();
    if (!preview || !preview->stepTimes.contains(id_)) {
        time_->clear();
        return;
    }
    const StepTime& time = preview->stepTimes.at(id_);
    constexpr double kNoticeableSeconds = 0.2;
    const double compiling = time.cost.compilingSeconds;
    const QString text = QString::fromStdString(formatStepTime(time.cost.seconds));
    const std::string once =
        " Compiling took " + formatStepTime(compiling) + " more, and is needed only once.";
    time_->setText(time.reused ? "(" + text + ")" : text);
    time_->setToolTip(time.reused
                          ? "Not computed this time: its last result, which took this long, was reused."
                          : "What this step took for the crop." +
                                QString::fromStdString(compiling < kNoticeableSeconds ? "" : once));
}

std::string StepCard::measuredValues() const {
    const auto& preview = models_.previewer.preview();
    if (!preview) {
        return {};
    }
    std::vector<std::string> lines;
    for (const MeasuredValue& measured : preview->report.measured) {
        const bool namesChannel = preview->channels.size() > 1 && measured.over.c.size() == 1;
        if (measured.step == id_) {
            lines.push_back((preview->report.estimated ? "Estimated " : "Measured ") +
                            QString::fromStdString(measured.name).replace('_', ' ').toStdString() +
                            (namesChannel ? " in channel " + std::to_string(measured.over.c.begin) : "") +
                            ": " + formatNumber(measured.value, 6));
        }
    }
    return join(lines, "\n");
}

std::string StepCard::errorText() const {
    const std::optional<StepProblem>& problem = models_.document.problem();
    if (problem && problem->step == index_) {
        return withSettingLabels(problem->cause, operation_);
    }
    return models_.previewer.failedStep() == id_ ? withSettingLabels(models_.previewer.problem(), operation_)
                                                 : "";
}

}  // namespace voxkiln
