#include <algorithm>

#include "core/formats/acquisition/stated_times.h"
#include "core/formats/limits.h"
#include "core/formats/tiff/json_fields.h"
#include "core/formats/tiff/stack.h"
#include "core/formats/units.h"

// tifffile describes each array that it writes by its shape, and perhaps its axes, on its first page.

namespace voxkiln {
namespace {

/// A stack seldom has more, so a longer axis without a name is taken for something else.
constexpr std::int64_t kMostUnnamedChannels = 4;
constexpr char kUnnamedAxis = 'Q';

struct ShapedAxis {
    char name = kUnnamedAxis;
    std::int64_t length = 1;
};

struct ShapedArray {
    JsonValue metadata;
    std::vector<ShapedAxis> axes;  ///< those that count pages, slowest first
    char sampleAxis = 'C';
    std::int64_t count = 1;  ///< of pages
    std::size_t firstPage = 0;
    bool oneDirectory = false;
    std::string guess;  ///< the axes as we named them, if the file did not

    /// Stage positions and other axes that a stack lacks become series.
    static bool isSeries(const ShapedAxis& axis) {
        return std::string_view("TCZ").find(axis.name) == std::string_view::npos;
    }
    std::int64_t seriesCount() const {
        std::int64_t series = 1;
        for (const ShapedAxis& axis : axes) {
            series *= isSeries(axis) ? axis.length : 1;
        }
        return series;
    }
};

JsonValue shapedMetadata(const std::string& description) {
    if (description.starts_with("shape=(") && description.ends_with(')') &&
        description.size() < 1000) {  // before 2015
        return {{"shape", split(description.substr(7, description.size() - 8), ',')}};
    }
    return description.starts_with('{') ? parseJson(description) : JsonValue();
}

/// Takes the axes of a page off the end of the array's. False if they are not there.
bool removePageAxes(const TiffPage& page, ShapedArray& array) {
    const PageFormat& format = page.format;
    std::vector<ShapedAxis> inPage{{'Y', format.height}, {'X', format.width}};
    if (format.samples > 1) {
        inPage.insert(page.planar ? inPage.begin() : inPage.end(), {'S', format.samples});
    }
    for (; !inPage.empty(); inPage.pop_back()) {
        const ShapedAxis& wanted = inPage.back();
        while (!array.axes.empty() && array.axes.back().length == 1 && wanted.length > 1) {
            array.axes.pop_back();
        }
        if (array.axes.empty() || array.axes.back().length != wanted.length) {
            if (wanted.length > 1) {
                return false;
            }
            continue;
        }
        // Unless told otherwise, tifffile stores three or four planes as the colours of one page.
        if (const char name = array.axes.back().name; wanted.name == 'S' && (name == 'Z' || name == 'T')) {
            array.sampleAxis = name;
        }
        array.axes.pop_back();
    }
    return true;
}

/// Names for the unnamed axes, slowest first, out of the `free` ones of T, C and Z.
std::string guessAxes(const std::vector<std::int64_t>& lengths, std::string free) {
    const std::size_t count = lengths.size();
    if (count >= 2 && free.ends_with("CZ")) {
        const bool channelsLast = lengths[count - 1] <= kMostUnnamedChannels;
        if (lengths[count - 2] > kMostUnnamedChannels && (channelsLast || count < free.size())) {
            free.replace(free.size() - 2, 2, channelsLast ? "ZC" : "Z");
        }
    }
    return std::string(count - std::min(count, free.size()), kUnnamedAxis) +
           free.substr(free.size() - std::min(count, free.size()));
}

void nameAxes(const PageFormat& format, ShapedArray& array) {
    std::string free = "TCZ";
    std::vector<ShapedAxis*> unnamed;
    for (ShapedAxis& axis : array.axes) {
        if (std::erase(free, axis.name) == 0) {
            const bool position = axis.name == 'R' || axis.name == 'M';
            axis.name = kUnnamedAxis;
            if (!position) {
                unnamed.push_back(&axis);
            }
        }
    }
    if (format.samples > 1) {
        std::erase(free, array.sampleAxis);
    }
    if (unnamed.size() != free.size()) {
        std::erase_if(unnamed, [](const ShapedAxis* axis) { return axis->length == 1; });
    }
    std::vector<std::int64_t> lengths(unnamed.size());
    std::ranges::transform(unnamed, lengths.begin(), &ShapedAxis::length);
    const std::string names = guessAxes(lengths, free);
    std::vector<std::string> guesses;
    for (std::size_t i = 0; i < unnamed.size(); ++i) {
        unnamed[i]->name = names[i];
        if (lengths[i] > 1) {
            guesses.push_back((names[i] == kUnnamedAxis ? "series" : names.substr(i, 1)) + " (" +
                              std::to_string(lengths[i]) + ")");
        }
    }
    array.guess = join(guesses, ", ");
}

/// Nothing if the page has no such description, or one that another program has made untrue.
std::optional<ShapedArray> shapedArrayAt(const TiffFile& file, const TiffPage& page) {
    ShapedArray array{shapedMetadata(file.descriptionOf(page))};
    const JsonValue& shape = memberOf(array.metadata, "shape");
    if (shape.size() > kMostStoredDimensions) {
        return std::nullopt;
    }
    const std::string names = textMember(array.metadata, "axes");
    for (std::size_t i = 0; shape.is_array() && i < shape.size(); ++i) {
        array.axes.push_back(
            {names.size() == shape.size() ? names[i] : kUnnamedAxis, lenient::integer(shape[i]).value_or(0)});
    }
    if (array.axes.empty() || page.unsupported != nullptr || !removePageAxes(page, array) ||
        std::ranges::any_of(array.axes, [](const ShapedAxis& axis) { return axis.length < 1; })) {
        return std::nullopt;
    }
    for (const ShapedAxis& axis : array.axes) {
        requireValidGrid(file.path(), {.t = array.count, .z = axis.length});
        array.count *= axis.length;
    }
    array.oneDirectory = memberOf(array.metadata, "truncated") == true;
    nameAxes(page.format, array);
    return array;
}

/// Picks the pages of one of the array's series.
TiffStack shapedStack(const ShapedArray& array, std::span<const TiffPage> pages, std::int64_t series) {
    TiffStack stack{.grid = {.order = ""}, .sampleAxis = array.sampleAxis};
    for (const ShapedAxis& axis : array.axes) {
        if (!ShapedArray::isSeries(axis)) {
            stack.grid.along(axis.name) = axis.length;
            stack.grid.order += axis.name;
        }
    }
    for (const char name : {'Z', 'C', 'T'}) {
        stack.grid.order.insert(0, stack.grid.order.find(name) == std::string::npos ? 1 : 0, name);
    }
    for (std::int64_t number = 0; number < array.count; ++number) {
        std::int64_t stride = array.count;
        std::int64_t itsSeries = 0;
        for (const ShapedAxis& axis : array.axes) {
            stride /= axis.length;
            if (ShapedArray::isSeries(axis)) {
                itsSeries = itsSeries * axis.length + number / stride % axis.length;
            }
        }
        if (itsSeries == series) {
            stack.pages.push_back(pages[number]);
        }
    }
    if (!array.guess.empty()) {
        stack.contents.assumedAxes =
            "The file does not name all its axes, so they are taken as " + array.guess + ".";
    }
    return stack;
}

/// People give tifffile the keys that it takes for ImageJ.
void readShapedCalibration(const TiffFile& file, const JsonValue& metadata, FileContents& contents) {
    const std::string unit = textMember(metadata, "unit");
    const auto inPlane = [&](Axis axis) {
        const std::optional<double> tagged = taggedPixelSize(file, axis);
        const bool isDefault = pixelSize(file, axis) == 1.0;
        return tagged || isDefault ? tagged : toMicrometres(pixelSize(file, axis), unit);
    };
    contents.spacing = {toMicrometres(lenient::number(memberOf(metadata, "spacing")), unit), inPlane(kY),
                        inPlane(kX)};
    const std::string timeUnit = textMember(metadata, "tunit");
    contents.timing = statedTiming(
        {}, toSeconds(lenient::number(memberOf(metadata, "finterval")), timeUnit.empty() ? "s" : timeUnit));
}

}  // namespace

std::optional<TiffStack> readShapedStack(const TiffFile& file, int series) {
    const std::vector<TiffPage> pages = imagePages(file);
    std::vector<ShapedArray> arrays;
    std::vector<std::string> names;
    std::vector<std::pair<std::size_t, std::int64_t>> places;  // each series' array, and its number in that
    for (std::size_t next = 0; next < pages.size();) {
        std::optional<ShapedArray> array = shapedArrayAt(file, pages[next]);
        if (!array) {
            return std::nullopt;
        }
        array->firstPage = next;
        next += array->oneDirectory ? 1 : array->count;
        if (next > pages.size()) {
            throw missingPlanes(file.path(), std::ranges::count_if(pages, &TiffPage::complete), next);
        }
        const std::string name = shortenedName(textMember(array->metadata, "name"));
        for (std::int64_t number = 0; number < array->seriesCount(); ++number) {
            places.emplace_back(arrays.size(), number);
            names.push_back(name);
        }
        requireValidGrid(file.path(), {.z = std::ssize(places)});
        arrays.push_back(std::move(*array));
    }
    // Planes that were appended one by one are a stack.
    const auto isPlane = [](const ShapedArray& array) { return array.count == 1 && array.sampleAxis == 'C'; };
    if (file.brokenOff() || (arrays.size() > 1 && std::ranges::all_of(arrays, isPlane))) {
        return std::nullopt;
    }

    requireSeries(file.path(), series, places.size());
    const ShapedArray& array = arrays[places[series].first];
    TiffStack stack =
        array.oneDirectory
            ? shapedStack(array, pagesBehind(file, pages[array.firstPage], array.count),
                          places[series].second)
            : shapedStack(array, std::span(pages).subspan(array.firstPage), places[series].second);
    stack.contents.setSeries(std::move(names), series);
    if (array.firstPage == 0) {
        readShapedCalibration(file, array.metadata, stack.contents);
    }
    return stack;
}

}  // namespace voxkiln
