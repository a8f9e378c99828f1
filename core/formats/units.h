#pragma once

#include <optional>
#include <string_view>

namespace voxkiln {

/// A voxel's side in micrometres. Nothing if `unit` is not a length that we know ("pixel", say), or if the
/// number is one of the placeholders that files hold for an unknown size: zero, NaN or absurdly small.
std::optional<double> toMicrometres(std::optional<double> length, std::string_view unit);

}  // namespace voxkiln
