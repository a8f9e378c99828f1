#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/ops/render/scale_bar.h"
#include "core/volume/volume.h"

// Numbers as people like to read and type them.

namespace voxkiln {

/// `value` as the nearest multiple of `step`, without the noise of binary fractions.
std::string formatMultiple(double value, double step);
/// With the digits that a voxel of this type has.
std::string formatVoxel(double value, DType dtype);
/// Four digits, or all those before the point.
std::string formatBriefly(double value);
/// Such as "0.4 ms", "37 ms" or "1.2 s".
std::string formatStepTime(double seconds);
/// Such as "119.7 s", with enough decimals to tell neighbouring time points apart.
std::string formatClock(const Timing& timing, std::int64_t t);
/// A finite number with a decimal point or a decimal comma.
std::optional<double> parseTypedNumber(std::string_view text);
/// Such as "2", "2 (DAPI)" or "2 (DAPI, mask)".
std::string nameOfChannel(const VolumeInfo& info, std::int64_t channel);
/// Such as "48 × 256 × 256 (z, y, x), 2 channels, uint16, voxel 0.5 × 0.25 × 0.25 µm".
std::string describeVolume(const VolumeInfo& info);

}  // namespace voxkiln
