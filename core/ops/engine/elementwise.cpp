#include "core/ops/engine/elementwise.h"

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/rows.h"

namespace voxkiln {

DeviceArray applyMap(Context& context, const DeviceArray& input, const VoxelMap& map, const Output& output) {
    const Box3 region = output.region.value_or(input.box());
    if (!input.box().contains(region)) {
        throw UsageError("the box " + formatBox(region) + " passes the edge of its array");
    }
    Index3 size{};
    for (const Axis axis : kAxes) {
        size[axis] = divideRoundingUp(region[axis].size(), map.step[axis]);
    }
    DeviceArray result = context.memory().allocate(output.dtype.value_or(map.resultType), size);
    KernelSpec spec{.file = "elementwise/map.cl", .name = "map_voxels"};
    spec.defines = {{map.name, "1"}, {"IN", dtypeName(input.dtype)}, {"OUT", dtypeName(result.dtype)}};
    if (map.step[kX] > 1) {
        spec.defines["STRIDED"] = "1";
    }

    const DeviceArray other = map.other != nullptr ? *map.other : DeviceArray{};
    Index3 stride = stridesOf(other.size);
    if (map.other != nullptr) {
        spec.defines["OTHER"] = dtypeName(other.dtype);
        for (const Axis axis : kAxes) {
            const std::int64_t length = map.otherRegion[axis].size();
            if ((length != 1 && length != result.size[axis]) || !other.box().contains(map.otherRegion)) {
                throw UsageError("arrays of " + formatSize(result.size) + " and " +
                                 formatSize(map.otherRegion.size()) + " voxels do not match");
            }
            stride[axis] = length == 1 ? 0 : stride[axis];
        }
    }
    runOverRows(
        context, spec, result.size,
        {input, input.size, region.begin(), map.step, other, offsetOf(map.otherRegion.begin(), other.size),
         stride, result, result.size, map.first, map.second, output.clipFlag});
    return result;
}

}  // namespace voxkiln
