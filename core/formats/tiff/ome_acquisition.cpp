#include "core/formats/tiff/ome_acquisition.h"

#include <cmath>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

using OmeElement = OmeDocument::Element;

/// An attribute, and the unit that stands beside it or that the schema gives it.
struct OmeQuantity {
    std::optional<double> number;
    std::string_view unit;

    OmeQuantity(const OmeElement& element, const std::string& name, const char* defaultUnit)
        : number(parseNumber(element.attribute(name.c_str()).value())),
          unit(element.attribute((name + "Unit").c_str()).as_string(defaultUnit)) {}

    std::optional<double> micrometres() const { return toMicrometres(number, unit); }
    std::optional<double> seconds() const { return toSeconds(number, unit); }
};

/// What the Plane elements say.
struct OmePlanes {
    OmeElement first;
    OmeElement lastOfStack;
    std::vector<double> stamps;  ///< of each time point's earliest plane

    OmePlanes(const OmeElement& pixels, const PageGrid& grid) : stamps(grid.t, NAN) {
        for (const OmeElement& plane : OmeDocument::children(pixels, "Plane")) {
            const auto index = [&](const char* name) {
                return parseInteger(plane.attribute(name).as_string("0")).value_or(-1);
            };
            const std::int64_t t = index("TheT");
            if (t >= 0 && t < grid.t) {
                stamps[t] = std::fmin(stamps[t], OmeQuantity(plane, "DeltaT", "s").seconds().value_or(NAN));
            }
            if (t == 0 && index("TheC") == 0) {
                first = index("TheZ") == 0 ? plane : first;
                lastOfStack = index("TheZ") == grid.z - 1 ? plane : lastOfStack;
            }
        }
    }
};

StatedGrid::Along omeAxis(const OmeElement& image, const OmePlanes& planes, Axis axis) {
    const std::string letter(1, "ZYX"[axis]);
    const OmeQuantity size(OmeDocument::child(image, "Pixels"), "PhysicalSize" + letter, "um");
    StatedGrid::Along along = StatedGrid::Along::in(size.unit, std::abs(size.number.value_or(0)));

    OmeQuantity position(planes.first, "Position" + letter, kOmeUnknownUnit);
    if (!position.number) {
        position = {OmeDocument::child(image, "StageLabel"), letter, kOmeUnknownUnit};
    }
    const StatedGrid::Along placed = StatedGrid::Along::in(position.unit, {}, position.number);
    if (!along.step) {
        return placed;
    }
    if (placed.isInMicrometres == along.isInMicrometres) {
        along.origin = placed.origin;
    }
    const OmeQuantity last(planes.lastOfStack, "PositionZ", kOmeUnknownUnit);
    if (axis == kZ && last.number && last.unit == position.unit && last.number < position.number) {
        along.step = -*along.step;
    }
    return along;
}

/// The one that the image names, or else its instrument's only one.
OmeElement omeObjective(const OmeDocument& document, const OmeElement& image) {
    const auto named = [&](const char* reference) {
        return std::string_view(OmeDocument::child(image, reference).attribute("ID").value());
    };
    const auto fits = [](const OmeElement& element, std::string_view id) {
        return id.empty() || element.attribute("ID").value() == id;
    };
    const std::string_view instrumentId = named("InstrumentRef");
    const std::string_view objectiveId = named("ObjectiveSettings");
    std::vector<OmeElement> found;
    for (const OmeElement& instrument : OmeDocument::children(document.root(), "Instrument")) {
        for (const OmeElement& objective : OmeDocument::children(instrument, "Objective")) {
            if (fits(objective, objectiveId) && (!objectiveId.empty() || fits(instrument, instrumentId))) {
                found.push_back(objective);
            }
        }
    }
    return found.size() == 1 ? found.front() : OmeElement();
}

Optics omeSharedOptics(const OmeDocument& document, const OmeElement& image) {
    const OmeElement objective = omeObjective(document, image);
    const OmeElement settings = OmeDocument::child(image, "ObjectiveSettings");
    Optics optics{.na = parseNumber(objective.attribute("LensNA").value()),
                  .immersionIndex = parseNumber(settings.attribute("RefractiveIndex").value()),
                  .significantBits = parseWhole<int>(
                      OmeDocument::child(image, "Pixels").attribute("SignificantBits").value())};
    if (!optics.immersionIndex) {
        optics.immersionIndex =
            indexOfMedium(settings.attribute("Medium").as_string(objective.attribute("Immersion").value()));
    }
    return optics;
}

/// PinholeSize is left out: Airy units need the magnification at the pinhole, which OME-XML lacks.
PerChannel<Optics> omeOptics(const Optics& shared, const OmeElement& pixels, std::int64_t count) {
    const std::vector<OmeElement> channels = OmeDocument::children(pixels, "Channel");
    if (channels.empty() || count > kMostChannels || count % std::ssize(channels) != 0) {
        return shared;
    }
    std::vector<Optics> all;
    for (const OmeElement& channel : channels) {
        Optics optics = shared;
        optics.modality = modalityOfMode(channel.attribute("AcquisitionMode").value());
        optics.excitation = OmeQuantity(channel, "ExcitationWavelength", "nm").micrometres();
        optics.emission = OmeQuantity(channel, "EmissionWavelength", "nm").micrometres();
        if (!optics.excitation) {
            const OmeElement light = OmeDocument::child(channel, "LightSourceSettings");
            optics.excitation = OmeQuantity(light, "Wavelength", "nm").micrometres();
        }
        all.insert(all.end(), count / std::ssize(channels), optics);
    }
    return PerChannel(std::move(all));
}

}  // namespace

void readOmeAcquisition(const OmeDocument& document, const OmeElement& image, std::int64_t samples,
                        TiffStack& stack) {
    const OmeElement pixels = OmeDocument::child(image, "Pixels");
    const OmePlanes planes(pixels, stack.grid);
    for (const Axis axis : kAxes) {
        stack.statedGrid.axes[axis] = omeAxis(image, planes, axis);
    }
    FileContents& contents = stack.contents;
    stack.statedGrid.addTo(contents);
    contents.timing = statedTiming(planes.stamps, OmeQuantity(pixels, "TimeIncrement", "s").seconds());
    contents.optics = omeOptics(omeSharedOptics(document, image), pixels, stack.grid.c * samples);
}

}  // namespace voxkiln
