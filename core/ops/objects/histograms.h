#pragma once

#include "core/ops/pieces.h"

// How the values are spread within each object.

namespace voxkiln {

/// Some objects, and the pieces that they lie in.
struct ObjectsWithValues {
    const Sweep& sweep;
    const std::vector<Box3>& pieces;
    const Field& labels;
    const Field& values;
    std::span<const std::uint32_t> sorted;
};

/// For the voxels with keys from `lowest` to `highest`: bins of 2^shift keys, or else 256 of equal width.
struct ObjectBins {
    std::uint64_t lowest = 1;
    std::uint64_t highest = 0;
    std::int32_t shift = 0;
    float binsPerValue = 0;

    /// At most 2^bits of them.
    static ObjectBins ofKeys(std::uint64_t lowest, std::uint64_t highest, int bits);
};

/// The bins that are not empty and their counts, in order.
using SparseHistogram = std::vector<std::pair<std::uint32_t, std::uint64_t>>;

std::vector<SparseHistogram> histogramsOfObjects(const ObjectsWithValues& objects,
                                                 const std::vector<ObjectBins>& bins);

/// Exact, and without NaN. There is one for each summary, which are those of the objects, or none.
std::vector<double> mediansOfObjects(const ObjectsWithValues& objects, const std::vector<Summary>& summaries);

}  // namespace voxkiln
