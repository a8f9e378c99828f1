#pragma once

#include "core/ops/pieces.h"

namespace voxkiln {

/// Both are kept modulo 2^64.
struct ShapeSums {
    std::array<std::uint64_t, 6> products{};  ///< of the indices: zz, yy, xx, zy, yx and xz
    /// The voxels whose neighbour is of no or another object, for each later one of neighbourOffsets(3).
    std::array<std::uint64_t, 13> exits{};
};

struct TalliedObject {
    std::uint32_t label = 0;
    std::int64_t voxels = 0;
    Index3 indexSums{};
    Index3 firstVoxel{};
    Box3 bounds;
    std::unique_ptr<ShapeSums> shape;
    std::vector<Summary> values;  ///< one for each field
    std::vector<double> medians;

    Vector3 centroid() const;
    /// Axes that have length 1 in `size` do not count.
    bool touchesEdgeOf(const Box3& box, const Index3& size) const;
};

/// What to find out about each object, besides where it lies.
struct TallyWishes {
    std::vector<Field> fields;
    bool shapes = false;
    bool medians = false;
};

/// Shows `visit` each object of the sweep's box, by label, within the sweep's memory. All sums are exact, so
/// no pieces change them.
void forEachObject(const Sweep& sweep, const Field& labels, const TallyWishes& wishes,
                   const std::function<void(const TalliedObject&)>& visit);

}  // namespace voxkiln
