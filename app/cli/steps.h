#pragma once

#include <memory>

#include "app/cli/options.h"
#include "core/jobs/step_files.h"
#include "core/pipeline/presets.h"

namespace voxkiln {

std::vector<std::string> presetNames();

/// The steps that a command's options ask for. The constructor checks what needs no stack.
class RequestedSteps {
public:
    RequestedSteps(const Registry& registry, const StepOptions& options);

    /// Whether there may be anything to compute.
    bool needDevice() const;
    Pipeline pipelineFor(const std::shared_ptr<const Source>& source, StepFiles& files) const;
    /// The file that the steps have come from, which may be a stack.
    const std::vector<std::filesystem::path>& filesRead() const { return filesRead_; }

private:
    const Registry& registry_;
    const Preset* preset_ = nullptr;  ///< its steps come first, and depend on the stack
    Pipeline pipeline_;
    std::vector<std::filesystem::path> filesRead_;
    bool converts_;
    std::optional<DType> dtype_;  ///< unset for "same"
};

}  // namespace voxkiln
