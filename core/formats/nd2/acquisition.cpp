#include "core/formats/nd2/acquisition.h"

#include <cmath>

#include "core/formats/acquisition/stated_times.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

std::optional<double> ofNd2Frame(const std::vector<double>& values, std::int64_t frame) {
    return frame < std::ssize(values) ? std::optional(values[frame]) : std::nullopt;
}

/// The camera may be turned on its port, and the stage may count either way. Only both give the direction.
void turnNd2Picture(const Nd2Variant& picture, World& world) {
    const Nd2Variant& devices = picture["sPicturePlanes"]["sSampleSetting"]["a0"]["pDeviceSetting"];
    const auto entry = [&](const char* stage, const char* camera) {
        return devices[stage].number.value_or(0) * picture[camera].number.value_or(0);
    };
    const double xx = entry("m_iXOrientation0", "dStgLgCT11");
    const double xy = entry("m_iXOrientation0", "dStgLgCT12");
    const double yx = entry("m_iYOrientation0", "dStgLgCT21");
    const double yy = entry("m_iYOrientation0", "dStgLgCT22");
    const bool keepsLengths =
        std::abs(std::hypot(xx, yx) - 1) + std::abs(std::hypot(xy, yy) - 1) + std::abs(xx * xy + yx * yy) <
        1e-6;
    if (devices["m_iXYUse0"].count() != 0 && keepsLengths) {
        auto& rows = world.fromSource.rows;
        rows[kY] = {0, yy, yx, rows[kY][3]};
        rows[kX] = {0, xy, xx, rows[kX][3]};
    }
}

void placeNd2Series(const Nd2File& file, const Nd2Sequence& sequence, const Nd2Variant& picture,
                    FileContents& contents) {
    const Index3& size = contents.shape.space;
    StagePosition middle;
    std::optional<double> rise;
    for (const Axis axis : kAxes) {
        const std::string letter(1, "ZYX"[axis]);
        const std::vector<double> measured = file.readFrameValues(letter);
        std::optional<double> position = ofNd2Frame(measured, sequence.first);
        const std::optional<double> ofFirstSeries = picture["d" + letter + "Pos"].number;
        if (axis == kZ && position) {
            rise = ofNd2Frame(measured, sequence.frameAt(0, size[kZ] - 1)).value_or(*position) - *position;
        } else if (axis == kZ && ofFirstSeries) {
            position = *ofFirstSeries + sequence.heightAboveFirst;
        } else if (!position) {
            position = sequence.point[axis] ? sequence.point[axis] : ofFirstSeries;
        }
        middle[axis] = positionInMicrometres(position, "um");
    }
    // The recorded height does not follow a piezo drive.
    const bool hasMoved = std::abs(rise.value_or(0)) > contents.spacing[kZ].value_or(0) / 2;
    const bool runsDown = hasMoved ? rise < 0 : sequence.runsDown && size[kZ] > 1;
    placeOnStage(middle, middle[kZ].value_or(0) - (runsDown ? 1 : 0), contents);
    if (!contents.world && sequence.point[kX]) {
        contents.world.emplace();  // a position that lies at 0
    }
    if (contents.world) {
        turnNd2Picture(picture, *contents.world);
        moveOriginFromMiddle(static_cast<double>(size[kY] - 1) / 2, static_cast<double>(size[kX] - 1) / 2,
                             contents);
    }
}

}  // namespace

void describeNd2Acquisition(const Nd2File& file, const Nd2Sequence& sequence, const Nd2Variant& picture,
                            FileContents& contents) {
    placeNd2Series(file, sequence, picture, contents);
    const std::vector<double> milliseconds = file.readFrameValues("AcqTimesCache");
    std::vector<double> stamps(contents.shape.t);
    for (std::int64_t t = 0; t < contents.shape.t; ++t) {
        stamps[t] = ofNd2Frame(milliseconds, sequence.frameAt(t, 0)).value_or(NAN) / 1000;
    }
    contents.timing = statedTiming(std::move(stamps), sequence.interval);
}

}  // namespace voxkiln
