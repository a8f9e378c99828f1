#include "core/pipeline/smaller_blocks.h"

#include "core/pipeline/tiling.h"

namespace voxkiln {

std::optional<std::string> blockThatFits(const NodeFrame& step, const DeviceInfo& device,
                                         std::uint64_t budget) {
    Node trial = *step.node;
    const NodeFrame tried{&trial, step.frame};
    while (tried.task() != nullptr && tried.task()->tiled() != nullptr &&
           tried.task()->tiled()->inSmallerBlocks) {
        auto [setting, task] = tried.task()->tiled()->inSmallerBlocks();
        trial.channels[step.frame.c].task = std::make_shared<const Task>(task);
        if (chooseTiling(tried, Box3::of(trial.info.shape.space), {.lastStepAlone = true}, device,
                         {budget, false})
                .fits()) {
            return setting;
        }
    }
    return {};
}

}  // namespace voxkiln
