#include "core/library/steps.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/jobs/provenance.h"
#include "core/library/step_list.h"
#include "core/pipeline/pipeline_json.h"
#include "core/pipeline/presets.h"

namespace voxkiln {

Steps::Steps() : list_(std::make_shared<List>()) {}

Steps::Steps(std::initializer_list<std::string_view> steps) : Steps() {
    for (const std::string_view step : steps) {
        add(step);
    }
}

Steps Steps::load(const std::filesystem::path& path, bool allowCustomKernels) {
    const auto list = std::make_shared<List>();
    list->pipeline = loadOrRecoverPipeline(list->registry, path);
    if (!allowCustomKernels && holdsUserCode(list->registry, list->pipeline)) {
        throw UsageError(quotePath(path) +
                         " holds custom OpenCL code, which could harm this computer; if you trust it, pass "
                         "allowCustomKernels");
    }
    Steps steps;
    steps.list_ = list;
    return steps;
}

Steps Steps::preset(std::string_view name, const VolumeInfo& input) {
    const Preset* preset = findPreset(name);
    if (preset == nullptr) {
        std::vector<std::string> names;
        std::ranges::transform(presets(), std::back_inserter(names), &Preset::name);
        throw UsageError("there is no preset " + quote(name) + "; " + suggest(name, names));
    }
    const auto list = std::make_shared<List>();
    list->pipeline = presetPipeline(list->registry, *preset, input);
    Steps steps;
    steps.list_ = list;
    return steps;
}

Steps& Steps::add(std::string_view step) {
    const auto list = std::make_shared<List>(*list_);
    list->pipeline.steps.push_back(parseStep(list->registry, step));
    list_ = list;
    return *this;
}

void Steps::save(const std::filesystem::path& path) const {
    savePipeline(list_->registry, list_->pipeline, path);
}

}  // namespace voxkiln
