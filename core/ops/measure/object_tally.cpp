#include "core/ops/measure/object_tally.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/ops/segment/host_labels.h"

namespace voxkiln {
namespace {

void addIntensities(TalliedObject& object, std::span<const double> values) {
    for (const double value : values) {
        if (std::isnan(value)) {
            continue;
        }
        if (object.measured++ == 0) {
            object.first = object.minimum = object.maximum = value;
        }
        object.minimum = std::min(object.minimum, value);
        object.maximum = std::max(object.maximum, value);
        object.sum += value;
        object.deviations += value - object.first;
        object.squaredDeviations += (value - object.first) * (value - object.first);
    }
}

}  // namespace

Vector3 TalliedObject::centroid() const {
    Vector3 centre{};
    for (const Axis axis : kAxes) {
        centre[axis] = static_cast<double>(indexSums[axis]) / static_cast<double>(voxels);
    }
    return centre;
}

double TalliedObject::standardDeviation() const {
    const auto count = static_cast<double>(measured);
    return std::sqrt(std::max(squaredDeviations - deviations * deviations / count, 0.0) / count);
}

bool TalliedObject::touchesEdgeOf(const Box3& box, const Index3& size) const {
    return std::ranges::any_of(kAxes, [&](Axis axis) {
        return size[axis] > 1 && (bounds[axis].begin == box[axis].begin || bounds[axis].end == box[axis].end);
    });
}

TalliedObject& ObjectTally::addRun(std::uint32_t label, const Box3& run) {
    TalliedObject& object = objects_[label];
    const std::int64_t length = run[kX].size();
    object.label = label;
    object.bounds = object.voxels == 0 ? run : hull(object.bounds, run);
    object.voxels += length;
    for (const Axis axis : kAxes) {
        object.indexSums[axis] += length * (run[axis].begin + run[axis].end - 1) / 2;
    }
    return object;
}

void ObjectTally::giveUpHigherHalf() {
    std::vector<std::uint32_t> held;
    held.reserve(objects_.size());
    for (const auto& entry : objects_) {
        held.push_back(entry.first);
    }
    const auto middle = held.begin() + std::ssize(held) / 2;
    std::ranges::nth_element(held, middle);
    end_ = *middle;
    std::erase_if(objects_, [&](const auto& entry) { return entry.first >= end_; });
}

ObjectTally::Met ObjectTally::add(const Volume& labels, const Box3& box, const Volume& intensities) {
    Met met;
    const std::span all = labels.voxels<std::uint32_t>();
    const auto [depth, height, width] = box.size();
    std::vector<double> values;
    for (std::int64_t row = 0; row < depth * height; ++row) {
        const std::int64_t first = row * width;
        for (std::int64_t x = 0, end = 0; x < width; x = end) {
            const std::uint32_t label = all[first + x];
            while (end < width && all[first + end] == label) {
                ++end;
            }
            if (label < first_) {
                continue;
            }
            if (objects_.size() > mostObjects_) {
                giveUpHigherHalf();
            }
            if (label >= end_) {
                met.lowestPassedOver = std::min<std::int64_t>(met.lowestPassedOver, label);
                continue;
            }
            met.highestCounted = std::max<std::int64_t>(met.highestCounted, label);
            const std::int64_t length = end - x;
            TalliedObject& object =
                addRun(label, placedIn(Box3::at({row / height, row % height, x}, {1, 1, length}), box));
            if (!intensities.bytes().empty()) {
                visitDType(intensities.info().dtype, [&]<class Voxel>(Voxel) {
                    const std::span run = intensities.voxels<Voxel>().subspan(first + x, length);
                    values.assign(run.begin(), run.end());
                });
                addIntensities(object, values);
            }
        }
    }
    return met;
}

std::vector<const TalliedObject*> ObjectTally::sorted() const {
    std::vector<const TalliedObject*> found;
    found.reserve(objects_.size());
    for (const auto& entry : objects_) {
        found.push_back(&entry.second);
    }
    std::ranges::sort(found, {}, &TalliedObject::label);
    return found;
}

std::vector<Box3> hostPieces(const Sweep& sweep) {
    return sweep.pieces(sweep.box,
                        [](const Box3& piece) { return Scratch(2, piece.voxels() * sizeof(double)); });
}

// Where the objects are too many, it goes through the pieces again for each range of labels. Neighbours
// mostly have near labels, so that most pieces can be passed over.
void forEachObject(const Sweep& sweep, const Store& labels, const Store* intensities, double share,
                   const std::function<void(const TalliedObject&)>& visit) {
    constexpr std::size_t kBytesPerObject = sizeof(TalliedObject) + 48;
    constexpr std::size_t kFewestObjects = 1 << 15;
    constexpr std::size_t kMostReadsOfAPiece = 16;
    const std::uint64_t bytes = sweep.context.device().sharesHostMemory ? sweep.deviceBytes : sweep.hostBytes;
    std::size_t mostObjects = std::max<std::size_t>(bytes / 2 / kBytesPerObject, kFewestObjects);
    const std::vector<Box3> pieces = hostPieces(sweep);
    std::vector<std::int64_t> lowestLeft(pieces.size());  // 0 until the piece is read
    std::size_t reads = 0;
    for (std::int64_t first = 1; first < ObjectTally::kNoLabel;) {
        ObjectTally tally(first, mostObjects);
        std::map<std::size_t, ObjectTally::Met> met;
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            if (const Box3& piece = pieces[index]; lowestLeft[index] < tally.end()) {
                met[index] = tally.add(asLabels(labels.read(piece)), piece,
                                       intensities != nullptr ? intensities->read(piece) : Volume{});
                sweep.advanceBy(piece, lowestLeft[index] == 0 ? 1 / share : HUGE_VAL);
            }
        }
        first = tally.end();
        for (const TalliedObject* object : tally.sorted()) {
            visit(*object);
        }
        for (const auto& [index, found] : met) {
            lowestLeft[index] = found.highestCounted >= first ? first : found.lowestPassedOver;
        }
        // Labels in no order at all would take quadratic time.
        if (reads += met.size(); reads > kMostReadsOfAPiece * pieces.size()) {
            mostObjects *= 2;
            reads = 0;
        }
    }
}

}  // namespace voxkiln
