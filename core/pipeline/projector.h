#pragma once

#include "core/ops/render/ray_caster.h"
#include "core/pipeline/evaluator.h"

namespace voxkiln {

/// Casts rays through a node of any size. What fits stays on the device, so that further views are quick.
class Projector {
public:
    /// `node` must outlive it. The rays see only `box`, or else all of it.
    Projector(Context& context, MemoryBudget budget, const Node& node, const std::optional<Box3>& box = {});

    /// As RayCaster::picture.
    std::vector<float> project(Frame frame, const RayView& view, const RayLight& light,
                               const std::stop_token& stop = {});
    /// What the steps have told so far.
    const std::vector<std::string>& notices() const { return report_.notices; }

private:
    DeviceArray slab(Frame frame, const Range& planes, const std::stop_token& stop);

    Context& context_;
    const Node& node_;
    Box3 box_;
    Evaluator evaluator_;
    Report report_;
    std::uint64_t slabBytes_;
    std::map<std::pair<std::int64_t, std::int64_t>, DeviceArray> wholeFrames_;
};

}  // namespace voxkiln
