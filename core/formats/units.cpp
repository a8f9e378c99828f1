#include "core/formats/units.h"

#include <array>
#include <cmath>
#include <map>
#include <span>

#include "core/base/text.h"

namespace voxkiln {
namespace {

struct Unit {
    double size;
    std::string_view spellings;
};

struct MetricPrefix {
    int power;
    std::string_view symbols;
    std::string_view names;
};

// Both the micro sign and the Greek mu occur, and both Å and the ångström sign. ImageJ escapes them.
constexpr std::array<MetricPrefix, 21> kMetricPrefixes{{{-24, "y", "yocto"},
                                                        {-21, "z", "zepto"},
                                                        {-18, "a", "atto"},
                                                        {-15, "f", "femto"},
                                                        {-12, "p", "pico"},
                                                        {-9, "n", "nano"},
                                                        {-6, "u,\u00B5,\u03BC,\\u00b5,\\u03bc", "micro"},
                                                        {-3, "m", "milli"},
                                                        {-2, "c", "centi"},
                                                        {-1, "d", "deci"},
                                                        {0, "", ""},
                                                        {1, "da", "deca,deka"},
                                                        {2, "h", "hecto"},
                                                        {3, "k", "kilo"},
                                                        {6, "M", "mega"},
                                                        {9, "G", "giga"},
                                                        {12, "T", "tera"},
                                                        {15, "P", "peta"},
                                                        {18, "E", "exa"},
                                                        {21, "Z", "zetta"},
                                                        {24, "Y", "yotta"}}};

constexpr std::array kOtherLengths{
    Unit{1e-4, "\u00C5,\u00E5,\u212B,\\u00c5,\\u212b,a,angstrom,angstroms"},
    Unit{1, "\u00B5,\u03BC,micron,microns"},
    Unit{25.4, "thou"},
    Unit{25400.0 / 72, "pt"},
    Unit{25400.0 / 12, "li"},
    Unit{25400, "in,inch,inches"},
    Unit{304800, "ft,foot,feet"},
    Unit{914400, "yd,yard,yards"},
    Unit{1609344e3, "mi,mile,miles"},
    Unit{149597870700e6, "ua"},
    Unit{9460730472580800e6, "ly"},
    Unit{3.0856775814913673e22, "pc,parsec,parsecs"},
};

constexpr std::array kOtherTimes{
    Unit{60, "min,mins,minute,minutes"},
    Unit{3600, "h,hr,hrs,hour,hours"},
    Unit{86400, "d,day,days"},
};

constexpr double kSmallestVoxel = 1e-7;
constexpr double kLargestVoxel = 1e9;
/// In micrometres or seconds. Files hold larger numbers as placeholders.
constexpr double kFarthestPositionOrTime = 1e12;

class UnitTable {
public:
    /// The unit with these `symbols` and `names` is 10 to the `power` of ours.
    UnitTable(std::string_view symbols, std::string_view names, int power, std::span<const Unit> others) {
        for (const MetricPrefix& prefix : kMetricPrefixes) {
            const double size = parseNumber("1e" + std::to_string(prefix.power + power)).value_or(0);
            add(prefix.symbols, symbols, size);
            add(prefix.names, names, size);
        }
        for (const Unit& unit : others) {
            add("", unit.spellings, unit.size);
        }
    }

    /// Case tells a megametre from a millimetre, and matters nowhere else.
    std::optional<double> sizeOf(std::string_view unit) const {
        const std::string name(trim(validUtf8(unit)));
        const auto found = sizes_.find(sizes_.contains(name) ? name : lowercase(name));
        return found == sizes_.end() ? std::nullopt : std::optional(found->second);
    }

private:
    void add(std::string_view starts, std::string_view ends, double size) {
        for (const std::string& start : split(starts, ',')) {
            for (const std::string& end : split(ends, ',')) {
                sizes_[start + end] = size;
            }
        }
    }

    std::map<std::string, double> sizes_;
};

std::optional<double> timesUnitSize(std::optional<double> number, std::optional<double> size) {
    if (!number || !size || !(std::abs(*number * *size) <= kFarthestPositionOrTime)) {
        return std::nullopt;
    }
    // Drops the rounding error of the product, so that 380 nm is exactly what 0.38 um is.
    return *size == 1 ? number : parseNumber(formatNumber(*number * *size, 15));
}

}  // namespace

std::optional<double> micrometresPer(std::string_view unit) {
    static const UnitTable kLengths("m", "meter,meters,metre,metres", 6, kOtherLengths);
    return kLengths.sizeOf(unit);
}

std::optional<double> toMicrometres(std::optional<double> length, std::string_view unit) {
    // A stack that was taken downwards has a negative step.
    const double size = std::abs(positionInMicrometres(length, unit).value_or(0));
    return size >= kSmallestVoxel && size <= kLargestVoxel ? std::optional(size) : std::nullopt;
}

std::optional<double> positionInMicrometres(std::optional<double> position, std::string_view unit) {
    return timesUnitSize(position, micrometresPer(unit));
}

std::optional<double> toSeconds(std::optional<double> time, std::string_view unit) {
    static const UnitTable kTimes("s,sec,secs", "second,seconds", 0, kOtherTimes);
    return timesUnitSize(time, kTimes.sizeOf(unit));
}

Quantity Quantity::parse(std::string_view text, std::string_view unitIfNone) {
    const std::size_t unitStart = text.find_last_of("0123456789.") + 1;
    const std::string_view unit = trim(text.substr(unitStart));
    return {parseNumber(text.substr(0, unitStart)), std::string(unit.empty() ? unitIfNone : unit)};
}

}  // namespace voxkiln
