#include "core/ops/measure/nearest_neighbours.h"

#include <cmath>
#include <nanoflann.hpp>

namespace voxkiln {
namespace {

// NOLINTBEGIN(readability-identifier-naming): nanoflann's names
struct PointCloud {
    const std::vector<Vector3>& points;

    std::size_t kdtree_get_point_count() const { return points.size(); }
    double kdtree_get_pt(std::size_t point, std::size_t axis) const { return points[point][axis]; }
    template <class Bounds>
    bool kdtree_get_bbox(Bounds& /*bounds*/) const {
        return false;
    }
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

std::vector<double> distancesToNearest(const std::vector<Vector3>& points) {
    std::vector<double> distances(points.size(), std::nan(""));
    if (points.size() < 2) {
        return distances;
    }
    const PointCloud cloud{points};
    const nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, PointCloud>, PointCloud, 3,
                                              std::uint32_t>
        tree(3, cloud);
    for (std::size_t point = 0; point < points.size(); ++point) {
        std::array<std::uint32_t, 2> found{};
        std::array<double, 2> squares{};
        tree.knnSearch(points[point].data(), 2, found.data(), squares.data());
        distances[point] = std::sqrt(squares[1]);  // the first is the point itself
    }
    return distances;
}

}  // namespace voxkiln
