#pragma once

#include <unordered_map>

#include "core/ops/sweep.h"

namespace voxkiln {

struct TalliedObject {
    std::uint32_t label = 0;
    std::int64_t voxels = 0;
    Index3 indexSums{};
    Box3 bounds;

    // Of the intensities that are not NaN.
    std::int64_t measured = 0;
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
    /// It counts the labels from `first` on, and gives up the higher ones rather than hold more than
    /// `mostObjects`.
    explicit ObjectTally(std::int64_t first = 1, std::size_t mostObjects = SIZE_MAX)
        : first_(first), mostObjects_(mostObjects) {}

    /// What one call of `add` has met.
    struct Met {
        std::int64_t highestCounted = 0;
        std::int64_t lowestPassedOver = kNoLabel;  ///< of those that were too high
    };
    static constexpr std::int64_t kNoLabel = std::int64_t{1} << 32;

    /// `labels` is uint32 and holds `box`, as does `intensities` unless it is empty.
    Met add(const Volume& labels, const Box3& box, const Volume& intensities = {});

    const TalliedObject& at(std::uint32_t label) const { return objects_.at(label); }
    /// The lowest label that it has given up.
    std::int64_t end() const { return end_; }
    /// By label.
    std::vector<const TalliedObject*> sorted() const;

private:
    TalliedObject& addRun(std::uint32_t label, const Box3& run);
    void giveUpHigherHalf();

    std::int64_t first_;
    std::int64_t end_ = kNoLabel;
    std::size_t mostObjects_;
    std::unordered_map<std::uint32_t, TalliedObject> objects_;
};

/// The sweep's box, in pieces for work on the host that ends in a conversion on the device.
std::vector<Box3> hostPieces(const Sweep& sweep);

/// Shows `visit` each object of the sweep's box, by label, within the sweep's memory. `intensities` may be
/// null. `share` is its part of the sweep's work.
void forEachObject(const Sweep& sweep, const Store& labels, const Store* intensities, double share,
                   const std::function<void(const TalliedObject&)>& visit);

}  // namespace voxkiln
