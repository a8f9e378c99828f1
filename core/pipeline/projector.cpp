#include "core/pipeline/projector.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/store.h"

namespace voxkiln {

// A slab has a quarter of the budget. So have the frames that are kept, for which the evaluator's tiles give
// way.
Projector::Projector(Context& context, MemoryBudget budget, const Node& node, const std::optional<Box3>& box)
    : context_(context),
      node_(node),
      box_(box.value_or(Box3::of(node.info.shape.space))),
      evaluator_(context, {budget.device, budget.host / 2}),
      slabBytes_(std::min({budget.device / 4, budget.host / 2, context.device().largestAllocation})) {}

std::vector<float> Projector::project(Frame frame, const RayView& view, const RayLight& light,
                                      const std::stop_token& stop) {
    const Index3 size = box_.size();
    const std::uint64_t planeBytes = size[kY] * size[kX] * byteSize(node_.info.dtype);
    const auto planesThatFit = static_cast<std::int64_t>(slabBytes_ / planeBytes);
    if (planesThatFit < std::min<std::int64_t>(size[kZ], 2)) {
        throw OutOfMemory("rendering needs room for two planes of " + formatBytes(planeBytes),
                          Remedy::RaiseMemory, "shrink the stack with a bin step");
    }
    const std::int64_t thickness = planesThatFit >= size[kZ] ? size[kZ] : planesThatFit - 1;
    const std::int64_t slabs = divideRoundingUp(size[kZ], thickness);

    RayCaster caster(context_, view, light);
    const auto sweep = [&](int sense) {
        for (std::int64_t count = 0; count < slabs; ++count) {
            const std::int64_t first = (sense < 0 ? slabs - 1 - count : count) * thickness;
            const Range planes{first, std::min(first + thickness, size[kZ])};
            const DeviceArray voxels = slab(frame, planes, stop);
            context_.kernels().setManner({stop});
            caster.add(voxels, planes, sense);
        }
    };
    if (slabs == 1 || light.attenuation == 0) {
        sweep(0);
    } else {
        for (const int sense : {1, -1}) {
            if (view.senseAlongZ() != -sense) {
                sweep(sense);
            }
        }
    }
    context_.kernels().setManner({});
    return caster.picture();
}

DeviceArray Projector::slab(Frame frame, const Range& planes, const std::stop_token& stop) {
    const std::pair key{frame.t, frame.c};
    if (const auto kept = wholeFrames_.find(key); kept != wholeFrames_.end()) {
        return kept->second;
    }
    Box3 box = Box3::of(box_.size());
    const bool isWhole = planes == box[kZ];
    box[kZ] = {planes.begin, std::min(planes.end + 1, box[kZ].end)};
    const Box wanted = Box::in(frame, placedIn(box, box_));
    const Evaluation voxels =
        node_.source ? Evaluation{node_.source->read(wanted)} : evaluator_.evaluate(node_, wanted, {stop});
    report_.add(voxels.report);
    DeviceArray array = context_.memory().allocate(node_.info.dtype, box.size());
    context_.transfers().upload(array, voxels.volume.bytes());
    if (isWhole && (wholeFrames_.size() + 1) * array.bytes() <= slabBytes_) {
        wholeFrames_[key] = array;
    }
    return array;
}

}  // namespace voxkiln
