#include "core/ops/align/link_solver.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/ops/objects/disjoint_sets.h"

namespace voxkiln {
namespace {

/// In voxels. No link is better, since tiles are also a little distorted.
constexpr double kLeastLinkError = 0.2;
/// How far a planned place is trusted. It decides only what the links leave open.
constexpr double kErrorOfPlan = 300;
constexpr double kLargestMisfit = 1.5;

double errorOfLink(const TileLink& link, Axis axis) {
    return std::hypot(link.error[axis], kLeastLinkError / std::max(link.quality, 0.05));
}

/// Least squares along one axis, by conjugate gradients.
std::vector<double> correctionsAlong(Axis axis, const std::vector<Vector3>& planned,
                                     const std::vector<TileLink>& links) {
    const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    std::vector<double> weights(links.size());
    std::vector<double> residual(planned.size());
    for (std::size_t index = 0; index < links.size(); ++index) {
        const TileLink& link = links[index];
        weights[index] = std::pow(errorOfLink(link, axis), -2);
        const double pull =
            weights[index] * (link.offset[axis] - planned[link.second][axis] + planned[link.first][axis]);
        residual[link.second] += pull;
        residual[link.first] -= pull;
    }
    std::vector<double> corrections(planned.size());
    std::vector<double> direction = residual;
    std::vector<double> bent(planned.size());
    double left = dot(residual, residual);
    for (std::size_t round = 0; round < 10 * planned.size() && left > 1e-16; ++round) {
        std::ranges::transform(direction, bent.begin(),
                               [](double each) { return each / (kErrorOfPlan * kErrorOfPlan); });
        for (std::size_t index = 0; index < links.size(); ++index) {
            const double pull =
                weights[index] * (direction[links[index].second] - direction[links[index].first]);
            bent[links[index].second] += pull;
            bent[links[index].first] -= pull;
        }
        const double length = left / dot(direction, bent);
        for (std::size_t tile = 0; tile < planned.size(); ++tile) {
            corrections[tile] += length * direction[tile];
            residual[tile] -= length * bent[tile];
        }
        const double before = std::exchange(left, dot(residual, residual));
        for (std::size_t tile = 0; tile < planned.size(); ++tile) {
            direction[tile] = residual[tile] + left / before * direction[tile];
        }
    }
    return corrections;
}

std::vector<Vector3> placesThatFit(const std::vector<Vector3>& planned, const std::vector<TileLink>& links) {
    const std::vector<std::vector<std::size_t>> groups = linkedGroups(planned.size(), links);
    std::vector<Vector3> places = planned;
    for (const Axis axis : kAxes) {
        const std::vector<double> corrections = correctionsAlong(axis, planned, links);
        for (const std::vector<std::size_t>& group : groups) {
            const double pivot = &group == groups.data() ? corrections[group.front()] : 0;
            for (const std::size_t tile : group) {
                places[tile][axis] += corrections[tile] - pivot;
            }
        }
    }
    return places;
}

double lengthOfMisfit(const TileLink& link, const std::vector<Vector3>& places) {
    double squares = 0;
    for (const Axis axis : kAxes) {
        const double misfit =
            std::abs(places[link.second][axis] - places[link.first][axis] - link.offset[axis]);
        squares += std::pow(std::max(misfit - 2 * link.error[axis], 0.0), 2);
    }
    return std::sqrt(squares);
}

}  // namespace

std::vector<std::vector<std::size_t>> linkedGroups(std::size_t tiles, const std::vector<TileLink>& links) {
    DisjointSets sets(tiles);
    for (const TileLink& link : links) {
        sets.unite(static_cast<std::uint32_t>(link.first), static_cast<std::uint32_t>(link.second));
    }
    std::vector<std::vector<std::size_t>> groups(tiles);
    for (std::uint32_t tile = 0; tile < tiles; ++tile) {
        groups[sets.rootOf(tile)].push_back(tile);
    }
    std::erase_if(groups, [](const auto& group) { return group.size() < 2; });
    std::ranges::sort(groups);
    return groups;
}

std::vector<Vector3> solveLinks(const std::vector<Vector3>& planned, std::vector<TileLink>& links) {
    while (true) {
        std::vector<Vector3> places = placesThatFit(planned, links);
        // A ring of links shares out its misfit, so there the one to blame is the farthest from the plan.
        double worstMisfit = 0;
        for (const TileLink& link : links) {
            worstMisfit = std::max(worstMisfit, lengthOfMisfit(link, places));
        }
        if (worstMisfit <= kLargestMisfit) {
            return places;
        }
        links.erase(std::ranges::max_element(links, {}, [&](const TileLink& link) {
            return lengthOfMisfit(link, places) < 0.5 * worstMisfit ? -1 : lengthOfMisfit(link, planned);
        }));
    }
}

}  // namespace voxkiln
