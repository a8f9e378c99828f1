#include "core/formats/zarr/coordinates.h"

#include <cmath>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/units.h"

namespace voxkiln::zarr {
namespace {

/// index * scale + shift, along one dimension.
struct Coordinate {
    std::optional<double> scale;
    double shift = 0;
    std::string unit;
};

std::optional<double> entryOf(const JsonValue& transformation, const char* key, std::size_t dimension) {
    const JsonValue::array_t& entries = listMember(transformation, key);
    if (dimension >= entries.size()) {
        return std::nullopt;
    }
    const JsonValue& entry = entries[dimension];
    return parseNumber(entry.is_string() ? entry.get<std::string>() : formatJson(entry)).value_or(NAN);
}

/// The level's own transformations apply first, then those of the whole image.
Coordinate coordinateOf(const JsonValue& image, const JsonValue& dataset, std::size_t dimension) {
    const JsonValue::array_t& axes = listMember(image, "axes");
    if (dimension >= axes.size()) {
        return {};
    }
    Coordinate coordinate{.unit = textMember(axes[dimension], "unit")};
    for (const JsonValue* owner : {&dataset, &image}) {
        for (const JsonValue& transformation : listMember(*owner, "coordinateTransformations")) {
            if (const std::optional<double> factor = entryOf(transformation, "scale", dimension)) {
                coordinate.scale = coordinate.scale.value_or(1) * *factor;
                coordinate.shift *= *factor;
            }
            coordinate.shift += entryOf(transformation, "translation", dimension).value_or(0);
        }
    }
    return coordinate;
}

}  // namespace

JsonValue inOwnCoordinateSystem(JsonValue image) {
    if (listMember(image, "coordinateSystems").empty() || listMember(image, "datasets").empty()) {
        return image;
    }
    std::string name;
    for (JsonValue& dataset : image["datasets"]) {
        if (listMember(dataset, "coordinateTransformations").size() == 1) {
            const JsonValue only = dataset["coordinateTransformations"][0];
            name = textMember(only, "output") + textMember(memberOf(only, "output"), "name");
            if (textMember(only, "type") == "sequence") {
                dataset["coordinateTransformations"] = listMember(only, "transformations");
            }
        }
    }
    const JsonValue::array_t systems = listMember(image, "coordinateSystems");
    const auto own =
        std::ranges::find(systems, name, [](const JsonValue& system) { return textMember(system, "name"); });
    image["axes"] = memberOf(own == systems.end() ? systems.front() : *own, "axes");
    image.erase("coordinateTransformations");  // those lead on to other systems
    return image;
}

StatedGrid readCoordinates(const JsonValue& image, const JsonValue& dataset, const std::string& letters,
                           FileContents& contents) {
    StatedGrid grid;
    for (const Axis axis : kAxes) {
        const Coordinate along = coordinateOf(image, dataset, letters.find("ZYX"[axis]));
        grid.axes[axis] = StatedGrid::Along::in(along.unit, along.scale, along.shift);
    }
    grid.addTo(contents);

    const Coordinate time = coordinateOf(image, dataset, letters.find('T'));
    contents.timing = statedTiming({}, toSeconds(time.scale, time.unit));
    if (contents.timing.isKnown()) {
        contents.timing.start = toSeconds(time.shift, time.unit).value_or(0);
    }
    return grid;
}

}  // namespace voxkiln::zarr
