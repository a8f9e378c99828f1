#pragma once

#include "core/ops/engine/reduce.h"
#include "core/ops/engine/wide_integer.h"

namespace voxkiln {

/// Counts and sums in integers, so that no order of work changes them. Floats take two passes: the first
/// finds the scale of the fixed point in which the second adds them up.
struct Totals {
    // As in kernels/reduce/totals.cl.
    enum Field {
        kLowest,
        kHighest,
        kNans,
        kPlusInfinities,
        kMinusInfinities,
        kSum,
        kSquares = 7,
        kFields = 11
    };
    using Part = std::array<std::uint64_t, kFields>;

    std::uint64_t lowestKey = ~std::uint64_t{0};  ///< among finite voxels, as are the sums
    std::uint64_t highestKey = 0;
    std::uint64_t voxels = 0;
    std::uint64_t nans = 0;
    std::uint64_t plusInfinities = 0;
    std::uint64_t minusInfinities = 0;
    WideInteger sum;
    WideInteger squares;

    std::uint64_t finite() const { return voxels - nans - plusInfinities - minusInfinities; }
    /// It leaves `voxels` alone.
    void add(const Part& part);
    /// Just wide enough for the largest float. Only the upper 32 bits of the keys matter.
    std::int32_t scale(DType dtype) const;
    Summary summary(DType dtype) const;
};

}  // namespace voxkiln
