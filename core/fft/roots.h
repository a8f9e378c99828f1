#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

namespace voxkiln {

/// The first `count` powers of exp(-2 pi i / length).
inline std::vector<std::complex<float>> rootsOfUnity(std::int64_t length, std::int64_t count) {
    std::vector<std::complex<float>> roots;
    for (std::int64_t k = 0; k < count; ++k) {
        const double angle = -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(length);
        // Quarter turns are exact, so that a real spectrum's ends stay real.
        const auto part = [&](double value) {
            return static_cast<float>(4 * k % length == 0 ? std::round(value) : value);
        };
        roots.emplace_back(part(std::cos(angle)), part(std::sin(angle)));
    }
    return roots;
}

}  // namespace voxkiln
