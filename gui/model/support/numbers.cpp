#include "gui/model/support/numbers.h"

#include <algorithm>
#include <cmath>

#include <QString>
#include "core/base/text.h"

namespace voxkiln {

std::string formatMultiple(double value, double step) {
    // Adding zero turns -0 into 0.
    return formatNumber(std::round(value / step) * step + 0.0, 12);
}

std::string formatVoxel(double value, DType dtype) {
    return formatNumber(value, dtype == DType::Float32 ? 7 : 15);
}

std::string formatBriefly(double value) {
    const bool isLong = std::abs(value) >= 1000 && std::abs(value) < 1e12;
    return isLong ? std::to_string(std::llround(value)) : formatNumber(value, 4);
}

std::string formatStepTime(double seconds) {
    if (seconds >= 1) {
        return formatMultiple(seconds, 0.1) + " s";
    }
    return formatMultiple(std::max(seconds * 1000, 0.1), seconds < 0.01 ? 0.1 : 1) + " ms";
}

std::string formatClock(const Timing& timing, std::int64_t t) {
    const double interval = std::clamp(timing.interval.value_or(1), 1e-7, 10.0);
    const auto decimals = static_cast<int>(2 - std::floor(std::log10(interval)));
    return QString::number(timing.secondsAt(t), 'f', decimals).toStdString() + " s";
}

std::optional<double> parseTypedNumber(std::string_view text) {
    std::string withPoint(trim(text));
    std::ranges::replace(withPoint, ',', '.');
    const std::optional<double> number = parseNumber(withPoint);
    return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string nameOfChannel(const VolumeInfo& info, std::int64_t channel) {
    std::vector<std::string> remarks;
    if (!info.channelNames.empty() && !info.channelNames[channel].empty()) {
        remarks.push_back(info.channelNames[channel]);
    }
    if (isDiscrete(info.content[channel])) {
        remarks.push_back(contentName(info.content[channel]));
    }
    return std::to_string(channel) + (remarks.empty() ? "" : " (" + join(remarks, ", ") + ")");
}

std::string describeVolume(const VolumeInfo& info) {
    std::vector<std::string> lengths;
    std::vector<std::string> steps;
    for (const Axis axis : kAxes) {
        const std::optional<double>& step = info.spacing[axis];
        lengths.push_back(std::to_string(info.shape.space[axis]));
        steps.push_back(step ? formatNumber(*step, 4) : "unknown");
    }
    std::vector<std::string> parts{join(lengths, " × ") + " (z, y, x)"};
    if (info.shape.c > 1) {
        parts.push_back(std::to_string(info.shape.c) + " channels");
    }
    if (info.shape.t > 1) {
        parts.push_back(std::to_string(info.shape.t) + " time points");
    }
    parts.push_back(dtypeName(info.dtype));
    parts.push_back(info.spacing == Spacing{} ? "voxel size unknown" : "voxel " + join(steps, " × ") + " µm");
    return join(parts, ", ");
}

}  // namespace voxkiln
