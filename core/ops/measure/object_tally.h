#pragma once

#include <unordered_map>

#include "core/ops/sweep.h"

namespace voxkiln {

struct TalliedObject {
    std::uint32_t label = 0;
    std::int64_t voxels = 0;
    Index3 indexSums{};
    Box3 bounds;

    // Of the intensities. A NaN spreads to all of them.
    double minimum = 0;
    double maximum = 0;
    double sum = 0;
    double first = 0;
    double deviations = 0;  ///< from `first`, so that a large mean costs the variance no digits
    double squaredDeviations = 0;

    Vector3 centroid() const;
    double standardDeviation() const;
    /// Axes that have length 1 in `size` do not count.
    bool touchesEdgeOf(const Box3& box, const Index3& size) const;
};

/// Sums over each labelled object, on the host. It goes voxel by voxel, so any pieces in raster order give
/// the same bits.
class ObjectTally {
public:
    /// `labels` is uint32 and holds `box`, as does `intensities` unless it is empty.
    void add(const Volume& labels, const Box3& box, const Volume& intensities = {});

    const TalliedObject& at(std::uint32_t label) const { return objects_.at(label); }
    /// By label.
    std::vector<const TalliedObject*> sorted() const;

private:
    TalliedObject& addRun(std::uint32_t label, const Box3& run);

    std::unordered_map<std::uint32_t, TalliedObject> objects_;
};

/// The sweep's box, in pieces for work on the host that ends in a conversion on the device.
std::vector<Box3> hostPieces(const Sweep& sweep);

/// Three cells, each empty if the voxel size along its axis is unknown.
void appendInMicrometres(std::vector<Table::Cell>& row, const Vector3& voxels, const Spacing& spacing);

}  // namespace voxkiln
