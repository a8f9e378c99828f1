#include "core/ops/markings/marking.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"

namespace voxkiln {
namespace {

constexpr double kLargestBrush = 1024;

Index3 markedPoint(const std::string& text) {
    const std::vector<std::string> parts = split(text, ',');
    Index3 point{};
    for (const Axis axis : kAxes) {
        const auto index = parts.size() == kAxes.size() ? parseInteger(parts[axis]) : std::nullopt;
        if (!index || *index < -kLongestAxis || *index > kLongestAxis) {
            throw UsageError(quote(text) +
                             " is no voxel; write three whole numbers as z,y,x, without spaces");
        }
        point[axis] = *index;
    }
    return point;
}

void readMarkingOption(const std::string& text, Marking& marking) {
    const std::vector<std::string> parts = split(lowercase(text), '=');
    const std::string& key = parts.front();
    const std::string value = parts.size() == 2 ? parts.back() : "";
    const auto axis = std::ranges::find(kAxes, value, axisName);
    const double radius = parseNumber(value).value_or(-1);
    if ((key == "t" || key == "c") && parseInteger(value).value_or(-1) >= 0) {
        (key == "t" ? marking.t : marking.c) = parseInteger(value);
    } else if (key == "radius" && radius >= 0 && radius <= kLargestBrush) {
        marking.radius = radius;
    } else if (key == "plane" && axis != kAxes.end()) {
        marking.plane = *axis;
    } else {
        throw UsageError(quote(text) + " is not understood; there are t= and c= from 0, radius= up to " +
                         formatNumber(kLargestBrush) + ", and plane=z, y or x");
    }
}

void requireKind(const Marking& marking, std::span<const MarkingKind> kinds) {
    const auto kind = std::ranges::find(kinds, marking.word, &MarkingKind::word);
    if (kind == kinds.end()) {
        std::vector<std::string> words(kinds.size());
        std::ranges::transform(kinds, words.begin(), &MarkingKind::word);
        throw UsageError(quote(marking.word) + " is unknown; " + suggest(marking.word, words));
    }
    if (marking.points.size() < kind->fewestPoints || marking.points.size() > kind->mostPoints) {
        throw UsageError(marking.word + " takes " + std::to_string(kind->fewestPoints) +
                         (kind->mostPoints > kind->fewestPoints ? " or more" : "") +
                         (kind->mostPoints == 1 ? " point" : " points") + ", and has " +
                         std::to_string(marking.points.size()));
    }
}

Marking parseMarking(std::string text) {
    std::ranges::replace_if(
        text, [](char letter) { return letter == '\t' || letter == '\n' || letter == '\r'; }, ' ');
    const std::vector<std::string> parts = split(text, ':');
    if (parts.size() > 2 || text.find('"') != std::string::npos) {
        throw UsageError("a name cannot hold a colon or a double quote");
    }
    Marking marking{.name = parts.size() == 2 ? parts.front() : ""};
    for (const std::string& word : split(parts.back(), ' ')) {
        if (marking.word.empty()) {
            marking.word = lowercase(word);
        } else if (word.find('=') != std::string::npos) {
            readMarkingOption(word, marking);
        } else if (!word.empty()) {
            marking.points.push_back(markedPoint(word));
        }
    }
    return marking;
}

}  // namespace

std::vector<Marking> parseMarkings(std::string_view text, std::span<const MarkingKind> kinds) {
    std::vector<Marking> markings;
    for (const std::string& part : split(text, ';')) {
        if (part.empty()) {
            continue;
        }
        const std::string place = "in entry " + std::to_string(markings.size() + 1) + ", ";
        try {
            markings.push_back(parseMarking(part));
            if (!kinds.empty()) {
                requireKind(markings.back(), kinds);
            }
        } catch (const UsageError& error) {
            throw UsageError(place + error.what());
        }
    }
    return markings;
}

std::string formatPoint(const Index3& point) {
    return join({std::to_string(point[kZ]), std::to_string(point[kY]), std::to_string(point[kX])}, ",");
}

std::string formatMarkings(const std::vector<Marking>& markings) {
    std::string text;
    for (const Marking& marking : markings) {
        text += text.empty() ? "" : "; ";
        text += (marking.name.empty() ? "" : marking.name + ": ") + marking.word;
        text += marking.t ? " t=" + std::to_string(*marking.t) : "";
        text += marking.c ? " c=" + std::to_string(*marking.c) : "";
        text += marking.radius > 0 ? " radius=" + formatNumber(marking.radius) : "";
        text += marking.plane ? " plane=" + axisName(*marking.plane) : "";
        for (const Index3& point : marking.points) {
            text += " " + formatPoint(point);
        }
    }
    return text;
}

std::vector<Marking> markingsOf(const Arguments& arguments, const std::string& name) {
    std::vector<Marking> markings = parseMarkings(arguments.has(name) ? arguments.text(name) : "");
    const Shape& shape = arguments.input().shape;
    for (std::size_t index = 0; index < markings.size(); ++index) {
        const bool lacksTime = markings[index].t.value_or(0) >= shape.t;
        if (lacksTime || markings[index].c.value_or(0) >= shape.c) {
            throw UsageError("entry " + std::to_string(index + 1) + " of " + name + "= is for a " +
                             (lacksTime ? "time point" : "channel") + " that the step's input lacks");
        }
    }
    return markings;
}

Parameter madeForParameter() {
    return {.name = "made_for",
            .label = "Made for",
            .help =
                "A fingerprint of the stack that was drawn on, which the app fills in. It keeps the drawing "
                "from being used on another stack.",
            .kind = ParameterKind::Text,
            .advanced = true,
            .isBookkeeping = true};
}

bool isMadeForAnotherStack(const Arguments& arguments) {
    return arguments.has("made_for") && arguments.text("made_for") != arguments.source().fingerprint();
}

}  // namespace voxkiln
