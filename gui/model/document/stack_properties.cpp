#include "gui/model/document/stack_properties.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/formats/file_source.h"

namespace voxkiln {
namespace {

std::string propertyKeyOf(const Property& property, std::optional<std::int64_t> channel) {
    return property.name + (channel ? "@" + std::to_string(*channel) : "");
}

}  // namespace

bool hasCorrections(const OpenOptions& options) {
    return !options.axes.empty() || !options.pages.empty() || options.spacing || !options.properties.empty();
}

OpenOptions withCorrectionsOf(const OpenOptions& corrections, OpenOptions options) {
    options.axes = corrections.axes;
    options.pages = corrections.pages;
    options.spacing = corrections.spacing;
    options.properties = corrections.properties;
    return options;
}

bool correctsContentToDiscrete(const OpenOptions& options, const VolumeInfo& stack) {
    return std::ranges::any_of(options.properties,
                               [](const auto& entry) { return entry.first.starts_with("content"); }) &&
           std::ranges::any_of(stack.content.list(stack.shape.c), isDiscrete);
}

bool leavesAChoice(const Source& source) {
    const Origin origin = source.origin();
    return origin.seriesNames.size() > 1 || origin.ifGuessedWrong != Remedy::None;
}

std::vector<std::pair<char, std::int64_t>> namedPlaneAxes(const Source& source) {
    Shape shape = source.info().shape;
    std::vector<std::pair<char, std::int64_t>> axes;
    for (const char letter : source.origin().axes) {
        if (letter != 'Y' && letter != 'X' && axisLength(shape, letter) > 1) {
            axes.emplace_back(letter, axisLength(shape, letter));
        }
    }
    return axes;
}

std::string renamedAxes(const Source& source, const std::map<char, char>& names) {
    std::string spare = "TCZ";
    for (const auto& [from, to] : names) {
        if (std::erase(spare, to) == 0) {
            throw UsageError("two axes cannot be the same thing; choose another for one of them");
        }
    }
    std::string axes = source.origin().axes;
    for (char& letter : axes) {
        if (names.contains(letter)) {
            letter = names.at(letter);
        } else if (letter != 'Y' && letter != 'X') {
            // It has length 1, so any name that is left will do.
            letter = spare.find(letter) != std::string::npos ? letter : spare.front();
            std::erase(spare, letter);
        }
    }
    return axes;
}

PageLayout PageLayout::of(const Source& source) {
    const std::string axes = source.origin().axes;
    PageLayout layout{axes.substr(0, axes.find('Y')), source.info().shape};
    if (layout.shape.c == 1 && layout.order.find('C') == std::string::npos) {
        layout.order += 'C';
    }
    return layout;
}

std::int64_t PageLayout::pages() const {
    Shape lengths = shape;
    double count = 1;
    for (const char letter : order) {
        count *= static_cast<double>(axisLength(lengths, letter));
    }
    return static_cast<std::int64_t>(std::min<double>(count, kMostVoxels));
}

std::string PageLayout::text() const {
    Shape lengths = shape;
    std::vector<std::string> parts;
    for (const char letter : order) {
        if (const std::int64_t length = axisLength(lengths, letter); length > 1) {
            parts.push_back(letter + ("=" + std::to_string(length)));
        }
    }
    return join(parts, ",");
}

double recordedShare(const VolumeInfo& stack) {
    constexpr int kRows = 2000;
    const Shape& shape = stack.shape;
    double share = 0;
    for (int row = 0; row < kRows; ++row) {
        // Multiples of unrelated roots spread evenly, and follow no mosaic's grid.
        const auto indexIn = [&](std::int64_t length, double prime) {
            return static_cast<std::int64_t>(std::fmod(row * std::sqrt(prime), 1) *
                                             static_cast<double>(length));
        };
        for (const Range& run :
             stack.recorded.inRow({indexIn(shape.t, 7), indexIn(shape.c, 5)}, indexIn(shape.space[kZ], 3),
                                  indexIn(shape.space[kY], 2), {0, shape.space[kX]})) {
            share += static_cast<double>(run.size()) / static_cast<double>(shape.space[kX]);
        }
    }
    return share / kRows;
}

std::optional<std::string> PropertyDraft::text(const Property& property,
                                               std::optional<std::int64_t> channel) const {
    const std::string value = propertyText(stack_, propertyKeyOf(property, channel));
    if (property.isPerChannel &&
        value != propertyText(stack_, propertyKeyOf(property, channel.value_or(0)))) {
        return {};
    }
    return value == kUnknownProperty ? "" : value;
}

void PropertyDraft::set(const Property& property, std::optional<std::int64_t> channel,
                        const std::string& text) {
    const std::string key = propertyKeyOf(property, channel);
    const std::string value = text.empty() ? std::string(kUnknownProperty) : text;
    stack_ = withProperties(stack_, {{key, value}});
    std::erase_if(corrections_, [&](const auto& entry) { return entry.first.starts_with(key + "@"); });
    corrections_[key] = value;
}

Properties PropertyDraft::corrections(bool keepsChannels) const {
    Properties kept = corrections_;
    std::erase_if(kept, [&](const auto& entry) {
        return !keepsChannels && entry.first.find('@') != std::string::npos;
    });
    return kept;
}

}  // namespace voxkiln
