#include "core/ops/segment/flood_objects.h"

#include <algorithm>
#include <utility>

#include "core/base/platform.h"
#include "core/base/text.h"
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

void requireRoomToFlood(const Sweep& sweep, const Box3& box) {
    // The device is idle meanwhile, so its budget is free if that is RAM. Else the stores may hold half of
    // RAM.
    const std::uint64_t available = sweep.context.device().sharesHostMemory
                                        ? std::min(sweep.deviceBytes, usableMemory() / 2)
                                        : std::min(sweep.hostBytes, usableMemory() / 4);
    if (const std::uint64_t needed = kFloodBytesPerVoxel * box.voxels(); needed > available) {
        throw DoesNotFit(sweep.stepName + " needs " + formatBytes(needed) +
                         " of RAM for a connected object that spans " + formatSize(box.size()) +
                         " voxels, and " + formatBytes(available) +
                         " are available; raise the memory limit, or put a crop step before it");
    }
}

/// The `labels` of one object in its box, and kOutsideFlood around it.
Volume labelsOfObject(const TalliedObject& object, const Store& objects, const Store& labels) {
    Volume own = labels.read(object.bounds);
    const Volume numbers = objects.read(object.bounds);
    std::ranges::transform(numbers.voxels<std::uint32_t>(), own.voxels<std::uint32_t>(),
                           own.voxels<std::uint32_t>().begin(),
                           [&](std::uint32_t number, std::uint32_t label) {
                               return number == object.label ? label : kOutsideFlood;
                           });
    return own;
}

/// Other objects may reach into the box, and keep their labels.
void writeObject(const TalliedObject& object, const Volume& own, const Store& objects, const Store& labels) {
    Volume all = labels.read(object.bounds);
    const Volume numbers = objects.read(object.bounds);
    const std::span number = numbers.voxels<std::uint32_t>();
    const std::span flooded = own.voxels<std::uint32_t>();
    const std::span label = all.voxels<std::uint32_t>();
    for (std::size_t voxel = 0; voxel < label.size(); ++voxel) {
        label[voxel] = number[voxel] == object.label ? flooded[voxel] : label[voxel];
    }
    labels.write(object.bounds, all.bytes());
}

}  // namespace

void floodEachObject(const Sweep& sweep, const Store& mask, int connectivity, const Store& heights,
                     const Store& labels, const ObjectFlood& floodOne, double share) {
    constexpr double kLeastAdvance = 0.01;
    const Store objects = numberObjects(sweep, mask, connectivity, share / 4);
    ObjectTally tally;
    for (const Box3& piece : hostPieces(sweep)) {
        tally.add(objects.read(piece), piece);
    }
    const std::vector<const TalliedObject*> all = tally.sorted();
    double work = 0;
    for (const TalliedObject* object : all) {
        requireRoomToFlood(sweep, object->bounds);
        work += static_cast<double>(object->voxels);
    }
    double untold = all.empty() ? 1 : 0;
    for (const TalliedObject* object : all) {
        Volume own = labelsOfObject(*object, objects, labels);
        Volume levels = heights.read(object->bounds);
        floodOne(levels, own);
        writeObject(*object, own, objects, labels);
        untold += static_cast<double>(object->voxels) / work;
        if (untold >= kLeastAdvance) {
            sweep.advance(std::exchange(untold, 0) * share * 3 / 4);
        }
    }
    sweep.advance(untold * share * 3 / 4);
}

}  // namespace voxkiln
