#include "app/cli/steps.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/jobs/provenance.h"

namespace voxkiln {
namespace {

std::optional<DType> parseResultType(const std::string& typed) {
    const std::optional<DType> parsed = parseDType(typed);
    if (parsed || lowercase(trim(typed)) == "same") {
        return parsed;
    }
    std::vector<std::string> choices{"same"};
    for (const DType dtype : kAllDTypes) {
        choices.push_back(dtypeName(dtype));
    }
    for (const DType dtype : kSpecialDTypes) {
        choices.push_back(dtypeName(dtype));
    }
    throw UsageError("--dtype " + quote(typed) + " is not a voxel type; choose from " + join(choices, ", "));
}

/// Null if `typed` is a file, which wins over a preset of the same name.
const Preset* presetNamed(const std::string& typed) {
    if (std::error_code ignored; namesFile(typed) || std::filesystem::exists(pathFromUtf8(typed), ignored)) {
        return nullptr;
    }
    if (const Preset* preset = findPreset(lowercase(trim(typed)))) {
        return preset;
    }
    throw UsageError("--pipeline " + quote(typed) + " is neither a file nor a preset; " +
                     suggest(typed, presetNames()));
}

}  // namespace

std::vector<std::string> presetNames() {
    std::vector<std::string> names;
    std::ranges::transform(presets(), std::back_inserter(names), &Preset::name);
    return names;
}

RequestedSteps::RequestedSteps(const Registry& registry, const StepOptions& options)
    : registry_(registry), converts_(options.dtype), dtype_(parseResultType(options.dtype.value_or("same"))) {
    preset_ = options.pipeline ? presetNamed(*options.pipeline) : nullptr;
    if (options.pipeline && preset_ == nullptr) {
        filesRead_ = {pathFromUtf8(*options.pipeline)};
        pipeline_ = loadOrRecoverPipeline(registry, filesRead_.front());
    }
    if (holdsUserCode(registry, pipeline_) && !options.allowCustomKernels) {
        throw UsageError(
            "the pipeline holds custom OpenCL code, which could harm this computer; if you trust it, add "
            "--allow-custom-kernels");
    }
    for (const std::string& step : options.steps) {
        pipeline_.steps.push_back(parseStep(registry, step));
    }
}

bool RequestedSteps::needDevice() const {
    return dtype_ || preset_ != nullptr || std::ranges::any_of(pipeline_.steps, &Step::enabled);
}

Pipeline RequestedSteps::pipelineFor(const std::shared_ptr<const Source>& source, StepFiles& files) const {
    Pipeline pipeline = preset_ != nullptr ? presetPipeline(registry_, *preset_, source->info()) : Pipeline();
    pipeline.steps.insert(pipeline.steps.end(), pipeline_.steps.begin(), pipeline_.steps.end());
    if (!converts_) {
        return pipeline;
    }
    const Graph graph(registry_, pipeline, source, files.resolver());
    const Node& result = graph.result();
    if (result.kind != ResultKind::Volume) {
        throw UsageError("--dtype sets the type of voxels, but " + result.name + " gives a table");
    }
    const DType dtype = dtype_.value_or(source->info().dtype);
    // A plain copy needs no step, and so no device.
    return result.source && dtype == result.info.dtype ? pipeline
                                                       : withResultType(registry_, pipeline, dtype);
}

}  // namespace voxkiln
