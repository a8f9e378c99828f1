#include <regex>
#include <set>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/acquisition/taken_planes.h"
#include "core/formats/formats.h"
#include "core/formats/limits.h"
#include "core/formats/olympus/files.h"
#include "core/formats/units.h"
#include "core/formats/voxel_reader.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOlympusPicture = "Reference Image Parameter";
constexpr const char* kOlympusZ = "Axis 3 Parameters Common";
constexpr const char* kOlympusTime = "Axis 4 Parameters Common";
constexpr const char* kOlympusLambda = "Axis 6 Parameters Common";

/// From a name such as "s_C001Z003T012.tif". The numbers count from 1, and here from 0.
struct OlympusPlane {
    std::string name;
    std::map<char, std::int64_t> indices;
    std::string series;  ///< the numbers of any further axes

    static std::optional<OlympusPlane> of(const std::string& name) {
        static const std::regex kName(R"(s_(?:[A-Z]\d{1,9}){1,9}\.tif)");
        static const std::regex kIndex(R"(([A-Z])(\d+))");
        if (name.size() > 100 || !std::regex_match(name, kName)) {
            return std::nullopt;
        }
        OlympusPlane plane{name, {{'T', 0}, {'C', 0}, {'L', 0}, {'Z', 0}}};
        for (std::sregex_iterator index(name.begin(), name.end(), kIndex); index != std::sregex_iterator();
             ++index) {
            if (const char axis = index->str(1).front(); plane.indices.contains(axis)) {
                plane.indices[axis] = std::max<std::int64_t>(parseInteger(index->str(2)).value_or(1) - 1, 0);
            } else {
                plane.series += index->str();
            }
        }
        return plane;
    }
};

struct OlympusStack {
    /// A detector, and a step of a spectral scan.
    std::vector<std::pair<std::int64_t, std::int64_t>> channels;
    std::map<Index3, std::string> names;  ///< by t, c and z
    Index3 planned{1, 1, 1};

    OlympusStack(const std::vector<OlympusPlane>& planes, const OlympusSettings& main) {
        std::set<std::pair<std::int64_t, std::int64_t>> distinct;
        for (const OlympusPlane& plane : planes) {
            distinct.emplace(plane.indices.at('C'), plane.indices.at('L'));
        }
        channels.assign(distinct.begin(), distinct.end());
        // An axis that runs down the picture, as in an xz scan, is not in the names.
        const auto plannedAlong = [&](char letter, const char* section) {
            const bool isNamed = planes.front().name.find(letter) != std::string::npos;
            return isNamed ? parseInteger(main.text(section, "MaxSize")).value_or(1) : 1;
        };
        planned = {plannedAlong('T', kOlympusTime), std::ssize(channels), plannedAlong('Z', kOlympusZ)};
        for (const auto& [name, at, series] : planes) {
            const auto c =
                std::ranges::lower_bound(channels, std::pair(at.at('C'), at.at('L'))) - channels.begin();
            names[{at.at('T'), c, at.at('Z')}] = name;
            planned = {std::max(planned[0], at.at('T') + 1), planned[1],
                       std::max(planned[2], at.at('Z') + 1)};
        }
    }
};

/// Each plane's TIFF has a PTY with its own settings.
OlympusSettings olympusPlaneSettings(const OlympusFiles& files, const OlympusStack& stack,
                                     const Index3& plane) {
    const auto found = stack.names.lower_bound(plane);
    const std::string name =
        found == stack.names.end() ? "" : found->second.substr(0, found->second.size() - 3) + "pty";
    return files.has(name) ? files.settings(name) : OlympusSettings("");
}

void describeOlympusAcquisition(const OlympusFiles& files, const OlympusSettings& main,
                                const OlympusStack& stack, FileContents& contents) {
    const Shape& shape = contents.shape;
    const auto lengthOf = [&](const std::string& side) {
        return toMicrometres(main.number(kOlympusPicture, side + "ConvertValue"),
                             main.text(kOlympusPicture, side + "Unit"));
    };
    contents.spacing = {shape.space[kZ] > 1
                            ? toMicrometres(std::abs(main.number(kOlympusZ, "Interval").value_or(0)),
                                            main.text(kOlympusZ, "PixUnit"))
                            : std::nullopt,
                        lengthOf("Height"), lengthOf("Width")};
    const OlympusSettings first = olympusPlaneSettings(files, stack, {});
    const auto heightOf = [](const OlympusSettings& plane) {
        return positionInMicrometres(plane.number("Axis 3 Parameters", "AbsPositionValue"),
                                     plane.text("Axis 3 Parameters", "AbsPositionUnitName"));
    };
    placeOnStage({heightOf(first)}, heightOf(olympusPlaneSettings(files, stack, {0, 0, shape.space[kZ] - 1})),
                 contents);
    if (shape.t > 1) {
        const auto secondsOf = [](const OlympusSettings& plane) {
            return toSeconds(plane.number("Axis 4 Parameters", "AbsPositionValue"),
                             plane.text("Axis 4 Parameters", "AbsPositionUnitName"))
                .value_or(NAN);
        };
        contents.timing = statedTiming(
            {}, (secondsOf(olympusPlaneSettings(files, stack, {shape.t - 1, 0, 0})) - secondsOf(first)) /
                    static_cast<double>(shape.t - 1));
    }
    const bool isSpectral =
        std::ranges::any_of(stack.channels, [](const auto& channel) { return channel.second > 0; });
    std::vector<Optics> all;
    for (const auto& [detector, step] : stack.channels) {
        const std::string section = "Channel " + std::to_string(detector + 1) + " Parameters";
        const std::string dye = main.text(section, "DyeName");
        const double band = main.number(kOlympusLambda, "StartPosition").value_or(NAN) +
                            static_cast<double>(step) * main.number(kOlympusLambda, "Interval").value_or(NAN);
        contents.channelNames.push_back(shortenedName(isSpectral ? formatNumber(band, 4) + " nm"
                                                      : dye.empty() || dye == "(null)" || dye == "None"
                                                          ? main.text(section, "CH Name")
                                                          : dye));
        all.push_back(
            {.modality =
                 main.text(section, "Confocal") == "ON" ? std::optional(Modality::Confocal) : std::nullopt,
             .na = first.number("Acquisition Parameters Common", "ObjectiveLens NAValue"),
             .excitation = toMicrometres(main.number(section, "ExcitationWavelength"), "nm"),
             .emission = toMicrometres(isSpectral ? band : main.number(section, "EmissionWavelength"), "nm"),
             .significantBits = bitCount(main.number(kOlympusPicture, "ValidBitCounts"))});
    }
    contents.optics = PerChannel(std::move(all));
    keepPlausibleOptics(contents);
}

VoxelReader olympusReader(const fs::path& path, const OlympusFiles& files, const OlympusStack& stack,
                          const FileContents& contents) {
    // Each call opens an OIB anew, so it reads many planes.
    constexpr std::uint64_t kBytesAtOnce = 8 << 20;
    const Index3& size = contents.shape.space;
    const VolumeInfo plane = VolumeInfo::of({.space = {1, size[kY], size[kX]}}, contents.dtype);
    const bool isPacked = contents.companions.empty();
    const std::int64_t depth =
        isPacked && contents.recorded.isAll()
            ? std::clamp<std::int64_t>(static_cast<std::int64_t>(kBytesAtOnce / plane.bytes()), 1, size[kZ])
            : 1;
    const auto namesIn = [all = std::make_shared<const std::map<Index3, std::string>>(stack.names)](
                             Frame frame, const Range& z) {
        std::vector<std::string> names;
        std::transform(all->lower_bound({frame.t, frame.c, z.begin}),
                       all->lower_bound({frame.t, frame.c, z.end}), std::back_inserter(names),
                       [](const auto& entry) { return entry.second; });
        return names;
    };
    VoxelReader reader = VoxelReader::ofPictures(
        path, contents, {.space = {depth, size[kY], size[kX]}}, [=](const ChunkIndex& index) {
            const std::vector<std::string> names =
                namesIn({index[0], index[1]}, {index[2] * depth, (index[2] + 1) * depth});
            std::vector<std::byte> voxels =
                names.empty() ? std::vector<std::byte>() : files.readPlanes(names, plane);
            voxels.resize(names.empty() ? byteSize(plane.dtype) : depth * plane.bytes());
            return voxels;
        });
    reader.filesOf = [=](Frame frame, const Box3& box) {
        std::vector<fs::path> paths;
        for (const std::string& name : namesIn(frame, isPacked ? Range{} : box[kZ])) {
            paths.push_back(files.pathOf(name).value());
        }
        return paths;
    };
    return reader;
}

std::unique_ptr<FileSource> openOlympus(const fs::path& path, const OpenOptions& options) {
    const OlympusFiles files(path, options.reach);
    const OlympusSettings main = files.settings(files.mainName());
    FileContents contents;
    std::map<std::string, std::vector<OlympusPlane>> bySeries;
    for (const std::string& name : files.names()) {
        if (const std::optional<OlympusPlane> plane = OlympusPlane::of(name)) {
            bySeries[plane->series].push_back(*plane);
        } else if (const std::string tiff =
                       name.ends_with(".pty") ? name.substr(0, name.size() - 3) + "tif" : "";
                   OlympusPlane::of(tiff) && !files.has(tiff)) {
            throw cannotRead(path, "its plane " + quote(tiff) + " is missing");
        }
        if (const std::optional<fs::path> file = files.pathOf(name); file && name != files.mainName()) {
            contents.companions.push_back(*file);
        }
    }
    if (bySeries.empty()) {
        throw cannotRead(path, "it holds no planes");
    }
    requireSeries(path, options.series, bySeries.size());
    std::vector<std::string> series;
    std::ranges::transform(bySeries, std::back_inserter(series),
                           [](const auto& entry) { return entry.first; });
    const OlympusStack stack(bySeries.at(series[options.series]), main);
    contents.setSeries(std::move(series), options.series);
    const TakenPlanes taken(path, stack.planned, planesOf(stack.names));
    const auto side = [&](const char* key) {
        return parseInteger(main.text(kOlympusPicture, key)).value_or(0);
    };
    const auto [t, c, z] = taken.counts();
    contents.shape = {t, c, {z, side("ImageHeight"), side("ImageWidth")}};
    contents.dtype = side("ImageDepth") == 1   ? DType::UInt8
                     : side("ImageDepth") == 4 ? DType::Float32
                                               : DType::UInt16;
    requireValidShape(path, contents.shape);
    taken.addTo(contents, contents.shape.space, 1);
    describeOlympusAcquisition(files, main, stack, contents);
    VoxelReader reader = olympusReader(path, files, stack, contents);
    return openWithReader(path, options.series, std::move(contents), std::move(reader));
}

}  // namespace

std::vector<Format> olympusFormats() {
    return {{"Olympus FluoView", {}, {".oib", ".oif"}, openOlympus}};
}

}  // namespace voxkiln
