#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/device/context.h"
#include "core/device/device_array.h"

// Facts about many voxels. They do not depend on how the voxels are split into arrays.

namespace voxkiln {

/// Shows `visit` every voxel once, array by array. It may be called again for a second pass.
using Scan = std::function<void(const std::function<void(const DeviceArray&)>& visit)>;

inline Scan scanOf(const DeviceArray& array) {
    return [array](const auto& visit) { visit(array); };
}

/// NaNs are counted and otherwise left out. What no voxel defines is NaN.
struct Summary {
    std::int64_t count = 0;
    std::int64_t nans = 0;
    double minimum = 0;
    double maximum = 0;
    double sum = 0;
    double mean = 0;
    double deviation = 0;  ///< the standard deviation, dividing by the count
};

Summary summarise(Context& context, DType dtype, const Scan& scan);

bool isAllFinite(Context& context, const DeviceArray& array);

/// The lowest and the highest finite voxel, if there is one.
std::optional<std::pair<double, double>> finiteRange(Context& context, DType dtype, const Scan& scan);

/// Bins that start at the keys in `edges`, or if there are none, bins of 2^shift keys from `lowest`.
struct KeyBins {
    std::uint64_t lowest = 0;
    std::int32_t shift = 0;
    std::vector<std::uint64_t> edges;
};

/// Adds the finite voxels to `counts`, which has an entry for each bin.
void countInto(Context& context, const DeviceArray& array, const KeyBins& bins,
               std::vector<std::uint64_t>& counts);

}  // namespace voxkiln
