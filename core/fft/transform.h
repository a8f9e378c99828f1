#pragma once

#include <array>
#include <string>

#include "core/volume/box.h"

namespace voxkiln {

/// Whether z, y and x are transformed. The other axes form a batch.
using FftAxes = std::array<bool, 3>;
inline constexpr FftAxes kEveryAxis{true, true, true};

enum class FftLibrary {
    Auto,  ///< our own kernels where they are faster; else VkFFT, or clFFT if that is set aside
    VkFft,
    ClFft,  ///< only for lengths without a prime factor above 13
};

/// What a plan computes. Forward is the sum of f(x) exp(-2 pi i k x / N); the inverse has +i and 1 / N.
struct Transform {
    Index3 size{};
    FftAxes axes = kEveryAxis;
    bool inverse = false;
    /// Between real voxels and the half of their spectrum with x from 0 to N / 2, in place. Both lie in a
    /// complex array of storedSize(), so each real row ends in two unused floats. x must be transformed, and
    /// its length even and smooth.
    bool real = false;
    FftLibrary library = FftLibrary::Auto;

    Index3 storedSize() const { return {size[kZ], size[kY], real ? size[kX] / 2 + 1 : size[kX]}; }
    std::uint64_t bytes() const { return product(storedSize()) * 2 * sizeof(float); }
    /// An estimate, from the lengths alone, of what a plan takes from the pool while it runs. May be 0.
    std::uint64_t scratchBytes() const;
    bool operator==(const Transform&) const = default;
};

/// Whether the length has no prime factor above 13.
bool isSmoothLength(std::int64_t length);
/// The least length from `least` on that is quick to transform: 1, or even and with no prime factor above 7.
std::int64_t quickLength(std::int64_t least);

}  // namespace voxkiln
