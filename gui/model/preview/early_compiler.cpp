#include "gui/model/preview/early_compiler.h"

#include "gui/model/devices/devices.h"
#include "gui/model/document/document.h"

namespace voxkiln {

EarlyCompiler::EarlyCompiler(const Registry& registry, const Document& document, const Devices& devices)
    : registry_(registry), document_(document), devices_(devices) {
    connect(&devices, &Devices::changed, this, &EarlyCompiler::startOnDevice);
    connect(&document, &Document::pipelineChanged, this, &EarlyCompiler::followSteps);
    startOnDevice();
}

void EarlyCompiler::startOnDevice() {
    rehearsals_.reset();
    if (const std::optional<DeviceChoice>& choice = devices_.choice()) {
        rehearsals_.emplace(registry_, choice->device).addPresets();
        followSteps();
    }
}

void EarlyCompiler::followSteps() {
    if (const std::shared_ptr<const Graph> graph = document_.graph(); graph && rehearsals_) {
        rehearsals_->addSteps(document_.pipeline(), *graph);
    }
}

}  // namespace voxkiln
