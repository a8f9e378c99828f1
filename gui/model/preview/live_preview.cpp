#include "gui/model/preview/live_preview.h"

#include <algorithm>

#include "core/base/text.h"

namespace voxkiln {
namespace {

/// Counts alone would leave nothing to mark in the views.
std::function<std::shared_ptr<const Graph>()> binderOfCountedPoints(const Document& document,
                                                                    const Node& node) {
    Pipeline pipeline = document.pipeline();
    const auto step = std::ranges::find(pipeline.steps, node.id, &Step::id);
    if (step == pipeline.steps.end() || !step->settings.contains("table") ||
        lowercase(trim(step->settings["table"])) != "counts") {
        return {};
    }
    step->settings["table"] = "points";
    pipeline.steps.erase(std::next(step), pipeline.steps.end());
    return [&registry = document.registry(), pipeline, source = document.source(),
            files = document.openStepFiles(), answers = document.knownAnswers()] {
        return std::make_shared<const Graph>(registry, pipeline, source, files, answers);
    };
}

}  // namespace

LivePreview::LivePreview(const Document& document, const Display& display, const Devices& devices,
                         Previewer& previewer)
    : document_(document), display_(display), devices_(devices), previewer_(previewer) {
    connect(&document, &Document::pipelineChanged, this, &LivePreview::refresh);
    connect(&document, &Document::cropChanged, this, &LivePreview::refresh);
    connect(&devices, &Devices::changed, this, &LivePreview::refresh);
    connect(&display, &Display::placeChanged, this, &LivePreview::refresh);
}

void LivePreview::setEnabled(bool enabled) {
    if (std::exchange(isEnabled_, enabled) != enabled) {
        refresh();
        emit enabledChanged(enabled);
    }
}

void LivePreview::setComponent(std::int64_t component) {
    component_ = component;
    refresh();
}

void LivePreview::setTeachingView(std::optional<TeachingView> view) {
    if (std::exchange(teachingView_, view) != view) {
        refresh();
    }
}

std::optional<PreviewRequest> LivePreview::request() const {
    const Node* node = document_.shownNode();
    if (node == nullptr || !devices_.choice() || document_.workingSteps()->awaited()) {
        return {};
    }
    PreviewRequest request{.graph = document_.workingSteps(),
                           .node = node,
                           .device = devices_.choice()->device,
                           .settings = devices_.settings(),
                           .frame = display_.frame(),
                           .channels = display_.ownChannelsToRead(),
                           .crop = document_.crop(),
                           .component = component_};
    if (node->kind != ResultKind::Volume) {
        request.bindCountedPoints = binderOfCountedPoints(document_, *node);
    }
    const std::vector<Step>& steps = document_.pipeline().steps;
    if (const auto step = std::ranges::find(steps, node->id, &Step::id); step != steps.end()) {
        request.measuresAll = step->operation == "measure_regions";
        request.scattersChannels = step->operation == "colocalize";
        request.hasClasses = step->operation == "classify";
    }
    if (const std::optional<std::size_t>& shown = document_.shownStep()) {
        request.stepLabel =
            std::to_string(*shown + 1) + ". " + document_.registry().get(steps[*shown].operation).label;
    }
    for (std::size_t index = 0; index < steps.size(); ++index) {
        if (std::ranges::any_of(document_.registry().get(steps[index].operation).parameters,
                                &Parameter::isIntensity)) {
            request.nodesToGauge.push_back(&document_.inputOf(index));
        }
    }
    return request;
}

void LivePreview::refresh() {
    // Even with the preview off, since an export needs the answer too.
    if (const auto& steps = document_.workingSteps(); steps && steps->awaited() && devices_.choice()) {
        previewer_.request({.graph = steps,
                            .device = devices_.choice()->device,
                            .settings = devices_.settings(),
                            .frame = display_.frame(),
                            .inquiry = steps->awaited()});
        return;
    }
    std::optional<PreviewRequest> wanted = isEnabled_ ? request() : std::nullopt;
    if (wanted && teachingView_ && wanted->hasClasses && !wanted->node->overlay.empty()) {
        wanted->node = wanted->node->overlay.at(static_cast<std::size_t>(*teachingView_)).get();
        wanted->isUncertainty = teachingView_ == TeachingView::Uncertainty;
    }
    if (wanted && wanted->node != &wanted->graph->source()) {
        previewer_.request(*wanted);
    } else {
        previewer_.clear();
    }
}

}  // namespace voxkiln
