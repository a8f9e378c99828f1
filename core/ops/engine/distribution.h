#pragma once

#include "core/ops/engine/reduce.h"

// Histograms and percentiles of the finite voxels.

namespace voxkiln {

/// As numpy.histogram: bins of equal width from the lowest voxel to the highest, which the last one includes.
struct EvenHistogram {
    std::vector<std::uint64_t> counts;  ///< empty if no voxel is finite
    std::vector<double> edges;          ///< one more than counts
};

EvenHistogram evenHistogram(Context& context, DType dtype, const Scan& scan, std::int64_t bins);

/// The most bins for integers. A wider range gets bins of 2, 4, 8... values.
inline constexpr std::int64_t kMostIntegerBins = 1 << 20;

/// From the lowest voxel to the highest: a bin for each value for integers, 256 bins for floats.
struct Histogram {
    std::vector<std::uint64_t> counts;  ///< empty if no voxel is finite
    std::vector<double> values;         ///< the highest integer of each bin, or the centre of a float bin
};

Histogram histogram(Context& context, DType dtype, const Scan& scan);

/// Exact, and interpolated as numpy.percentile does. NaN if no voxel is finite.
std::vector<double> percentiles(Context& context, DType dtype, const Scan& scan,
                                const std::vector<double>& percents);

}  // namespace voxkiln
