#include "core/ops/engine/keys.h"

#include <bit>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

template <class Bits>
constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);

template <class Bits>
Bits floatKey(Bits bits) {
    return (bits & kSign<Bits>) != 0 ? ~bits : bits | kSign<Bits>;
}

template <class Bits>
Bits floatBits(Bits key) {
    return (key & kSign<Bits>) != 0 ? key ^ kSign<Bits> : ~key;
}

}  // namespace

std::uint64_t keyOf(double value, DType dtype) {
    if (dtype == DType::Float32) {
        return floatKey(std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    }
    if (dtype == DType::Float64) {
        return floatKey(std::bit_cast<std::uint64_t>(value));
    }
    return static_cast<std::uint64_t>(value - lowestValue(dtype));
}

double valueOfKey(std::uint64_t key, DType dtype) {
    if (dtype == DType::Float32) {
        return std::bit_cast<float>(floatBits(static_cast<std::uint32_t>(key)));
    }
    if (dtype == DType::Float64) {
        return std::bit_cast<double>(floatBits(key));
    }
    return static_cast<double>(key) + lowestValue(dtype);
}

std::string storedKeyName(std::size_t bytes) {
    return bytes == 1 ? "uchar" : bytes == 2 ? "ushort" : bytes == 4 ? "uint" : "ulong";
}

std::uint64_t keyOfCval(double cval, DType dtype) {
    if (!canHold(dtype, cval)) {
        throw UsageError("cval=" + formatNumber(cval) + " is not a value that " + dtypeName(dtype) +
                         " voxels can hold; choose another, or convert to float32 first");
    }
    return keyOf(cval, dtype);
}

}  // namespace voxkiln
