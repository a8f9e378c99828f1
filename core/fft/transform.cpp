#include "core/fft/transform.h"

#include <algorithm>

namespace voxkiln {
namespace {

bool hasNoFactorAbove(std::int64_t largest, std::int64_t length) {
    for (std::int64_t factor = 2; factor <= largest; ++factor) {
        while (length > 1 && length % factor == 0) {
            length /= factor;
        }
    }
    return length == 1;
}

}  // namespace

std::uint64_t Transform::scratchBytes() const {
    // A line that local memory cannot hold takes several passes, and an awkward one is first doubled.
    std::uint64_t copies = library == FftLibrary::ClFft ? 2 : 0;
    for (const Axis axis : kAxes) {
        const bool smooth = isSmoothLength(size[axis]);
        if (axes[axis] && size[axis] > (smooth ? 1024 : 512)) {
            copies = std::max<std::uint64_t>(copies, smooth ? 1 : 2);
        }
    }
    return copies * bytes();
}

bool isSmoothLength(std::int64_t length) {
    return hasNoFactorAbove(13, length);
}

std::int64_t quickLength(std::int64_t least) {
    std::int64_t length = least <= 1 ? 1 : roundUp(least, 2);
    while (!hasNoFactorAbove(7, length)) {
        length += 2;
    }
    return length;
}

}  // namespace voxkiln
