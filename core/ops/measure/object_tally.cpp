#include "core/ops/measure/object_tally.h"

#include <algorithm>
#include <cmath>

namespace voxkiln {
namespace {

void addIntensities(TalliedObject& object, std::span<const double> values) {
    if (object.voxels == std::ssize(values)) {
        object.first = object.minimum = object.maximum = values.front();
    }
    for (const double value : values) {
        object.minimum = value < object.minimum || std::isnan(value) ? value : object.minimum;
        object.maximum = value > object.maximum || std::isnan(value) ? value : object.maximum;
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
    const auto count = static_cast<double>(voxels);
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

void ObjectTally::add(const Volume& labels, const Box3& box, const Volume& intensities) {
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
            if (label == 0) {
                continue;
            }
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

void appendInMicrometres(std::vector<Table::Cell>& row, const Vector3& voxels, const Spacing& spacing) {
    for (const Axis axis : kAxes) {
        const std::optional<double>& step = spacing[axis];
        row.push_back(step ? Table::Cell(voxels[axis] * *step) : Table::Cell(""));
    }
}

}  // namespace voxkiln
