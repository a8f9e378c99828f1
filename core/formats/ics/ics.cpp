#include "core/base/text.h"

#include <map>
#include "core/base/files.h"
#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/array/array_place.h"
#include "core/formats/array/array_source.h"
#include "core/formats/companions.h"
#include "core/formats/formats.h"
#include "core/formats/ics/description.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// As arrayContents takes them, for the axes that are kept.
std::string icsLetters(const fs::path& path, const std::vector<IcsAxis>& axes, std::string& assumed) {
    const std::map<std::string, char> known{{"x", 'X'},    {"y", 'Y'},     {"z", 'Z'},      {"t", 'T'},
                                            {"time", 'T'}, {"c", 'C'},     {"ch", 'C'},     {"channel", 'C'},
                                            {"p", 'C'},    {"probe", 'C'}, {"tensor", 'C'}, {"lambda", 'C'}};
    std::string letters;
    for (const IcsAxis& axis : axes) {
        const auto found = known.find(lowercase(axis.name));
        letters +=
            found != known.end() && letters.find(found->second) == std::string::npos ? found->second : '?';
    }
    std::string unused = "XYZTC";
    std::erase_if(unused, [&](char letter) { return letters.find(letter) != std::string::npos; });
    for (std::size_t place = letters.find('?'); place != std::string::npos; place = letters.find('?')) {
        if (unused.empty()) {
            throw cannotRead(path, "it has more axes than T, C, Z, Y and X; save a part of it that has five");
        }
        letters[place] = unused.front();
        unused.erase(0, 1);
        assumed += "Its axis " + quote(axes[place].name) + " is taken as " + letters[place] + ". ";
    }
    return letters + unused;
}

ArrayStorage icsStorage(const fs::path& path, const IcsHeader& header, Reach reach, FileContents& contents) {
    fs::path file = path;
    bool isDeflated = header.isDeflated;
    if (header.dataFile.empty()) {
        const fs::path plain = inAnyCase(fs::path(path).replace_extension(".ids"));
        const fs::path packed = inAnyCase(fs::path(path).replace_extension(".ids.gz"));
        std::error_code ignored;
        const bool isPacked = !fs::exists(plain, ignored) && fs::exists(packed, ignored);
        isDeflated = isDeflated || isPacked;
        file = existingFileNamedBy(path, pathToUtf8((isPacked ? packed : plain).filename()), reach);
    } else if (header.dataFile != pathToUtf8(path)) {
        file = existingFileNamedBy(path, header.dataFile, reach);
    }
    if (file != path) {
        contents.companions = {file};
    }
    return isDeflated ? ArrayStorage::deflated(file, header.offset, 0, header.byteOrder)
                      : ArrayStorage{file, header.offset, header.byteOrder};
}

std::unique_ptr<FileSource> openIcs(const fs::path& named, const OpenOptions& options) {
    requireSeries(named, options.series, 1);
    const fs::path path =
        hasExtension(named, ".ids") ? inAnyCase(fs::path(named).replace_extension(".ics")) : named;
    fileSize(path);
    auto header = ParserCalls("libics", path).ask<IcsHeader>(kDescribeIcs, {{"file", path}});
    std::erase_if(header.axes,
                  [](const IcsAxis& axis) { return axis.size == 1 && axis.name != "x" && axis.name != "y"; });
    std::string assumed;
    const std::string letters = icsLetters(path, header.axes, assumed);
    ArrayHeader array{.dtype = header.dtype};
    std::ranges::transform(header.axes, std::back_inserter(array.sizes), &IcsAxis::size);
    FileContents contents = arrayContents(path, array, letters);
    contents.assumedAxes = trim(assumed);
    StatedGrid grid;
    for (std::size_t place = 0; place < header.axes.size(); ++place) {
        const IcsAxis& axis = header.axes[place];
        if (const std::size_t spatial = std::string_view("ZYX").find(letters[place]);
            spatial < kAxes.size()) {
            grid.axes.at(spatial) = StatedGrid::Along::in(axis.unit, axis.step, axis.origin);
        } else if (letters[place] == 'T') {
            contents.timing = arrayTiming(axis.step, axis.origin, axis.unit);
        }
    }
    grid.addTo(contents);
    contents.optics = PerChannel(header.optics);
    keepPlausibleOptics(contents);
    ArrayStorage storage = icsStorage(path, header, options.reach, contents);
    return openArray(path, contents, std::move(storage));
}

}  // namespace

std::vector<Format> icsFormats() {
    return {{"ICS", {}, {".ics", ".ids"}, openIcs}};
}

}  // namespace voxkiln
