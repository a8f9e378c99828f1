#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/text.h"
#include "core/helper/hdf5/data_set.h"
#include "core/helper/hdf5/imaris_acquisition.h"
#include "core/helper/hdf5/readers.h"

// Voxels are in /DataSet/ResolutionLevel L/TimePoint T/Channel C/Data, padded to whole chunks, and all else
// is text in the attributes of groups under /DataSetInfo. Further images are in /DataSet1 and /DataSetInfo1.

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

const std::string kImarisLevel = "ResolutionLevel ";
const std::string kImarisTimePoint = "TimePoint ";
const std::string kImarisChannel = "Channel ";

std::string imarisSuffix(std::size_t series) {
    return series == 0 ? "" : std::to_string(series);
}

std::string imarisFramePath(Frame frame) {
    return kImarisTimePoint + std::to_string(frame.t) + "/" + kImarisChannel + std::to_string(frame.c);
}

/// 0 unless the attribute is a possible length of an axis.
std::int64_t imarisCount(const std::optional<Hdf5Object>& group, const std::string& attribute) {
    const double count = group ? group->number(attribute).value_or(0) : 0;
    return count >= 1 && count <= kLongestAxis ? static_cast<std::int64_t>(count) : 0;
}

std::optional<Hdf5Object> imarisMember(const std::optional<Hdf5Object>& group, const std::string& name) {
    return group && group->has(name) ? std::optional(group->open(name)) : std::nullopt;
}

/// One more than the highest number among members such as "Channel 2", so that a gap is noticed.
std::int64_t countNumbered(const Hdf5Object& group, const std::string& prefix) {
    std::int64_t count = 1;
    for (const std::string& name : group.members()) {
        if (name.starts_with(prefix)) {
            count = std::max(
                count, std::min(parseInteger(name.substr(prefix.size())).value_or(0), kLongestAxis) + 1);
        }
    }
    return count;
}

/// Throws unless the level has every frame, and notes the files that they link to.
void requireImarisFrames(const Hdf5Object& level, const Shape& shape, std::set<fs::path>& files) {
    for (std::int64_t t = 0; t < shape.t; ++t) {
        const Hdf5Object timePoint = level.open(kImarisTimePoint + std::to_string(t));
        files.insert(timePoint.files().begin(), timePoint.files().end());
        for (std::int64_t c = 0; c < shape.c; ++c) {
            const std::string channel = kImarisChannel + std::to_string(c);
            std::optional<fs::path> linked = timePoint.linkedFile(channel);
            if (!linked) {
                linked = timePoint.open(channel).linkedFile("Data");
            }
            if (linked) {
                files.insert(*linked);
            }
        }
    }
}

Hdf5DataSet openImarisFrame(const Hdf5Object& root, const ImarisLevel& level, Frame frame,
                            std::optional<DType> dtype) {
    Hdf5DataSet data(root.open(level.group + "/" + imarisFramePath(frame) + "/Data"));
    const auto refuse = [&](const std::string& cause) {
        throw cannotRead(data.object().file(), quote(data.object().name()) + " " + cause);
    };
    if (!std::ranges::equal(data.shape(), level.size, std::greater_equal())) {
        refuse("does not hold the " + formatSize(level.size) + " voxels that the file promises");
    }
    if (dtype && data.layout().dtype != *dtype) {
        refuse("is " + dtypeName(data.layout().dtype) + ", but the first channel is " + dtypeName(*dtype));
    }
    if (data.writtenFraction(level.size) == 0) {
        refuse("was never written: the file is incomplete");
    }
    return data;
}

/// `image` stands in for sizes that the level does not state.
ImarisLevel readImarisLevel(const Hdf5Object& root, const std::string& group,
                            const std::optional<Hdf5Object>& image) {
    ImarisLevel level{group};
    const Hdf5Object first = root.open(group + "/" + imarisFramePath({}));
    for (const Axis axis : kAxes) {
        const std::string letter(1, "ZYX"[axis]);
        const std::int64_t stated = imarisCount(first, "ImageSize" + letter);
        level.size[axis] = stated > 0 ? stated : imarisCount(image, letter);
        if (level.size[axis] == 0) {
            throw cannotRead(first.file(), quote(first.name()) + " does not say how large the image is");
        }
    }
    level.chunk = openImarisFrame(root, level, {}, std::nullopt).layout().block;
    return level;
}

std::optional<Colour> imarisColour(const Hdf5Object& channel) {
    const std::vector<double> parts = channel.numbers("Color");
    if (parts.size() != 3 ||
        !std::ranges::all_of(parts, [](double part) { return part >= 0 && part <= 1; })) {
        return std::nullopt;
    }
    Colour colour{};
    std::ranges::transform(parts, colour.begin(),
                           [](double part) { return static_cast<std::uint8_t>(std::lround(part * 255)); });
    return colour;
}

void readImarisChannels(const std::optional<Hdf5Object>& info, FileContents& contents) {
    for (std::int64_t c = 0; c < contents.shape.c; ++c) {
        const std::optional<Hdf5Object> channel = imarisMember(info, kImarisChannel + std::to_string(c));
        const std::string name = channel ? channel->text("Name") : "";
        contents.channelNames.push_back(name == "(name not specified)" ? "" : name);
        contents.channelColours.push_back(channel ? imarisColour(*channel) : std::nullopt);
    }
    if (std::ranges::all_of(contents.channelNames, &std::string::empty)) {
        contents.channelNames.clear();
    }
    if (const std::int64_t described = info ? countNumbered(*info, kImarisChannel) : 0;
        described > contents.shape.c) {
        contents.notices.push_back("The file describes " + std::to_string(described) +
                                   " channels but has voxels for only " + std::to_string(contents.shape.c) +
                                   ".");
    }
}

/// Coarser levels only speed up the display, so the file opens without those that are incomplete.
void addCoarserImarisLevels(const Hdf5Object& root, const std::string& dataSet,
                            std::vector<ImarisLevel>& levels, FileContents& contents,
                            std::set<fs::path>& files) {
    try {
        while (const std::optional<Hdf5Object> group =
                   imarisMember(root.open(dataSet), kImarisLevel + std::to_string(levels.size()))) {
            requireImarisFrames(*group, contents.shape, files);
            ImarisLevel level = readImarisLevel(
                root, join({dataSet, kImarisLevel + std::to_string(levels.size())}, "/"), std::nullopt);
            if (level.size == levels.back().size ||
                !std::ranges::equal(level.size, levels.back().size, std::less_equal())) {
                return;
            }
            contents.coarserLevels.push_back({contents.shape.t, contents.shape.c, level.size});
            levels.push_back(std::move(level));
        }
    } catch (const Hdf5Failure&) {
        throw;  // what has damaged this part may have reached voxels, which have no checksum
    } catch (const FileError& error) {
        contents.notices.push_back("Resolution level " + std::to_string(levels.size()) +
                                   " is left out: " + error.what() + ".");
    }
}

}  // namespace

bool hasImarisLayout(const Hdf5Object& root) {
    return root.has("DataSet") && root.open("DataSet").has(kImarisLevel + "0");
}

Hdf5Layout describeImarisFrame(const Hdf5Object& root, const ImarisLevel& level, Frame frame, DType dtype) {
    return openImarisFrame(root, level, frame, dtype).layout();
}

Hdf5Stack describeImaris(const Hdf5Object& root, int series) {
    std::vector<std::string> names;
    while (root.has("DataSet" + imarisSuffix(names.size()))) {
        names.push_back("Image " + std::to_string(names.size() + 1));
    }
    requireSeries(root.file(), series, names.size());
    FileContents contents;
    contents.setSeries(std::move(names), series);

    const std::string dataSet = "DataSet" + imarisSuffix(series);
    const std::optional<Hdf5Object> info = imarisMember(root, "DataSetInfo" + imarisSuffix(series));
    const std::optional<Hdf5Object> image = imarisMember(info, "Image");
    const std::string finestGroup = dataSet + "/" + kImarisLevel + "0";
    const Hdf5Object finest = root.open(finestGroup);
    contents.shape.t = std::max(countNumbered(finest, kImarisTimePoint),
                                imarisCount(imarisMember(info, "TimeInfo"), "FileTimePoints"));
    for (std::int64_t t = 0; t < contents.shape.t; ++t) {
        const Hdf5Object timePoint = finest.open(kImarisTimePoint + std::to_string(t));
        contents.shape.c = std::max(contents.shape.c, countNumbered(timePoint, kImarisChannel));
    }
    std::set<fs::path> files;
    requireImarisFrames(finest, contents.shape, files);

    std::vector<ImarisLevel> levels{readImarisLevel(root, finestGroup, image)};
    contents.shape.space = levels.front().size;
    contents.dtype = openImarisFrame(root, levels.front(), {}, std::nullopt).layout().dtype;
    // An interrupted writer leaves its gaps at the end.
    const Frame last{contents.shape.t - 1, contents.shape.c - 1};
    if (openImarisFrame(root, levels.front(), last, contents.dtype).writtenFraction(contents.shape.space) <
        1) {
        contents.notices.emplace_back(
            "Parts of the last frame were never written, and are blank: the file may be incomplete.");
    }
    std::ranges::copy(levels.front().chunk, contents.chunk.begin());
    if (info) {
        readImarisAcquisition(*info, contents);
    }
    readImarisChannels(info, contents);
    addCoarserImarisLevels(root, dataSet, levels, contents, files);
    files.erase(root.file());
    contents.companions.assign(files.begin(), files.end());
    return {.contents = std::move(contents), .variant = std::to_string(series), .levels = std::move(levels)};
}

}  // namespace voxkiln
