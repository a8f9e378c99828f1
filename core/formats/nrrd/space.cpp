#include "core/formats/nrrd/space.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// Of "(1,0) none (0,2)". Each gets `count` components.
std::vector<std::vector<double>> nrrdVectors(const std::string& field, std::size_t count) {
    std::vector<std::vector<double>> vectors;
    const std::vector<std::string> starts = split(field, '(');
    for (auto start = starts.begin() + 1; start != starts.end(); ++start) {
        std::vector<double>& vector = vectors.emplace_back();
        for (const std::string& number : split(start->substr(0, start->find(')')), ',')) {
            vector.push_back(parseNumber(number).value_or(NAN));
        }
        vector.resize(count);
    }
    vectors.resize(count, std::vector<double>(count));
    return vectors;
}

/// For a file that has no space, but a step and a first position for each axis.
ArrayAxes nrrdAxesWithoutSpace(const TextHeader& text, const ArrayHeader& header) {
    const std::vector<std::string> spacings = nrrdPerAxis(text, "spacings", header);
    const std::vector<std::string> starts = nrrdPerAxis(text, "axismins", header);
    const std::vector<std::string> centres =
        nrrdPerAxis(text, text.value("centers").empty() ? "centerings" : "centers", header);
    const auto finite = [](const std::string& word) {
        const double number = parseNumber(word).value_or(NAN);
        return std::isfinite(number) ? std::optional(number) : std::nullopt;
    };
    ArrayAxes axes;
    for (std::size_t axis = 0; axis < header.sizes.size(); ++axis) {
        const double step = finite(spacings[axis]).value_or(0);
        const std::optional<double> start = finite(starts[axis]);
        axes.vectors.emplace_back(header.sizes.size())[axis] = step;
        axes.origin.push_back(start ? *start + (lowercase(centres[axis]) == "node" ? 0 : step / 2) : 0);
    }
    return axes;
}

/// What turns the x and y of a space into ours, which lead left and back.
std::vector<double> nrrdSigns(const std::string& space, std::size_t count) {
    const bool leadsRight = space.starts_with("ras") || space.starts_with("right");
    const bool leadsForward =
        leadsRight || space.starts_with("las") || space.find("anterior") != std::string::npos;
    std::vector<double> signs{leadsRight ? -1.0 : 1.0, leadsForward ? -1.0 : 1.0};
    signs.resize(count, 1);
    return signs;
}

}  // namespace

std::size_t nrrdComponentAxis(const TextHeader& text) {
    const std::vector<std::string> kinds = text.words("kinds");
    const auto isPosition = [](const std::string& word) {
        const std::string kind = lowercase(word);
        return kind == "domain" || kind == "space" || kind == "time" || kind == "???" || kind == "none";
    };
    if (const auto other = std::ranges::find_if_not(kinds, isPosition); other != kinds.end()) {
        return other - kinds.begin();
    }
    // Each direction is a vector in brackets, or "none".
    const std::string directions = lowercase(text.value("spacedirections"));
    const std::size_t none = directions.find("none");
    return none == std::string::npos ? text.words("sizes").size()
                                     : std::ranges::count(directions.substr(0, none), '(');
}

std::vector<std::string> nrrdPerAxis(const TextHeader& text, const std::string& key,
                                     const ArrayHeader& header) {
    std::vector<std::string> words = text.words(key);
    if (const std::size_t skipped = nrrdComponentAxis(text);
        words.size() > header.sizes.size() && skipped < words.size()) {
        words.erase(words.begin() + static_cast<std::ptrdiff_t>(skipped));
    }
    words.resize(std::max<std::size_t>(header.sizes.size(), 4));
    return words;
}

std::size_t mainComponent(const std::vector<double>& vector) {
    return std::ranges::max_element(vector, {}, [](double number) { return std::abs(number); }) -
           vector.begin();
}

ArrayPlace nrrdPlace(const TextHeader& text, const ArrayHeader& header, const std::string& letters,
                     FileContents& contents) {
    const std::size_t count = header.sizes.size();
    const std::string directions = text.value("spacedirections");
    ArrayAxes axes = directions.empty()
                         ? nrrdAxesWithoutSpace(text, header)
                         : ArrayAxes{.vectors = nrrdVectors(directions, count),
                                     .origin = nrrdVectors(text.value("spaceorigin"), count).front()};
    std::vector<std::string> units =
        directions.empty() ? nrrdPerAxis(text, "units", header) : text.words("spaceunits");
    units.resize(count);
    ArrayPlace place{.isStated = !text.value("spaceorigin").empty()};
    const std::vector<double> signs = nrrdSigns(lowercase(text.value("space")), count);
    for (std::size_t component = 0; component < count; ++component) {
        // All lengths get the unit of the first.
        const std::optional<double> size = micrometresPer(units[component]);
        place.unit = size && place.unit.empty() ? units[component] : place.unit;
        const double factor = signs[component] * (size ? *size / micrometresPer(place.unit).value_or(1) : 1);
        axes.origin[component] *= factor;
        for (std::vector<double>& vector : axes.vectors) {
            vector[component] *= factor;
        }
    }
    place.toWorld = axes.toWorld(letters);
    for (std::size_t axis = 0; axis < count; ++axis) {
        const std::size_t component = mainComponent(axes.vectors[axis]);
        const double along = std::abs(axes.vectors[axis][component]);
        const std::size_t spatial = std::string_view("ZYX").find(letters[axis]);
        if (letters[axis] == 'T') {
            contents.timing = arrayTiming(along, axes.origin[component], units[component]);
        } else if (spatial < kAxes.size() && (place.unit.empty() || micrometresPer(units[component]))) {
            const double step = place.toWorld.steps().at(spatial);
            place.steps.at(spatial) =
                step == along && units[component] == place.unit ? step : tidyNumber(step, 12);
        }
    }
    return place;
}

}  // namespace voxkiln
