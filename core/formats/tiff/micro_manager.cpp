#include <algorithm>
#include <cmath>
#include <map>

#include <set>
#include "core/base/files.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/tiff/json_fields.h"
#include "core/formats/tiff/stack.h"
#include "core/formats/tiff/tiff.h"
#include "core/formats/units.h"
#include "core/store/glob.h"

// Micro-Manager keeps a summary in JSON and an index of its planes behind the TIFF header. It adds OME-XML
// only at the end of an acquisition, and not always.

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

// Each of these marks is followed by an offset or a size.
constexpr std::uint32_t kMmIndexOffsetMark = 54773648;
constexpr std::uint32_t kMmIndexMark = 3453623;
constexpr std::uint32_t kMmSummaryMark = 2355492;
constexpr std::uint64_t kMmIndexOffsetAt = 8;
/// In a stack file, and in NDTiff 3 and 2.
constexpr std::array<std::uint64_t, 3> kMmSummaryPlaces{32, 20, 16};
constexpr std::uint64_t kMmEntryBytes = 20;
constexpr std::uint16_t kMmPlaneTag = 51123;

std::optional<std::uint32_t> afterMark(const TiffFile& file, std::uint64_t offset, std::uint32_t mark) {
    return file.holds(offset, 8) && file.numberAt<std::uint32_t>(offset) == mark
               ? std::optional(file.numberAt<std::uint32_t>(offset + 4))
               : std::nullopt;
}

JsonValue mmSummary(const TiffFile& file) {
    for (const std::uint64_t at : kMmSummaryPlaces) {
        if (const std::optional<std::uint32_t> size = afterMark(file, at, kMmSummaryMark)) {
            return parseJson(validUtf8(file.bytesAt(at + 8, *size)));
        }
    }
    return {};
}

struct MmPlane {
    std::int64_t c = 0;
    std::int64_t z = 0;
    std::int64_t t = 0;
    std::int64_t position = 0;
    TiffPage page;
};

std::vector<MmPlane> mmPlanes(const TiffFile& file) {
    const std::uint64_t start = afterMark(file, kMmIndexOffsetAt, kMmIndexOffsetMark).value_or(0);
    const std::string entries =
        file.bytesAt(start + 8, afterMark(file, start, kMmIndexMark).value_or(0) * kMmEntryBytes);
    std::map<std::uint64_t, const TiffPage*> pages;
    for (const TiffPage& page : file.pages()) {
        pages[page.directory] = &page;
    }
    std::vector<MmPlane> planes;
    for (std::size_t at = 0; at < entries.size(); at += kMmEntryBytes) {
        const auto word = [&](std::size_t i) { return file.numberIn<std::uint32_t>(entries, at + 4 * i); };
        if (word(4) != 0) {  // the index is made in advance, with room to spare
            requireValidGrid(file.path(), {.z = std::ssize(planes) + 1});
            const auto page = pages.find(word(4));
            planes.push_back(
                {word(0), word(1), word(2), word(3), page == pages.end() ? TiffPage() : *page->second});
        }
    }
    return planes;
}

/// An acquisition goes on in another file every 4 GiB, and may have one for each position.
std::vector<fs::path> mmFiles(const fs::path& named) {
    constexpr std::string_view kInfix = "_MMStack";
    std::vector<fs::path> files{named};
    const std::string name = pathToUtf8(named.filename());
    if (const std::size_t at = name.rfind(kInfix); at != std::string::npos) {
        for (const fs::path& other : listFolder(named.parent_path())) {
            if (other.filename() != named.filename() && hasTiffExtension(other) &&
                pathToUtf8(other.filename()).starts_with(name.substr(0, at + kInfix.size()))) {
                files.push_back(other);
            }
        }
    }
    return files;
}

std::string mmPositionName(const JsonValue& summary, std::int64_t position) {
    for (const char* list : {"StagePositions", "InitialPositionList"}) {
        for (const char* key : {"Label", "label"}) {
            const JsonValue& stage = lenient::item(memberOf(summary, list), position);
            if (std::string name = textMember(stage, key); !name.empty()) {
                return name;
            }
        }
    }
    return "Pos" + std::to_string(position);
}

/// The JSON that describes the first channel's plane. It lists every device, so it can be long.
std::string mmPlaneText(const TiffStack& stack, std::int64_t t, std::int64_t z) {
    const TiffPage& page = stack.pages[stack.grid.indexOf(t, 0, z)];
    constexpr std::uint64_t kLongestPlaneText = 1 << 20;
    try {
        const TiffBytes file(stack.files[page.file]);
        return page.directory == 0 ? ""
                                   : TiffDirectory(file, page.directory).text(kMmPlaneTag, kLongestPlaneText);
    } catch (const FileError&) {
        return {};
    }
}

/// Picks one number from such a text. Parsing those of all time points would take seconds.
std::optional<double> mmPlaneNumber(std::string_view text, const std::string& key) {
    const std::size_t at = text.find('"' + key + '"');
    if (at == std::string_view::npos) {
        return std::nullopt;
    }
    text.remove_prefix(std::min(text.find_first_not_of(": \"", at + key.size() + 2), text.size()));
    return parseNumber(text.substr(0, text.find_first_of(",}\"")));
}

Timing mmTiming(const JsonValue& summary, const TiffStack& stack) {
    std::vector<double> stamps;
    while (std::ssize(stamps) < stack.grid.t && (stamps.empty() || !std::isnan(stamps.back()))) {
        const std::string plane = mmPlaneText(stack, std::ssize(stamps), 0);
        stamps.push_back(toSeconds(mmPlaneNumber(plane, "ElapsedTime-ms"), "ms").value_or(NAN));
    }
    const JsonValue& planned =
        memberOf(summary, summary.contains("Interval_ms") ? "Interval_ms" : "WaitInterval");
    return statedTiming(std::move(stamps), toSeconds(lenient::number(planned), "ms"));
}

void addMmAcquisition(const JsonValue& summary, TiffStack& stack) {
    FileContents& contents = stack.contents;
    const std::string first = mmPlaneText(stack, 0, 0);
    const auto position = [](std::string_view plane, char axis) {
        const std::optional<double> reached = mmPlaneNumber(plane, axis + std::string("PositionUm"));
        return positionInMicrometres(
            reached ? reached : mmPlaneNumber(plane, axis + std::string("Position_um_Intended")), "um");
    };
    if (!contents.world) {
        placeOnStage({position(first, 'Z'), position(first, 'Y'), position(first, 'X')},
                     position(mmPlaneText(stack, 0, stack.grid.z - 1), 'Z'), contents);
    }
    if (stack.grid.t > 1 && contents.timing.stamps.empty()) {
        const Timing timing = mmTiming(summary, stack);
        contents.timing = timing.isKnown() ? timing : contents.timing;
    }
    const std::optional<double> ofPlane = mmPlaneNumber(first, "BitDepth");
    std::vector<Optics> optics = contents.optics.list(1);
    for (Optics& each : optics) {
        if (!each.significantBits) {
            each.significantBits =
                bitCount(ofPlane ? ofPlane : lenient::number(memberOf(summary, "BitDepth")));
        }
    }
    contents.optics = PerChannel(std::move(optics));
}

}  // namespace

std::optional<TiffStack> readMicroManagerStack(const TiffFile& file, int series) {
    std::vector<MmPlane> planes = mmPlanes(file);
    if (planes.empty()) {
        return std::nullopt;
    }
    TiffStack stack{.files = mmFiles(file.path())};
    stack.partOfSet = stack.files.size() > 1;
    for (std::uint32_t number = 1; number < stack.files.size(); ++number) {
        stack.contents.stamps.note(stack.files[number]);
        for (MmPlane& plane : mmPlanes(TiffFile(stack.files[number], file.reach()))) {
            plane.page.file = number;
            planes.push_back(std::move(plane));
        }
    }
    const JsonValue summary = mmSummary(file);
    std::vector<std::int64_t> positions;  // those of the named file come first
    std::vector<std::string> names;
    std::set<std::int64_t> seen;
    for (const MmPlane& plane : planes) {
        if (seen.insert(plane.position).second) {
            positions.push_back(plane.position);
            names.push_back(mmPositionName(summary, plane.position));
        }
    }
    requireSeries(file.path(), series, positions.size());
    stack.contents.setSeries(std::move(names), series);
    std::int64_t timesOfLaterPositions = 0;
    for (const MmPlane& plane : planes) {
        timesOfLaterPositions =
            std::max(timesOfLaterPositions, plane.position > positions[series] ? plane.t + 1 : 0);
    }
    std::erase_if(planes, [&](const MmPlane& plane) { return plane.position != positions[series]; });

    const auto length = [&](const char* key, std::int64_t MmPlane::*index) {
        return std::max(lenient::integer(memberOf(summary, key)).value_or(1),
                        *std::ranges::max_element(planes, {}, index).*index + 1);
    };
    stack.grid = {length("Frames", &MmPlane::t), length("Channels", &MmPlane::c),
                  length("Slices", &MmPlane::z), "TZC"};
    std::map<Index3, TiffPage> taken;
    for (const MmPlane& plane : planes) {
        taken[{plane.t, plane.c, plane.z}] = plane.page;
    }
    requireValidShape(file.path(), {stack.grid.t, stack.grid.c, {stack.grid.z, 1, 1}});
    const std::int64_t planned = stack.grid.count();
    placeTakenPages(file.path(), taken, stack);
    // If the acquisition went on, or its last file is full, the next file is lost.
    constexpr std::uint64_t kFullFile = (std::uint64_t{4} << 30) - (64 << 20);
    if (stack.grid.count() < planned && (timesOfLaterPositions > stack.grid.t ||
                                         fileSize(stack.files[taken.rbegin()->second.file]) > kFullFile)) {
        throw missingPlanes(file.path(), taken.size(), planned);
    }
    return stack;
}

void addMicroManagerSummary(const TiffFile& file, TiffStack& stack) {
    const JsonValue summary = mmSummary(file);
    if (!summary.is_object()) {
        return;
    }
    const auto length = [](const JsonValue& object, const char* key) {
        return toMicrometres(lenient::number(memberOf(object, key)), "um");
    };
    FileContents& contents = stack.contents;
    if (!contents.spacing[kZ] && stack.grid.z > 1) {
        contents.spacing[kZ] = length(summary, "z-step_um");
    }
    if (const auto last = mmPlaneNumber(mmPlaneText(stack, 0, stack.grid.z - 1), "ZPosition_um_Intended");
        last && !contents.spacing[kZ] && stack.grid.z > 1) {
        // Pycro-Manager gives no step.
        const double first = mmPlaneNumber(mmPlaneText(stack, 0, 0), "ZPosition_um_Intended").value_or(*last);
        contents.spacing[kZ] =
            toMicrometres(std::abs(*last - first) / static_cast<double>(stack.grid.z - 1), "um");
    }
    if (!contents.spacing[kX]) {
        // Version 2 gives it with each plane.
        const auto plane = parseJson(file.first().text(kMmPlaneTag));
        const std::optional<double> size = length(summary, "PixelSize_um");
        contents.spacing[kY] = contents.spacing[kX] = size ? size : length(plane, "PixelSizeUm");
    }
    addMmAcquisition(summary, stack);
    if (stack.pages.front().format.samples > 1) {
        return;
    }
    contents.channelNames.resize(stack.grid.c);
    contents.channelColours.resize(stack.grid.c);
    for (std::int64_t c = 0; c < stack.grid.c; ++c) {
        if (contents.channelNames[c].empty()) {
            contents.channelNames[c] = lenient::text(lenient::item(memberOf(summary, "ChNames"), c));
        }
        const std::int64_t rgb =
            lenient::integer(lenient::item(memberOf(summary, "ChColors"), c)).value_or(0) & 0xFFFFFF;
        if (!contents.channelColours[c] && rgb != 0) {
            contents.channelColours[c] =
                Colour{static_cast<std::uint8_t>(rgb >> 16), static_cast<std::uint8_t>(rgb >> 8),
                       static_cast<std::uint8_t>(rgb)};
        }
    }
}

}  // namespace voxkiln
