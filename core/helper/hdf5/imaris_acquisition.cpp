#include "core/helper/hdf5/imaris_acquisition.h"

#include <algorithm>
#include <cmath>

#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// The extents are the outer edges of the first and the last voxel.
StatedGrid imarisGrid(const Hdf5Object& image, const Index3& size) {
    const std::string unit = image.text("Unit");
    StatedGrid grid;
    for (const Axis axis : kAxes) {
        const std::string number = std::to_string(kX - axis);
        const std::optional<double> low = image.number("ExtMin" + number);
        const std::optional<double> high = image.number("ExtMax" + number);
        if (low && high) {
            const double step = (*high - *low) / static_cast<double>(size[axis]);
            grid.axes[axis] = StatedGrid::Along::in(unit.empty() ? "um" : unit, step, *low + step / 2);
        }
    }
    return grid;
}

Timing imarisTiming(const Hdf5Object& times, std::int64_t count) {
    std::vector<double> stamps(count);
    for (std::int64_t t = 0; t < count; ++t) {
        stamps[t] = secondsOfDate(times.text("TimePoint" + std::to_string(t + 1)));
    }
    // The format demands dates, so a writer that has none counts seconds from some midnight.
    const bool startsAtMidnight = std::fmod(stamps.front(), 86400) == 0;
    const Timing timing = statedTiming(std::move(stamps));
    return startsAtMidnight && timing == Timing{.interval = 1} ? Timing() : timing;
}

/// From "525", "525 nm" or the band "500-550".
std::optional<double> imarisWavelength(const std::string& text) {
    const std::vector<std::string> ends = split(text.substr(0, text.find('n')), '-');
    const double middle =
        (parseNumber(ends.front()).value_or(NAN) + parseNumber(ends.back()).value_or(NAN)) / 2;
    return toMicrometres(middle, "nm");
}

/// What a group says replaces what `optics` has. The pinhole is left out, since writers differ in its unit.
Optics withImarisOptics(Optics optics, const Hdf5Object& group) {
    const auto take = [](auto& value, const auto& stated) { value = stated ? stated : value; };
    const auto positive = [&](const char* name) {
        return group.number(name) > 0 ? group.number(name) : std::nullopt;
    };
    take(optics.modality, modalityOfMode(group.text("MicroscopeMode")));
    take(optics.na, positive("NumericalAperture"));
    take(optics.immersionIndex, positive("RefractionIndexImmersion"));
    take(optics.excitation, imarisWavelength(group.text("LSMExcitationWavelength")));
    take(optics.emission, imarisWavelength(group.text("LSMEmissionWavelength")));
    return optics;
}

}  // namespace

void readImarisAcquisition(const Hdf5Object& info, FileContents& contents) {
    Optics shared;
    if (info.has("Image")) {
        const Hdf5Object image = info.open("Image");
        imarisGrid(image, contents.shape.space).addTo(contents);
        shared = withImarisOptics({}, image);
    }
    if (info.has("TimeInfo")) {
        contents.timing = imarisTiming(info.open("TimeInfo"), contents.shape.t);
    }
    std::vector<Optics> optics(contents.shape.c, shared);
    for (std::size_t c = 0; c < optics.size(); ++c) {
        if (const std::string name = "Channel " + std::to_string(c); info.has(name)) {
            optics[c] = withImarisOptics(shared, info.open(name));
        }
    }
    contents.optics = PerChannel(std::move(optics));
    keepPlausibleOptics(contents);
}

}  // namespace voxkiln
