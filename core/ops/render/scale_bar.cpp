#include "core/ops/render/scale_bar.h"

#include <cmath>

#include "core/base/text.h"

namespace voxkiln {

double roundNumberBelow(double limit) {
    const double power = std::pow(10.0, std::floor(std::log10(limit)));
    if (limit >= 5 * power) {
        return 5 * power;
    }
    return limit >= 2 * power ? 2 * power : power;
}

std::string formatLength(double length, bool calibrated) {
    constexpr int kDigits = 4;
    if (!calibrated) {
        return formatNumber(length, length < 1e4 ? kDigits : 10) + " px";
    }
    if (length < 1) {
        return formatNumber(length * 1000, kDigits) + " nm";
    }
    return length < 1000 ? formatNumber(length, kDigits) + " µm"
                         : formatNumber(length / 1000, kDigits) + " mm";
}

}  // namespace voxkiln
