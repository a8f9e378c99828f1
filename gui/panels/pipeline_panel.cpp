#include "gui/panels/pipeline_panel.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QPushButton>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "gui/model/document/history.h"
#include "gui/model/support/app_terms.h"
#include "gui/model/support/numbers.h"
#include "gui/panels/link_button.h"
#include "gui/panels/operation_palette.h"
#include "gui/panels/recorded_steps_offer.h"
#include "gui/panels/step_list.h"
#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

struct PreviewStatus {
    std::string text;
    Tone tone = Tone::Quiet;
};

std::string describePreviewProgress(const Progress& progress) {
    const long percent = std::lround(progress.fraction * 100);
    // A quick preview would only flicker through its stages.
    if (progress.stage.empty() || percent == 100) {
        return "Updating…";
    }
    return progress.stage + (percent > 0 ? ", " + std::to_string(percent) + "%" : "…");
}

PreviewStatus previewStatus(const StepModels& models) {
    const Previewer& previewer = models.previewer;
    const auto& preview = previewer.preview();
    if (const auto& problem = models.document.problem()) {
        return {"Step " + std::to_string(problem->step + 1) +
                    (problem->isWaiting() ? " is waiting." : " needs attention."),
                problem->isWaiting() ? Tone::Quiet : Tone::Error};
    }
    if (!previewer.problem().empty()) {
        const std::vector<Step>& steps = models.document.pipeline().steps;
        const auto failed = std::ranges::find(steps, previewer.failedStep(), &Step::id);
        return {failed == steps.end() ? "Failed: " + split(previewer.problem(), '\n').front()
                                      : "Step " + std::to_string(failed - steps.begin() + 1) + " failed.",
                Tone::Error};
    }
    if (preview && preview->report.estimated) {
        return {"An estimate from the crop. " + describePreviewProgress(previewer.progress()), Tone::Warning};
    }
    if (previewer.busy()) {
        return {describePreviewProgress(previewer.progress())};
    }
    if (preview) {
        return {"Up to date, in " + formatStepTime(static_cast<double>(preview->milliseconds) / 1000)};
    }
    return models.livePreview.lacksDevice() ? PreviewStatus{"No device to run on.", Tone::Error}
                                            : PreviewStatus{};
}

}  // namespace

PipelinePanel::PipelinePanel(const StepModels& models, History& history, const Projects& projects,
                             QAction& exportAction)
    : models_(models),
      notices_(makeParagraph({}, Tone::Warning)),
      status_(makeParagraph()),
      partial_(new QWidget),
      partialText_(makeParagraph({}, Tone::Warning)),
      result_(makeParagraph({}, Tone::Quiet)),
      component_(new QComboBox) {
    component_->setAccessibleName("Component");
    component_->setToolTip("The steps make several channels of one. An export has them all.");
    component_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    connect(component_, &QComboBox::activated, &models.livePreview, &LivePreview::setComponent);
    partial_->setLayout(makeRow({partialText_, makeLinkButton("Show all", "Preview the result of all steps",
                                                              [this] { models_.document.showStep({}); })}));
    QPushButton* exportButton = makeButton("Export…", [&exportAction] { exportAction.trigger(); });
    exportButton->setObjectName("export");
    exportButton->setProperty("primary", true);
    connect(&exportAction, &QAction::enabledChanged, exportButton, &QWidget::setEnabled);
    exportButton->setEnabled(exportAction.isEnabled());

    auto* column = new QVBoxLayout(this);
    column->addLayout(makeHeader(history));
    column->addWidget(new RecordedStepsOffer(models.document, projects));
    column->addWidget(new StepList(models), 1);
    column->addWidget(notices_);
    column->addWidget(partial_);
    column->addWidget(component_);
    column->addLayout(makePreviewRow());
    column->addWidget(result_);
    column->addWidget(exportButton);
    setMinimumWidth(fontMetrics().averageCharWidth() * 52);

    connect(&models.document, &Document::pipelineChanged, this, &PipelinePanel::refreshResult);
    connect(&models.previewer, &Previewer::changed, this, &PipelinePanel::refreshResult);
    connect(&models.previewer, &Previewer::progressed, this, &PipelinePanel::refreshStatus);
    refreshResult();
}

QLayout* PipelinePanel::makeHeader(History& history) {
    QPushButton* add = makeButton(
        "Add step", [this] { (new OperationPalette(*this, models_.document, models_.editor))->show(); });
    add->setObjectName("addStep");
    add->setIcon(themedIcon("add"));
    add->setToolTip("Search the operations and presets (Ctrl+K)");
    QToolButton* undo = makeIconButton("undo", "Undo", [&history] { history.undo(); });
    QToolButton* redo = makeIconButton("redo", "Redo", [&history] { history.redo(); });
    const auto refresh = [&history, undo, redo] {
        undo->setEnabled(!history.undoLabel().empty());
        undo->setToolTip(QString::fromStdString("Undo " + history.undoLabel()));
        redo->setEnabled(!history.redoLabel().empty());
        redo->setToolTip(QString::fromStdString("Redo " + history.redoLabel()));
    };
    connect(&history, &History::changed, this, refresh);
    refresh();
    return makeRow({makeLabel("Pipeline", Tone::Heading), nullptr, undo, redo, add});
}

QLayout* PipelinePanel::makePreviewRow() {
    auto* live = new QCheckBox("Preview");
    live->setObjectName("preview");
    live->setToolTip("Compute the crop after every change. Esc stops a preview that takes too long.");
    live->setChecked(models_.livePreview.isEnabled());
    connect(live, &QCheckBox::toggled, &models_.livePreview, &LivePreview::setEnabled);
    connect(&models_.livePreview, &LivePreview::enabledChanged, live, &QCheckBox::setChecked);
    status_->setObjectName("previewStatus");
    QHBoxLayout* row = makeRow({live, status_});
    row->setStretchFactor(status_, 1);
    return row;
}

void PipelinePanel::refreshStatus() {
    const auto [text, tone] = previewStatus(models_);
    status_->setText(QString::fromStdString(text));
    status_->setToolTip(plainToolTip(models_.previewer.problem()));
    setTone(*status_, tone);
}

void PipelinePanel::refreshComponents() {
    const Node* node = models_.document.shownNode();
    std::vector<std::int64_t> choices;
    if (node != nullptr) {
        const ResultChannels channels(picturedNode(*node), *models_.document.workingSteps());
        choices = channels.madeFrom(models_.display.frame().c);
        for (const auto& [ofSource, drawn] : channels.toDraw(models_.display.shownChannels(), 0)) {
            if (choices.size() < 2) {
                choices = channels.madeFrom(ofSource);
            }
        }
    }
    const auto count = static_cast<int>(choices.size());
    component_->setVisible(count > 1);
    if (count > 1) {
        while (component_->count() != count) {
            component_->count() < count ? component_->addItem({}) : component_->removeItem(count);
        }
        for (int index = 0; index < count; ++index) {
            component_->setItemText(
                index, QString::fromStdString("Show result channel " +
                                              nameOfChannel(picturedNode(*node).info, choices[index])));
        }
        component_->setCurrentIndex(
            static_cast<int>(std::min<std::int64_t>(models_.livePreview.component(), count - 1)));
    }
}

void PipelinePanel::refreshResult() {
    refreshStatus();
    refreshComponents();
    const Document& document = models_.document;
    partial_->setVisible(document.shownStep().has_value());
    partialText_->setText(QString("The preview stops after step %1. An export runs them all.")
                              .arg(document.shownStep().value_or(0) + 1));

    std::vector<std::string> notices;
    std::string result;
    if (const std::shared_ptr<const Graph> graph = document.graph()) {
        const Node& last = graph->result();
        notices = graph->notices();
        // The cards show those.
        std::erase_if(notices, [](const std::string& notice) {
            return notice.find("the stack's optics give") != std::string::npos &&
                   notice.find("assumes") == std::string::npos;
        });
        result = "Result: " + (last.kind != ResultKind::Volume
                                   ? "a table"
                                   : describeVolume(last.info) + ", " + formatBytes(last.info.bytes()));
    }
    if (const auto& preview = models_.previewer.preview()) {
        for (const std::string& notice : preview->report.notices) {
            if (std::ranges::find(notices, notice) == notices.end()) {
                notices.push_back(notice);
            }
        }
    }
    for (std::string& notice : notices) {
        notice = noticeInAppTerms(notice, document.registry());
    }
    setTextOrHide(*notices_, join(notices, "\n"));
    setTextOrHide(*result_, result);
}

}  // namespace voxkiln
