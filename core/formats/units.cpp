#include "core/formats/units.h"

#include <array>
#include <cmath>
#include <string>

#include "core/base/text.h"

namespace voxkiln {
namespace {

struct Unit {
    double micrometres;
    std::string_view spellings;
};

// Both the micro sign and the Greek mu occur, and both Å and the ångström sign. ImageJ escapes them.
constexpr std::array kUnits{
    Unit{1e-6, "pm,picometer,picometre"},
    Unit{1e-4, "\u00C5,\u00E5,\u212B,\\u00c5,\\u212b,a,angstrom"},
    Unit{1e-3, "nm,nanometer,nanometre"},
    Unit{1, "um,\u00B5m,\u03BCm,\\u00b5m,\\u03bcm,\u00B5,\u03BC,micron,micrometer,micrometre"},
    Unit{1e3, "mm,millimeter,millimetre"},
    Unit{1e4, "cm,centimeter,centimetre"},
    Unit{25400, "in,inch,inches"},
    Unit{1e6, "m,meter,metre"},
};

constexpr double kSmallestVoxel = 1e-7;
constexpr double kLargestVoxel = 1e9;

std::optional<double> micrometresPer(std::string_view unit) {
    const std::string name = lowercase(trim(validUtf8(unit)));
    for (const Unit& known : kUnits) {
        for (const std::string& spelling : split(known.spellings, ',')) {
            if (name == spelling || (spelling.size() > 4 && name == spelling + "s")) {
                return known.micrometres;
            }
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<double> toMicrometres(std::optional<double> length, std::string_view unit) {
    const std::optional<double> factor = micrometresPer(unit);
    if (!length || !factor) {
        return std::nullopt;
    }
    // A stack that was taken downwards has a negative step.
    const double size = std::abs(*length) * *factor;
    if (!(size >= kSmallestVoxel && size <= kLargestVoxel)) {
        return std::nullopt;
    }
    // Drops the rounding error of the product, so that 380 nm is exactly what 0.38 um is.
    return *factor == 1 ? size : parseNumber(formatNumber(size, 15));
}

}  // namespace voxkiln
