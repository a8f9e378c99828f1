#include <tiff.h>

#include "core/formats/tiff/stack.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// MetaMorph's UIC1: pairs of a key and a value or its offset.
constexpr std::uint16_t kSettingsTag = 33628;
enum Setting : std::uint32_t { kCalibrated = 3, kXCalibration = 4, kYCalibration = 5, kCalibrationUnit = 6 };

/// UIC2: for each plane a z distance as a ratio, then the day and time of its creation and last change.
constexpr std::uint16_t kPlanesTag = 33629;
constexpr std::uint64_t kPlaneRecordBytes = 24;

constexpr std::uint64_t kMostSettings = 1000;
constexpr std::uint32_t kLongestUnit = 64;

std::optional<std::uint32_t> setting(const TiffFile& file, Setting key) {
    const std::optional<TiffField> settings = file.first().field(kSettingsTag);
    if (settings && settings->type == TIFF_LONG && settings->count > 1) {
        for (std::uint64_t i = 0; i < std::min(settings->count, kMostSettings); ++i) {
            if (file.numberAt<std::uint32_t>(settings->offset + 8 * i) == key) {
                return file.numberAt<std::uint32_t>(settings->offset + 8 * i + 4);
            }
        }
    }
    return std::nullopt;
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
        } else if (created(0) != created(1)) {
            std::swap(stack.grid.z, stack.grid.t);
            stack.contents.assumedAxes = "The planes have no z distance, so they are taken as time points.";
        } else {
            stack.contents.assumedAxes = "The file does not say what its planes are, so they are taken as Z.";
        }
    }
    stack.contents.spacing[kY] = calibration(file, kYCalibration);
    stack.contents.spacing[kX] = calibration(file, kXCalibration);
    return stack;
}

}  // namespace voxkiln
