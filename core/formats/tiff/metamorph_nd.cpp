// An ND file is the plan of a MetaMorph acquisition. Each position, wavelength and time point has a TIFF or
// STK that is named after it.

#include <regex>

#include <utility>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/companions.h"
#include "core/formats/limits.h"
#include "core/formats/planes/acquisition.h"
#include "core/formats/tiff/stack.h"
#include "core/formats/tiff/tiff.h"
#include "core/formats/units.h"
#include "core/store/glob.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// Lines of the form: "Key", value
class NdPlan {
public:
    explicit NdPlan(const fs::path& path) : path_(path) {
        constexpr std::uint64_t kLargestPlan = 16 << 20;
        for (const std::string& line : split(readTextFile(path, kLargestPlan), '\n')) {
            if (const std::size_t comma = line.find(','); comma != std::string::npos) {
                values_.emplace(unquoted(line.substr(0, comma)), unquoted(line.substr(comma + 1)));
            }
        }
        if (!values_.contains("NDInfoFile")) {
            throw cannotRead(path, "it is not an ND file of MetaMorph");
        }
    }

    std::string text(const std::string& key) const { return values_.contains(key) ? values_.at(key) : ""; }

    /// 1 unless `flag` is set.
    std::int64_t count(const std::string& flag, const std::string& key) const {
        const std::int64_t number = lowercase(text(flag)) == "true" ? parseInteger(text(key)).value_or(0) : 1;
        if (number < 1 || number > kMostTiffPages) {
            throw cannotRead(path_, "it has " + quote(key + ", " + text(key)));
        }
        return number;
    }

private:
    static std::string unquoted(std::string text) {
        std::erase(text, '"');
        return std::string(trim(text));
    }

    fs::path path_;
    std::map<std::string, std::string> values_;
};

/// By position, time point and channel.
std::map<Index3, fs::path> ndFiles(const fs::path& path, const Index3& counts, Reach reach) {
    // A wavelength's name follows its number, and often begins with digits itself.
    const std::regex pattern(std::string(counts[2] < 10 ? R"((?:_w(\d))" : R"((?:_w(1\d(?!\d\d\D)|\d))") +
                             R"(.*?)?(?:_s(\d{1,6}))?(?:_t(\d{1,7}))?\.(?:tiff?|stk))");
    const std::string stem = lowercase(pathToUtf8(path.stem()));
    std::map<Index3, fs::path> files;
    for (const fs::path& file : listFolder(path.parent_path())) {
        const std::string name = lowercase(pathToUtf8(file.filename()));
        const std::string end = name.starts_with(stem) ? name.substr(stem.size()) : "";
        std::smatch parts;
        if (end.find("_thumb") != std::string::npos || !std::regex_match(end, parts, pattern)) {
            continue;
        }
        Index3 place{};
        bool isPlanned = true;
        for (const auto& [axis, part] : {std::pair(0, 2), std::pair(1, 3), std::pair(2, 1)}) {
            place.at(axis) = parseInteger(parts.str(part)).value_or(1) - 1;
            isPlanned = isPlanned && place.at(axis) >= 0 && place.at(axis) < counts.at(axis) &&
                        (parts[part].matched || counts.at(axis) == 1);
        }
        if (isPlanned &&
            !files.emplace(place, fileNamedBy(path, pathToUtf8(file.filename()), reach)).second) {
            throw cannotRead(path, quotePath(files[place].filename()) + " and " + quotePath(file.filename()) +
                                       " name the same place in the stack; move one of them away");
        }
    }
    return files;
}

TiffStack readNdPosition(const fs::path& path, const NdPlan& plan, const std::map<Index3, fs::path>& files,
                         const Index3& counts, const OpenOptions& options) {
    TiffStack whole{.grid = {counts[1], counts[2], plan.count("DoZSeries", "NZSteps")}};
    std::map<Index3, TiffPage> taken;
    std::map<std::pair<std::int64_t, std::int64_t>, TiffStack> parts;
    for (auto file = files.lower_bound({options.series, 0, 0});
         file != files.lower_bound({options.series + 1, 0, 0}); ++file) {
        const auto [position, t, c] = file->first;
        whole.contents.stamps.note(file->second);
        TiffStack part = readTiffStack(TiffFile(file->second, options.reach), 0);
        const bool isSinglePlane = lowercase(plan.text("WaveDoZ" + std::to_string(c + 1))) == "false";
        const std::int64_t planes = isSinglePlane ? 1 : whole.grid.z;
        if (std::ssize(part.pages) > planes) {
            throw cannotRead(file->second, "it has " + std::to_string(part.pages.size()) +
                                               " planes, and the ND file plans " + std::to_string(planes));
        }
        for (std::int64_t z = isSinglePlane ? whole.grid.z / 2 : 0; TiffPage page : part.pages) {
            page.file = static_cast<std::uint32_t>(whole.files.size());
            taken[{t, c, z++}] = page;
        }
        whole.files.push_back(file->second);
        part.pages.resize(1);
        parts.emplace(std::pair(t, c), std::move(part));
    }
    if (taken.empty()) {
        throw cannotRead(
            path, "none of its TIFF or STK files is beside it. Their names must begin as its own does");
    }
    // A z series that no wavelength takes part in has one plane.
    if (std::ranges::all_of(taken, [&](const auto& entry) { return entry.first[2] == whole.grid.z / 2; })) {
        for (const auto& [plane, page] : std::exchange(taken, {})) {
            taken[{plane[0], plane[1], 0}] = page;
        }
        whole.grid.z = 1;
    }
    placeTakenPages(path, taken, whole);

    const TiffStack& first = parts.begin()->second;
    FolderAcquisition acquisition({whole.grid.t, whole.grid.c, 1});
    for (auto& [frame, part] : parts) {
        part.contents.shape = {.c = part.contents.shape.c};
        if (frame.first < whole.grid.t) {
            acquisition.add(part, frame.first * whole.grid.c + frame.second);
        }
    }
    FileContents& contents = whole.contents;
    const Recorded recorded = contents.recorded;
    acquisition.addTo(contents);
    contents.recorded = recorded;
    contents.spacing = first.contents.spacing;
    if (const auto step = toMicrometres(std::abs(parseNumber(plan.text("ZStepSize")).value_or(0)), "um");
        step && whole.grid.z > 1 && !contents.spacing[kZ]) {
        contents.spacing[kZ] = step;
    }
    for (std::int64_t c = 0; c < whole.grid.c; ++c) {
        contents.channelNames.push_back(shortenedName(plan.text("WaveName" + std::to_string(c + 1))));
    }
    return whole;
}

}  // namespace

std::unique_ptr<FileSource> openMetaMorphPlan(const fs::path& path, const OpenOptions& options) {
    const NdPlan plan(path);
    const Index3 counts{plan.count("DoStage", "NStagePositions"), plan.count("DoTimelapse", "NTimePoints"),
                        plan.count("DoWave", "NWavelengths")};
    requireSeries(path, options.series, counts[0]);
    const std::map<Index3, fs::path> files = ndFiles(path, counts, options.reach);
    TiffStack stack = readNdPosition(path, plan, files, counts, options);
    requireReadable(path, stack);
    std::vector<std::string> names;
    for (std::int64_t position = 0; position < counts[0]; ++position) {
        names.push_back(shortenedName(plan.text("Stage" + std::to_string(position + 1))));
    }
    stack.contents.setSeries(std::move(names), options.series);
    std::ranges::transform(files, std::back_inserter(stack.contents.siblings),
                           [](const auto& entry) { return entry.second; });
    return openTiffStack(path, std::to_string(options.series), std::move(stack));
}

}  // namespace voxkiln
