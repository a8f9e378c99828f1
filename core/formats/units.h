#pragma once

#include <optional>
#include <string>
#include <string_view>

// The units of OME-XML and OME-Zarr, and the spellings of other formats and of people.

namespace voxkiln {

/// Nothing if `unit` is not a length that we know: "pixel", say.
std::optional<double> micrometresPer(std::string_view unit);
/// A voxel's side in micrometres. Nothing for an unknown unit, or if the number is one of the placeholders
/// that files hold for an unknown size: zero, NaN or absurdly small.
std::optional<double> toMicrometres(std::optional<double> length, std::string_view unit);
/// A position, which may be zero or negative. Nothing for an unknown unit or an absurd number.
std::optional<double> positionInMicrometres(std::optional<double> position, std::string_view unit);
/// The same for a time. An interval must also be above zero, which the caller checks.
std::optional<double> toSeconds(std::optional<double> time, std::string_view unit);

/// A number as people type it: "520nm", "2 min" or "0.5".
struct Quantity {
    std::optional<double> number;
    std::string unit;

    static Quantity parse(std::string_view text, std::string_view unitIfNone);
};

}  // namespace voxkiln
