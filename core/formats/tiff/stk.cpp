#include <tiff.h>

#include <algorithm>
#include <cmath>

#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/tiff/stack.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// MetaMorph's UIC1: pairs of a key and a value or its offset.
constexpr std::uint16_t kSettingsTag = 33628;
enum Setting : std::uint32_t {
    kCalibrated = 3,
    kXCalibration = 4,
    kYCalibration = 5,
    kCalibrationUnit = 6,
    kCreated = 16,
    kStagePositions = 28,
    kHeights = 40,
    kAreHeightsValid = 41,
    kPlaneProperty = 49,
};

/// UIC2: for each plane a z distance as a ratio, then the day and time of its creation and last change.
constexpr std::uint16_t kPlanesTag = 33629;
constexpr std::uint64_t kPlaneRecordBytes = 24;

constexpr std::uint64_t kMostSettings = 1000;
constexpr std::uint32_t kLongestUnit = 64;

std::vector<std::uint32_t> allSettings(const TiffFile& file, Setting key) {
    std::vector<std::uint32_t> values;
    const std::optional<TiffField> settings = file.first().field(kSettingsTag);
    if (settings && settings->type == TIFF_LONG && settings->count > 1) {
        for (std::uint64_t i = 0; i < std::min(settings->count, kMostSettings); ++i) {
            const std::uint64_t at = settings->offset + 8 * i;
            if (file.holds(at, 8) && file.numberAt<std::uint32_t>(at) == key) {
                values.push_back(file.numberAt<std::uint32_t>(at + 4));
            }
        }
    }
    return values;
}

std::optional<std::uint32_t> setting(const TiffFile& file, Setting key) {
    const std::vector<std::uint32_t> values = allSettings(file, key);
    return values.empty() ? std::nullopt : std::optional(values.front());
}

/// The two signed numbers that lie `skipped` bytes behind `at`, if that is an offset.
std::optional<std::pair<double, double>> stkPair(const TiffFile& file, std::uint64_t at,
                                                 std::uint64_t skipped = 0) {
    if (at < 8 || !file.holds(at + skipped, 8)) {
        return std::nullopt;
    }
    return std::pair(file.numberAt<std::int32_t>(at + skipped),
                     file.numberAt<std::int32_t>(at + skipped + 4));
}

std::optional<double> stkRatio(const TiffFile& file, std::uint64_t at, std::uint64_t skipped = 0) {
    const auto pair = stkPair(file, at, skipped);
    return pair && pair->second != 0 ? std::optional(pair->first / pair->second) : std::nullopt;
}

/// From a Julian day and its milliseconds, in seconds since 1970.
std::optional<double> stkDate(const TiffFile& file, std::uint64_t at) {
    constexpr double kJulianDayOf1970 = 2440587;
    const auto pair = stkPair(file, at);
    return pair ? std::optional((pair->first - kJulianDayOf1970) * 86400 + pair->second / 1000)
                : std::nullopt;
}

/// A property is four spare bytes, the length of its name, the name, four bytes of flags, a type, and the
/// value.
std::optional<double> stkProperty(const TiffFile& file, std::string_view name) {
    constexpr char kRatio = 1;
    const std::string start = static_cast<char>(name.size()) + std::string(name);
    for (const std::uint64_t offset : allSettings(file, kPlaneProperty)) {
        const std::uint64_t at = offset + 4;
        const std::string head = file.holds(at, start.size() + 5) ? file.bytesAt(at, start.size() + 5) : "";
        if (head.starts_with(start) && head.back() == kRatio) {
            return stkRatio(file, at, head.size());
        }
    }
    return std::nullopt;
}

void readStkAcquisition(const TiffFile& file, bool runsDown, TiffStack& stack) {
    const std::uint32_t stage = setting(file, kStagePositions).value_or(0);
    const bool hasHeight =
        stkPair(file, setting(file, kAreHeightsValid).value_or(0)).value_or(std::pair(0, 0)).first != 0;
    const double height = hasHeight ? stkRatio(file, setting(file, kHeights).value_or(0)).value_or(0) : 0;
    placeOnStage({height, stkRatio(file, stage, 8), stkRatio(file, stage)}, runsDown ? height - 1 : height,
                 stack.contents);
    stack.date = stkDate(file, setting(file, kCreated).value_or(0));
    stack.contents.optics = Optics{.na = stkProperty(file, "_MagNA_"),
                                   .immersionIndex = stkProperty(file, "_MagRI_"),
                                   .significantBits = bitCount(stkProperty(file, "Camera Bit Depth"))};
}

std::optional<double> calibration(const TiffFile& file, Setting key) {
    const std::optional<std::uint32_t> sizeAt = setting(file, key);
    const std::optional<std::uint32_t> unitAt = setting(file, kCalibrationUnit);
    if (!sizeAt || !unitAt || setting(file, kCalibrated) == 0U) {
        return std::nullopt;
    }
    std::string unit(std::min(file.numberAt<std::uint32_t>(*unitAt), kLongestUnit), '\0');
    file.bytes().read(*unitAt + std::uint64_t{4}, std::as_writable_bytes(std::span(unit)));
    return toMicrometres(file.ratioAt(*sizeAt), unit.substr(0, unit.find('\0')));
}

}  // namespace

std::optional<TiffStack> readStkStack(const TiffFile& file, int series) {
    const std::optional<TiffField> planes = file.first().field(kPlanesTag);
    if (!planes && !file.first().field(kSettingsTag)) {
        return std::nullopt;
    }
    TiffStack stack;
    bool runsDown = false;
    if (!planes || planes->count <= 1 || file.pages().size() > 1) {
        stack = readPlainStack(file, series);
    } else {
        requireSeries(file.path(), series, 1);
        stack.grid.z = static_cast<std::int64_t>(planes->count);
        requireValidGrid(file.path(), stack.grid);
        if (!file.pages().front().rawOffset) {
            throw cannotRead(file.path(), "it is a compressed STK; open it in Fiji and save it as TIFF");
        }
        stack.pages = pagesBehind(file, file.pages().front(), stack.grid.z);
        const double distance = file.numberAt<std::int32_t>(planes->offset);
        const double divisor = file.numberAt<std::int32_t>(planes->offset + 4);
        const auto created = [&](std::uint64_t plane) {
            return file.numberAt<std::uint64_t>(planes->offset + plane * kPlaneRecordBytes + 8);
        };
        if (distance != 0 && divisor != 0) {
            stack.contents.spacing[kZ] = toMicrometres(distance / divisor, "um");
            runsDown = distance / divisor < 0;
        } else if (created(0) != created(1)) {
            std::swap(stack.grid.z, stack.grid.t);
            stack.contents.assumedAxes = "The planes have no z distance, so they are taken as time points.";
            std::vector<double> stamps(stack.grid.t);
            for (std::size_t t = 0; t < stamps.size(); ++t) {
                stamps[t] = stkDate(file, planes->offset + t * kPlaneRecordBytes + 8).value_or(NAN);
            }
            stack.contents.timing = statedTiming(std::move(stamps));
        } else {
            stack.contents.assumedAxes = "The file does not say what its planes are, so they are taken as Z.";
        }
    }
    stack.contents.spacing[kY] = calibration(file, kYCalibration);
    stack.contents.spacing[kX] = calibration(file, kXCalibration);
    readStkAcquisition(file, runsDown, stack);
    return stack;
}

}  // namespace voxkiln
