#pragma once

#include "core/ops/objects/working_grid.h"
#include "core/ops/spots/peaks.h"

namespace voxkiln {

/// The noise throughout one frame, and what it makes of the response to spots.
class SpotNoise {
public:
    /// It goes through the whole of the sweep's first input.
    SpotNoise(const Sweep& sweep, const VolumeInfo& stack, const Vector3& sigma, double signalToNoise);

    /// No spot is weaker.
    double lowestLimit() const { return std::max(limitAt(lowestNoise_, middleSpread_), floor_); }
    double typicalLimit() const { return std::max(limitAt(typicalNoise_, middleSpread_), floor_); }
    /// How far around a peak `standingOut` reads the response.
    static Index3 reach(const Vector3& sigma);
    /// Those of the peaks of `piece` that are neither noise nor the shoulder of an edge.
    std::vector<Spot> standingOut(std::vector<Spot> peaks, const Patch& response, const Box3& piece) const;

private:
    using Products = std::array<double, 3>;

    void measureCells(const Store& voxels, double scale);
    void measureSample(const Store& voxels);
    /// The response's standard deviation for white noise of 1. It is larger at the faces, where voxels count
    /// twice.
    double spreadAt(const Index3& voxel) const;
    double limitAt(double noise, double spread) const;
    /// The lower of the two, for each peak.
    std::vector<double> responseAboveAndBelow(const std::vector<std::pair<Spot, double>>& peaks,
                                              const Patch& response) const;
    Index3 cellOf(Index3 voxel) const;

    const VolumeInfo& stack_;
    Vector3 sigma_;
    WorkingGrid grid_;
    std::vector<Axis> axes_;
    Index3 cell_{};
    WorkingGrid cells_;
    std::array<std::vector<Products>, 3>
        products_;  ///< of the two bells' weights, by the distance from a face
    double middleSpread_ = 0;
    double sigmas_ = 0;
    double centreWeight_ = 0;

    Store pooledNoise_;
    Store noise_;
    double lowestNoise_ = 0;
    double typicalNoise_ = 0;
    double photon_ = 0;   ///< the size of the noise's rare large steps; 0 for Gaussian noise
    double sharing_ = 1;  ///< above 1 if neighbours share their noise
    double floor_ = 0;
};

}  // namespace voxkiln
