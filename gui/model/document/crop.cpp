#include "gui/model/document/crop.h"

#include <algorithm>
#include <cmath>

#include "core/device/device_info.h"

namespace voxkiln {
namespace {

/// How many voxels a 3 x 3 x 3 median and a Gaussian get through while the eye still sees no delay.
std::int64_t immediateVoxels(const DeviceInfo* device) {
    constexpr std::int64_t kOnGraphicsCard = std::int64_t{64} * 256 * 256;
    constexpr std::int64_t kPerProcessorCore = kOnGraphicsCard / 8;
    if (device == nullptr) {
        return 2 * kPerProcessorCore;
    }
    if (device->kind == DeviceKind::Gpu) {
        return device->sharesHostMemory ? kOnGraphicsCard / 2 : kOnGraphicsCard;
    }
    // Reading, measuring and drawing use one core, so many cores are no match for a graphics card.
    return std::clamp<std::int64_t>(device->computeUnits, 1, 4) * kPerProcessorCore;
}

}  // namespace

Box3 defaultCrop(const Shape& stack, const DeviceInfo* device) {
    constexpr std::int64_t kShortestSide = 32;
    constexpr std::int64_t kLongestSide = 1024;
    constexpr std::int64_t kChannelsPreviewed = 4;
    const auto voxels = static_cast<double>(immediateVoxels(device)) /
                        static_cast<double>(std::min(stack.c, kChannelsPreviewed));
    // A short wait is better than a count of only some of the objects.
    if (static_cast<double>(product(stack.space)) <= 2 * voxels) {
        return Box3::of(stack.space);
    }
    // A sixth as deep as wide, since planes lie further apart than pixels and one is seen at a time.
    Index3 size{std::min<std::int64_t>(stack.space[kZ], std::llround(std::cbrt(voxels / 36)))};
    const auto side = static_cast<std::int64_t>(std::sqrt(voxels / static_cast<double>(size[kZ])));
    for (const Axis axis : {kY, kX}) {
        // Some of the stack stays in sight around it.
        const std::int64_t wanted = std::min(stack.space[axis] * 2 / 3, side);
        size[axis] = std::min(stack.space[axis], std::clamp(wanted, kShortestSide, kLongestSide));
    }
    // What a narrow stack leaves over goes into depth.
    size[kZ] = std::clamp(static_cast<std::int64_t>(voxels) / (size[kY] * size[kX]), size[kZ],
                          std::max(size[kZ], std::min<std::int64_t>(stack.space[kZ], 64)));
    Index3 begin{};
    for (const Axis axis : kAxes) {
        begin[axis] = (stack.space[axis] - size[axis]) / 2;
    }
    return Box3::at(begin, size);
}

Range fitted(const Range& range, std::int64_t length) {
    const std::int64_t size = std::clamp<std::int64_t>(range.size(), 1, length);
    const std::int64_t begin = std::clamp<std::int64_t>(range.begin, 0, length - size);
    return {begin, begin + size};
}

Box3 draggedCrop(const Box3& crop, const Grip& grip, const Vector3& shift, const Index3& stackSize) {
    Box3 result = crop;
    for (const Axis axis : kAxes) {
        const std::int64_t voxels = std::llround(shift[axis]);
        Range& range = result[axis];
        switch (grip[axis]) {
            case Hold::None: break;
            case Hold::Low:
                range.begin = std::clamp<std::int64_t>(range.begin + voxels, 0, range.end - 1);
                break;
            case Hold::High:
                range.end = std::clamp(range.end + voxels, range.begin + 1, stackSize[axis]);
                break;
            case Hold::Both:
                range = fitted({range.begin + voxels, range.end + voxels}, stackSize[axis]);
                break;
        }
    }
    return result;
}

}  // namespace voxkiln
