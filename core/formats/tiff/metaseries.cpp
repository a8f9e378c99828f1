#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/tiff/stack.h"
#include "core/formats/units.h"

// MetaMorph's newer TIFF: each page describes itself in XML, and nothing describes the stack.

namespace voxkiln {
namespace {

class MetaSeriesPlane {
public:
    MetaSeriesPlane(const TiffFile& file, const TiffPage& page) {
        // After a fault, the properties that came before it are still there.
        document_.load_string(file.descriptionOf(page).c_str());
    }

    std::string text(std::string_view id) const {
        return document_
            .find_node([&](const pugi::xml_node& node) { return node.attribute("id").value() == id; })
            .attribute("value")
            .value();
    }

    /// MetaMorph follows the decimal comma of the computer that it runs on.
    std::optional<double> number(std::string_view id) const {
        std::string value = text(id);
        std::ranges::replace(value, ',', '.');
        return parseNumber(value);
    }

    std::optional<double> position(std::string_view id) const {
        return positionInMicrometres(number(id), "um");
    }
    double date() const { return secondsOfDate(text("acquisition-time-local")); }

private:
    pugi::xml_document document_;
};

/// Decides from the stage's height at the first, second and last plane.
void findMetaSeriesAxis(const TiffFile& file, TiffStack& stack) {
    const auto height = [&](std::size_t plane) {
        return MetaSeriesPlane(file, stack.pages[plane]).number("z-position").value_or(NAN);
    };
    const std::size_t steps = stack.pages.size() - 1;
    const double first = height(1) - height(0);
    const double mean = (height(steps) - height(0)) / static_cast<double>(steps);
    if (first == 0 && mean == 0) {
        std::swap(stack.grid.z, stack.grid.t);
        stack.contents.assumedAxes = "The planes have no z distance, so they are taken as time points.";
    } else if (std::abs(first - mean) < std::abs(mean) / 4) {  // positions are rounded
        stack.contents.spacing[kZ] = toMicrometres(parseNumber(formatNumber(mean, 7)), "um");
        stack.contents.assumedAxes.clear();
    }
}

void readMetaSeriesAcquisition(const TiffFile& file, const MetaSeriesPlane& first, TiffStack& stack) {
    FileContents& contents = stack.contents;
    const MetaSeriesPlane last(file, stack.pages[stack.grid.z - 1]);
    placeOnStage({first.position("z-position"), first.position("stage-position-y"),
                  first.position("stage-position-x")},
                 last.position("z-position"), contents);
    std::vector<double> stamps(stack.grid.t);
    for (std::size_t t = 0; t < stamps.size(); ++t) {
        stamps[t] = MetaSeriesPlane(file, stack.pages[t]).date();
    }
    stack.date = stamps.front();
    contents.timing = statedTiming(std::move(stamps));
    contents.optics = Optics{.na = first.number("_MagNA_"),
                             .immersionIndex = first.number("_MagRI_"),
                             .significantBits = bitCount(first.number("Camera Bit Depth"))};
}

}  // namespace

std::optional<TiffStack> readMetaSeriesStack(const TiffFile& file, int series) {
    if (!trim(file.description()).starts_with("<MetaData>")) {
        return std::nullopt;
    }
    TiffStack stack = readPlainStack(file, series);
    const MetaSeriesPlane first(file, stack.pages.front());
    const std::int64_t promised = parseInteger(first.text("number-of-planes")).value_or(0);
    if (promised > std::ssize(file.pages())) {
        throw missingPlanes(file.path(), file.pages().size(), promised);
    }
    const std::string unit =
        first.text("spatial-calibration-state") == "off" ? "" : first.text("spatial-calibration-units");
    stack.contents.spacing = {std::nullopt, toMicrometres(first.number("spatial-calibration-y"), unit),
                              toMicrometres(first.number("spatial-calibration-x"), unit)};
    stack.contents.channelNames = {first.text("_IllumSetting_")};
    if (stack.pages.size() > 1) {
        findMetaSeriesAxis(file, stack);
    }
    readMetaSeriesAcquisition(file, first, stack);
    return stack;
}

}  // namespace voxkiln
