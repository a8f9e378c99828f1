#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/volume/volume.h"

namespace voxkiln::bench {

struct Workload {
    std::string name;
    std::string step;
    Index3 size;
    DType dtype;
    /// One voxel of the result, from the definition.
    std::function<double(const Volume& input, const Index3& index)> expected;
    double tolerance = 0;
    int samples = 300;       ///< the voxels to check
    double maskShare = 0;    ///< if above 0, the input is a uint8 mask with this share of its voxels set
    bool isLayered = false;  ///< each plane of the input has one float32 value, and voxels are 0.5 um
};

std::vector<Workload> workloads();

Volume randomInput(const Workload& workload);
/// Compares the corners and some other voxels. Throws Error if one is wrong.
void checkResult(const Workload& workload, const Volume& input, const Volume& result);

}  // namespace voxkiln::bench
