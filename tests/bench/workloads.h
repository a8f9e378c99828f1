#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/volume/volume.h"

namespace voxkiln::bench {

enum class Input {
    Random,
    SparseMask,  ///< uint8, with 30% of the voxels set
    DenseMask,   ///< the same with 99.9%
    Layers,      ///< each plane has one float32 value, and voxels are 0.5 um
    Product,     ///< float32, the exact product of a random factor for each plane, row and column
};

struct Workload {
    std::string name;
    std::string step;
    Index3 size;
    DType dtype;
    /// One voxel of the result, from the definition.
    std::function<double(const Volume& input, const Index3& index)> expected;
    double tolerance = 0;
    int samples = 300;  ///< the voxels to check
    Input input = Input::Random;
    /// The row that this one varies, to show that speed is general.
    std::string like;
    /// Whether it differs from that row in shape or border alone, so that a voxel should take as long.
    bool isSameWork = false;
};

/// With every axis divided by `shrink`.
std::vector<Workload> workloads(std::int64_t shrink);

Volume randomInput(const Workload& workload);
/// Compares the corners and some other voxels. Throws Error if one is wrong.
void checkResult(const Workload& workload, const Volume& input, const Volume& result);

}  // namespace voxkiln::bench
