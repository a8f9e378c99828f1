#include "core/ops/engine/totals.h"

#include <algorithm>
#include <limits>

#include "core/ops/engine/keys.h"

namespace voxkiln {
namespace {

constexpr int kFixedPointBits = 62;

}  // namespace

void Totals::add(const Part& part) {
    lowestKey = std::min(lowestKey, part[kLowest]);
    highestKey = std::max(highestKey, part[kHighest]);
    nans += part[kNans];
    plusInfinities += part[kPlusInfinities];
    minusInfinities += part[kMinusInfinities];
    for (int field = kSum; field < kFields; ++field) {
        (field < kSquares ? sum : squares).add(part[field], field - (field < kSquares ? kSum : kSquares));
    }
}

std::int32_t Totals::scale(DType dtype) const {
    if (isInteger(dtype) || finite() == 0) {
        return 0;
    }
    const std::uint64_t lower = dtype == DType::Float64 ? 0xFFFFFFFF : 0;
    int exponent = 0;
    std::frexp(std::max(std::abs(valueOfKey(lowestKey & ~lower, dtype)),
                        std::abs(valueOfKey(highestKey | lower, dtype))),
               &exponent);
    return kFixedPointBits - exponent;
}

Summary Totals::summary(DType dtype) const {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const double undefined = std::nan("");
    Summary result{static_cast<std::int64_t>(voxels - nans),
                   static_cast<std::int64_t>(nans),
                   undefined,
                   undefined,
                   0,
                   undefined,
                   undefined};
    if (result.count == 0) {
        return result;
    }
    result.minimum = minusInfinities > 0 ? -kInfinity
                     : finite() > 0      ? valueOfKey(lowestKey, dtype)
                                         : kInfinity;
    result.maximum = plusInfinities > 0 ? kInfinity
                     : finite() > 0     ? valueOfKey(highestKey, dtype)
                                        : -kInfinity;
    if (plusInfinities + minusInfinities > 0) {
        result.sum = result.mean =
            (plusInfinities > 0 ? kInfinity : 0) - (minusInfinities > 0 ? kInfinity : 0);
        return result;
    }
    const WideInteger zero(isInteger(dtype) ? keyOf(0, dtype) : std::uint64_t{1} << kFixedPointBits);
    const WideInteger count(finite());
    const double total = (sum - count * zero).toDouble();
    const double spread = (count * squares - sum * sum).toDouble();
    const std::int32_t shift = -scale(dtype);
    result.sum = std::ldexp(total, shift);
    result.mean = std::ldexp(total / count.toDouble(), shift);
    result.deviation = std::ldexp(std::sqrt(spread) / count.toDouble(), shift);
    return result;
}

}  // namespace voxkiln
