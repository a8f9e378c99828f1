#pragma once

#include "core/ops/classify/forest.h"

namespace voxkiln {

/// Marked voxels, with their features.
struct Examples {
    std::vector<std::int32_t> labels;          ///< of each class, ascending
    std::vector<std::uint8_t> classes;         ///< of each voxel: a place among the labels
    std::vector<std::vector<float>> features;  ///< each has a finite value for every voxel
};

struct ForestSize {
    std::int64_t trees = 1;
    std::int64_t depth = 1;
};

/// Breiman's random forest, on all cores. The same seed gives the same trees on any number of them.
/// `reportDone` gets the share of the trees that are grown.
Forest growForest(const Examples& examples, const ForestSize& size, std::uint64_t seed,
                  const std::function<void(double)>& reportDone);

}  // namespace voxkiln
