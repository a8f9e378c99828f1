#include "gui/model/jobs/export_plan.h"

#include "core/jobs/provenance.h"

namespace voxkiln {

std::string obstacleToExport(const Document& document, const Devices& devices) {
    if (!document.source()) {
        return "open a stack first";
    }
    if (const auto& problem = document.problem()) {
        return "step " + std::to_string(problem->step + 1) + " cannot run as it stands";
    }
    if (!document.graph()->result().source && !devices.choice()) {
        return "there is no device to run the steps on";
    }
    return {};
}

Pipeline stepsEndingIn(const Document& document, const std::optional<DType>& dtype) {
    return dtype ? withResultType(document.registry(), document.pipeline(), *dtype) : document.pipeline();
}

ExportPlan planExport(const Document& document, const ExportChoices& choices) {
    const bool converts = choices.dtype && choices.dtype != document.graph()->result().info.dtype;
    const Pipeline steps = stepsEndingIn(document, converts ? choices.dtype : std::nullopt);
    const std::shared_ptr<const Graph> graph = converts ? document.bind(steps) : document.graph();
    const Box whole = Box::of(graph->result().info.shape);
    const Box box{choices.times.value_or(whole.t), choices.channels.value_or(whole.c),
                  choices.region == ExportRegion::Crop ? document.cropOf(graph->result()) : whole.space};
    return {graph,
            {.path = choices.path,
             .box = box,
             .overwrite = choices.overwrite,
             .pipelineJson = pipelineRecord(document.registry(), steps, choices.path),
             .inputs = document.inputFiles(),
             .compress = choices.compress}};
}

}  // namespace voxkiln
