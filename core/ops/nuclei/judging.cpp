#include "core/ops/nuclei/judging.h"

#include "core/ops/engine/grids.h"
#include "core/ops/nuclei/find_nuclei.h"

namespace voxkiln {
namespace {

constexpr double kSigmasOfEvidence = 5;
constexpr double kShareOfRelief = 0.055;  // shading alone reaches 0.04
constexpr double kShareOfPeers = 0.28;    // cytoplasm and debris have less
// What is as round and full as a nucleus may be much dimmer than its neighbours.
constexpr double kDepthOfWholeNucleus = 0.4;
constexpr double kShareOfPeersIfWhole = 0.1;
constexpr Vector3 kPeerReach{0.8, 3, 3};  // in diameters; brightness changes fastest in depth

/// The evidence that is typical around each place, in which the strongest objects count most.
class PeerEvidence {
public:
    PeerEvidence(const Vector3& diameter, const Index3& size) {
        for (const Axis axis : kAxes) {
            cell_[axis] = std::max(kPeerReach[axis] * diameter[axis], 1.0);
        }
        cells_ = hull(cellOf({}), cellOf(size));
        sums_.resize(cells_.voxels());
    }

    void add(const Index3& place, double voxels, double evidence) {
        auto& [weight, weighted] = sums_[offsetOf(cellOf(place).begin(), cells_.size())];
        weight += voxels * evidence * evidence;
        weighted += voxels * evidence * evidence * evidence;
    }

    double around(const Index3& place) const {
        constexpr Index3 kCells{3, 3, 3};
        std::array<std::array<double, 7>, 3> bells{};
        const Box3 near = intersection(cellOf(place).grown(kCells, kCells), cells_);
        for (const Axis axis : kAxes) {
            for (std::int64_t step = 0; step < near[axis].size(); ++step) {
                const double away = static_cast<double>(near[axis].begin + step) + 0.5 -
                                    static_cast<double>(place[axis]) / cell_[axis];
                bells[axis].at(step) = std::exp(-away * away / 2);
            }
        }
        const Index3 size = cells_.size();
        const std::int64_t corner = offsetOf(near.begin(), size);
        std::array<double, 2> total{};
        forEachVoxelOf(Box3::of(near.size()), [&](const Index3& step) {
            const auto& [weight, weighted] = sums_[corner + offsetOf(step, size)];
            const double bell = bells[kZ][step[kZ]] * bells[kY][step[kY]] * bells[kX][step[kX]];
            total = {total[0] + bell * weight, total[1] + bell * weighted};
        });
        return total[1] / total[0];
    }

private:
    Box3 cellOf(Index3 place) const {
        for (const Axis axis : kAxes) {
            place[axis] = static_cast<std::int64_t>(static_cast<double>(place[axis]) / cell_[axis]);
        }
        return Box3::at(place, {1, 1, 1});
    }

    Vector3 cell_{};
    Box3 cells_;
    std::vector<std::pair<double, double>> sums_;
};

}  // namespace

std::vector<NucleusCandidate> thoseThatAreNuclei(std::vector<NucleusCandidate> candidates,
                                                 const Vector3& diameter, const Index3& size) {
    const double volume = voxelsOfNucleus(diameter, size);
    const auto evidenceOf = [&](const NucleusCandidate& each) {
        return each.bandSum / each.voxels * std::sqrt(std::min(each.voxels / volume, 1.0));
    };
    std::erase_if(candidates, [&](const NucleusCandidate& each) {
        const double evidence = evidenceOf(each);
        return !(evidence * std::sqrt(volume) > kSigmasOfEvidence * each.noise &&
                 evidence > kShareOfRelief * each.relief);
    });
    PeerEvidence peers(diameter, size);
    for (const NucleusCandidate& each : candidates) {
        peers.add(each.peak.voxel, each.voxels, evidenceOf(each));
    }
    std::erase_if(candidates, [&](const NucleusCandidate& each) {
        return evidenceOf(each) <=
               (each.depth > kDepthOfWholeNucleus ? kShareOfPeersIfWhole : kShareOfPeers) *
                   peers.around(each.peak.voxel);
    });
    return candidates;
}

}  // namespace voxkiln
