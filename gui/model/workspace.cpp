#include "gui/model/workspace.h"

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
            files = document.openStepFiles()] {
        return std::make_shared<const Graph>(registry, pipeline, source, files);
    };
}

}  // namespace

Workspace::Workspace(std::filesystem::path preferencesFile) : preferences(std::move(preferencesFile)) {
    connect(&document, &Document::pipelineChanged, this, &Workspace::requestPreview);
    connect(&projects, &Projects::opened, &history, &History::clear);
    connect(&document, &Document::cropChanged, this, &Workspace::requestPreview);
    connect(&devices, &Devices::changed, this, [this] {
        document.suitCropTo(devices.choice() ? std::optional(devices.choice()->device) : std::nullopt);
        requestPreview();
    });
    connect(&display, &Display::placeChanged, this, &Workspace::requestPreview);
}

void Workspace::setPreviewEnabled(bool enabled) {
    if (std::exchange(previewEnabled_, enabled) != enabled) {
        requestPreview();
        emit previewEnabledChanged(enabled);
    }
}

void Workspace::setComponent(std::int64_t component) {
    component_ = component;
    requestPreview();
}

bool Workspace::busy() const {
    return devices.isSearching() || document.isOpening() || document.isOpeningStepFile() || pictures.busy() ||
           previewer.busy();
}

std::optional<PreviewRequest> Workspace::previewRequest() const {
    const Node* node = document.shownNode();
    if (node == nullptr || !devices.choice()) {
        return {};
    }
    PreviewRequest request{.graph = document.workingSteps(),
                           .node = node,
                           .device = devices.choice()->device,
                           .settings = devices.settings(),
                           .frame = display.frame(),
                           .channels = display.shownChannels(),
                           .crop = document.crop(),
                           .component = component_};
    if (node->kind == ResultKind::Table) {
        request.bindCountedPoints = binderOfCountedPoints(document, *node);
    }
    const std::vector<Step>& steps = document.pipeline().steps;
    if (const std::optional<std::size_t>& shown = document.shownStep()) {
        request.stepLabel = std::to_string(*shown + 1) + ". " + registry.get(steps[*shown].operation).label;
    }
    for (std::size_t index = 0; index < steps.size(); ++index) {
        if (std::ranges::any_of(registry.get(steps[index].operation).parameters, &Parameter::isIntensity)) {
            request.nodesToGauge.push_back(&document.inputOf(index));
        }
    }
    return request;
}

void Workspace::requestPreview() {
    const std::optional<PreviewRequest> request = previewEnabled_ ? previewRequest() : std::nullopt;
    if (request && request->node != &request->graph->source()) {
        previewer.request(*request);
    } else {
        previewer.clear();
    }
}

}  // namespace voxkiln
