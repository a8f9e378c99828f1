#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "core/base/text.h"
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
    return stack;
}

}  // namespace voxkiln
