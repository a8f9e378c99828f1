#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "core/ops/parameter.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// Where the finite values of a volume lie. Neither interval is empty.
struct Levels {
    Interval range{0, 1};
    Interval bulk{0, 1};                                 ///< without the few darkest and brightest voxels
    std::shared_ptr<const std::vector<double>> samples;  ///< evenly spread over the volume; may be null

    /// How many of the samples fall into each of `bins` equal parts of `span`.
    std::vector<int> histogram(const Interval& span, std::size_t bins) const;
};

/// Finds the levels of a volume that passes by in parts.
class LevelMeter {
public:
    explicit LevelMeter(std::int64_t voxelsToCome);

    void add(const Volume& part);
    Levels levels() const;

private:
    std::size_t stride_;
    std::size_t nextSample_ = 0;
    Interval range_{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};
    std::vector<double> samples_;
};

Levels measureLevels(const Volume& volume);

}  // namespace voxkiln
