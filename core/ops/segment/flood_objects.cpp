#include "core/ops/segment/flood_objects.h"

#include <algorithm>
#include <utility>

#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/ops/measure/object_tally.h"
#include "core/ops/segment/flood.h"
#include "core/ops/segment/label.h"

namespace voxkiln {
namespace {

Store numberObjects(Sweep sweep, const Store& mask, int connectivity, double share) {
    sweep.inputs = {mask};
    sweep.result = sweep.makeStore(DType::UInt32, sweep.box);
    sweep.advance = [share, advance = sweep.advance](double part) { advance(part * share); };
    labelInPieces(sweep, connectivity);
    return sweep.result;
}

/// Objects with labels in a row, which are flooded together.
struct ObjectGroup {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    Box3 box;
    std::int64_t costApart = 0;  ///< of flooding each in its own box, in voxels

    bool holds(std::uint32_t number) const { return number >= first && number <= last; }
};

std::vector<ObjectGroup> groupObjects(const Sweep& sweep, const Store& objects, double share) {
    constexpr std::int64_t kCostOfABox = 4096;
    // Larger groups are no faster, and would take longer to notice a stop.
    constexpr std::uint64_t kMostBytesOfGroup = kFloodBytesPerVoxel << 20;
    // The device is idle meanwhile, so its budget is free if that is RAM. Else the stores may hold half of
    // RAM.
    const std::uint64_t available = sweep.context.device().sharesHostMemory
                                        ? std::min(sweep.deviceBytes, usableMemory() / 2)
                                        : std::min(sweep.hostBytes, usableMemory() / 4);
    std::vector<ObjectGroup> groups;
    forEachObject(sweep, objects, nullptr, share, [&](const TalliedObject& object) {
        const Box3& box = object.bounds;
        if (const std::uint64_t needed = kFloodBytesPerVoxel * box.voxels(); needed > available) {
            throw DoesNotFit(sweep.stepName + " needs " + formatBytes(needed) +
                                 " of RAM for a connected object that spans " + formatSize(box.size()) +
                                 " voxels, and " + formatBytes(available) + " are available",
                             Remedy::RaiseMemory, "put a crop step before it");
        }
        const ObjectGroup own{object.label, object.label, box, box.voxels() + kCostOfABox};
        if (!groups.empty()) {
            const ObjectGroup& before = groups.back();
            const ObjectGroup both{before.first, own.last, hull(before.box, box),
                                   before.costApart + own.costApart};
            if (both.box.voxels() <= both.costApart &&
                kFloodBytesPerVoxel * both.box.voxels() <= std::min(available, kMostBytesOfGroup)) {
                groups.back() = both;
                return;
            }
        }
        groups.push_back(own);
    });
    return groups;
}

/// The group's `labels` in its box, and kOutsideFlood around its objects.
Volume labelsOfGroup(const ObjectGroup& group, const Store& objects, const Store& labels) {
    Volume own = labels.read(group.box);
    const Volume numbers = objects.read(group.box);
    std::ranges::transform(numbers.voxels<std::uint32_t>(), own.voxels<std::uint32_t>(),
                           own.voxels<std::uint32_t>().begin(),
                           [&](std::uint32_t number, std::uint32_t label) {
                               return group.holds(number) ? label : kOutsideFlood;
                           });
    return own;
}

/// Other objects may reach into the box, and keep their labels.
void writeGroup(const ObjectGroup& group, const Volume& own, const Store& objects, const Store& labels) {
    Volume all = labels.read(group.box);
    const Volume numbers = objects.read(group.box);
    const std::span number = numbers.voxels<std::uint32_t>();
    const std::span flooded = own.voxels<std::uint32_t>();
    const std::span label = all.voxels<std::uint32_t>();
    for (std::size_t voxel = 0; voxel < label.size(); ++voxel) {
        label[voxel] = group.holds(number[voxel]) ? flooded[voxel] : label[voxel];
    }
    labels.write(group.box, all.bytes());
}

}  // namespace

void floodEachObject(const Sweep& sweep, const Store& mask, int connectivity, const Store& heights,
                     const Store& labels, const ObjectFlood& floodSome, double share) {
    constexpr double kLeastAdvance = 0.01;
    const Store objects = numberObjects(sweep, mask, connectivity, share / 8);
    const std::vector<ObjectGroup> groups = groupObjects(sweep, objects, share / 8);
    double work = 0;
    for (const ObjectGroup& group : groups) {
        work += static_cast<double>(group.box.voxels());
    }
    double untold = groups.empty() ? 1 : 0;
    for (const ObjectGroup& group : groups) {
        sweep.context.kernels().throwIfCancelled();
        Volume own = labelsOfGroup(group, objects, labels);
        Volume levels = heights.read(group.box);
        floodSome(levels, own);
        writeGroup(group, own, objects, labels);
        untold += static_cast<double>(group.box.voxels()) / work;
        if (untold >= kLeastAdvance) {
            sweep.advance(std::exchange(untold, 0) * share * 3 / 4);
        }
    }
    sweep.advance(untold * share * 3 / 4);
}

}  // namespace voxkiln
