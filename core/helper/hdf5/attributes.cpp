#include "core/helper/hdf5/attributes.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/formats/json.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

constexpr char kUnusedHdf5Axis = '-';

/// "z", "Channel" or "time" as a capital letter.
char hdf5AxisLetter(std::string_view label) {
    const std::string name = lowercase(trim(label));
    for (const char* known : {"T,t,time,frame,frames", "C,c,ch,channel,channels,s", "Z,z,depth,plane,slice",
                              "Y,y,row,height", "X,x,column,width"}) {
        if (std::ranges::count(split(known, ','), name) > 0) {
            return *known;
        }
    }
    return kUnusedHdf5Axis;
}

/// ilastik and VIGRA write {"axes": [{"key": "z", ...}, ...]}.
std::vector<std::string> axisTagKeys(const std::string& text) {
    const JsonValue tags = parseJson(text);
    std::vector<std::string> keys;
    for (const JsonValue& axis : listMember(tags, "axes")) {
        keys.push_back(textMember(axis, "key"));
    }
    return keys;
}

bool namesEachAxisOnce(const std::string& axes, const Hdf5Extent& shape) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
        if (axes[i] == kUnusedHdf5Axis ? shape[i] > 1 : axes.find(axes[i]) != i) {
            return false;
        }
    }
    return axes.find('Y') != std::string::npos && axes.find('X') != std::string::npos;
}

std::optional<std::string> fitLabels(const std::vector<std::string>& labels, const Hdf5Extent& shape) {
    std::string axes;
    std::size_t used = 0;
    for (const std::int64_t length : shape) {
        const bool labelled = used < labels.size() && (length > 1 || labels.size() == shape.size());
        axes += labelled ? hdf5AxisLetter(labels[used++]) : kUnusedHdf5Axis;
    }
    return used == labels.size() && namesEachAxisOnce(axes, shape) ? std::optional(axes) : std::nullopt;
}

/// The lengths are for the spatial axes as stored, or for z, y and x, or for every dimension.
Spacing spacingFromLengths(const std::vector<double>& lengths, const std::vector<std::string>& units,
                           const std::string& axes) {
    std::string letters = axes;
    std::erase_if(letters, [](char letter) { return letter != 'Z' && letter != 'Y' && letter != 'X'; });
    if (lengths.size() != letters.size()) {
        letters = lengths.size() == 3 ? "ZYX" : lengths.size() == 2 ? "YX" : axes;
    }
    Spacing spacing;
    if (lengths.size() == letters.size() && (units.size() == 1 || units.size() == lengths.size())) {
        for (const Axis axis : kAxes) {
            if (const std::size_t place = letters.find("ZYX"[axis]); place != std::string::npos) {
                spacing[axis] = toMicrometres(lengths[place], units[place % units.size()]);
            }
        }
    }
    return spacing;
}

std::vector<double> hdf5Lengths(const Hdf5Object& object) {
    for (const char* name : {"voxel_size", "resolution", "spacing"}) {
        if (std::vector<double> lengths = object.numbers(name); !lengths.empty()) {
            return lengths;
        }
    }
    return {};
}

}  // namespace

std::optional<std::string> fitAxes(std::string_view letters, const Hdf5Extent& shape) {
    std::vector<std::string> labels;
    for (const char letter : lowercase(trim(letters))) {
        if (std::string_view("tczyx").find(letter) == std::string_view::npos) {
            return std::nullopt;
        }
        labels.emplace_back(1, letter);
    }
    return fitLabels(labels, shape);
}

std::optional<std::string> statedAxes(const Hdf5Object& dataSet, const Hdf5Extent& shape) {
    if (std::optional<std::string> axes = fitLabels(axisTagKeys(dataSet.text("axistags")), shape)) {
        return axes;
    }
    for (const char* name :
         {"DIMENSION_LABELS", "axes", "axis_order", "dimension_order", "dimension_names"}) {
        const std::vector<std::string> labels = dataSet.texts(name);
        if (std::optional<std::string> axes =
                labels.size() == 1 ? fitAxes(labels.front(), shape) : fitLabels(labels, shape)) {
            return axes;
        }
    }
    return std::nullopt;
}

std::optional<std::string> guessedAxes(const Hdf5Extent& shape) {
    constexpr std::size_t kMostAxes = 5;
    constexpr std::int64_t kMostInterleavedChannels = 4;
    constexpr std::int64_t kSmallestPicture = 16;
    Hdf5Extent lengths = shape;
    if (lengths.size() > kMostAxes) {
        std::erase(lengths, 1);
    }
    const std::size_t rank = lengths.size();
    if (rank < 2 || rank > kMostAxes) {
        return std::nullopt;
    }
    const bool channelsLast = rank > 2 && lengths[rank - 1] <= kMostInterleavedChannels &&
                              std::min(lengths[rank - 2], lengths[rank - 3]) >= kSmallestPicture;
    return fitAxes(std::string_view(channelsLast ? "TZYXC" : "TCZYX").substr(kMostAxes - rank), shape);
}

Spacing spacingInAnyUnit(const Hdf5Object& object, const std::string& axes) {
    return spacingFromLengths(hdf5Lengths(object), {"um"}, axes);
}

Spacing statedSpacing(const Hdf5Object& object, const std::string& axes) {
    for (const char* name : {"element_size_um", "voxel_size_um"}) {
        if (const std::vector<double> lengths = object.numbers(name); !lengths.empty()) {
            // Fiji and ilastik give z, y and x, in whatever order the data set has them.
            return spacingFromLengths(
                lengths, {"um"},
                name == std::string_view("element_size_um") && lengths.size() <= 3 ? "ZYX" : axes);
        }
    }
    const std::vector<std::string> units =
        object.texts("units").empty() ? object.texts("unit") : object.texts("units");
    return spacingFromLengths(hdf5Lengths(object), units, axes);
}

}  // namespace voxkiln
