#include <algorithm>
#include <exception>
#include <numeric>

#include "core/base/text.h"
#include "core/formats/chunks.h"
#include "core/helper/hdf5/attributes.h"
#include "core/helper/hdf5/readers.h"

namespace voxkiln {
namespace {

struct Hdf5Image {
    std::string path;
    double voxels = 0;
};

bool namedLikeAResult(const std::string& path) {
    const std::string name = lowercase(path);
    return std::ranges::any_of(std::array{"label", "mask", "seg", "pred"},
                               [&](const char* word) { return name.find(word) != std::string::npos; });
}

/// The data sets below `group` that can be images, with the likeliest raw image first.
std::vector<std::string> findHdf5Images(const Hdf5Object& group, const std::string& prefix,
                                        std::vector<std::string>& notices) {
    std::vector<Hdf5Image> images;
    double most = 0;
    std::exception_ptr failure;
    for (const std::string& path : group.descendants()) {
        try {
            const Hdf5Extent shape = numericShape(group.open(path));
            if (guessedAxes(shape) && std::ranges::min(shape) > 0) {
                images.push_back({path, std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies())});
                most = std::max(most, images.back().voxels);
            }
        } catch (const FileError& error) {
            if (!failure) {
                failure = std::current_exception();
                notices.push_back(quote(validUtf8(prefix + path)) + " is left out: " + error.what() + ".");
            }
        }
    }
    if (images.empty() && failure) {
        std::rethrow_exception(failure);
    }
    if (images.empty()) {
        throw cannotRead(group.file(),
                         "it holds no image, which is a data set of numbers in 2 to 5 dimensions");
    }
    constexpr double kMinorShare = 1.0 / 64;  // tables and thumbnails
    std::ranges::stable_sort(images, {}, [&](const Hdf5Image& image) {
        return std::tuple(image.voxels < most * kMinorShare, namedLikeAResult(image.path), -image.voxels);
    });
    std::vector<std::string> paths(images.size());
    std::ranges::transform(images, paths.begin(),
                           [&](const Hdf5Image& image) { return prefix + image.path; });
    return paths;
}

std::string assumedHdf5Axes(const std::string& axes, const Hdf5Extent& shape) {
    std::string letters;
    std::vector<std::string> lengths;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        if (shape[i] > 1) {
            letters += axes[i];
            lengths.push_back(std::to_string(shape[i]));
        }
    }
    if (letters.find_first_of("TCZ") == std::string::npos) {
        return "";
    }
    return "The data set does not name its axes, so " + join(lengths, " x ") + " is read as " + letters + ".";
}

/// Adds all but the series.
void describeHdf5(const Hdf5Object& root, const std::string& path, const Hdf5DataSet& data,
                  const std::string& axes, FileContents& contents) {
    contents.shape = ChunkGrid{axes, data.shape()}.volumeShape();
    contents.dtype = data.layout().dtype;
    contents.spacing = statedSpacing(data.object(), axes);
    for (std::string above = path; contents.spacing == Spacing{} && !above.empty();) {
        above.erase(above.rfind('/'));
        contents.spacing = statedSpacing(root.open(above), axes);
    }
    if (contents.spacing == Spacing{}) {
        contents.spacingWithoutUnit = spacingInAnyUnit(data.object(), axes);
    }
    contents.channelNames = data.object().texts("channel_names");
    std::erase_if(contents.storedAxes, [&](char letter) { return axes.find(letter) != std::string::npos; });
    std::ranges::copy_if(axes, std::back_inserter(contents.storedAxes),
                         [](char letter) { return letter != '-'; });
    if (data.isChunked()) {
        contents.chunk = ChunkGrid{axes, data.layout().block}.volumeShape().space;
    }
    contents.companions.assign(data.object().files().begin() + 1, data.object().files().end());
    const double written = data.writtenFraction(data.shape());
    if (written == 0) {
        throw cannotRead(data.object().file(),
                         "no voxels were ever written to " + quote(data.object().name()));
    }
    if (written < 1) {
        contents.notices.push_back("Nothing was ever written to " + formatNumber(100 * (1 - written), 3) +
                                   "% of the data set's chunks; they hold its fill value.");
    }
}

}  // namespace

std::optional<Hdf5Stack> describePlainHdf5(const Hdf5Object& root, const std::string& inner, int series,
                                           const std::string& axes) {
    const std::filesystem::path& file = root.file();
    FileContents contents;
    const Hdf5Object named = root.open(inner);
    const std::vector<std::string> paths =
        named.isGroup() ? findHdf5Images(named, inner + "/", contents.notices) : std::vector{inner};
    requireSeries(file, series, paths.size());
    std::vector<std::string> names(paths.size());
    std::ranges::transform(paths, names.begin(), validUtf8);
    contents.setSeries(std::move(names), series);

    const Hdf5DataSet data(root.open(paths[series]));
    std::optional<std::string> letters =
        axes.empty() ? statedAxes(data.object(), data.shape()) : fitAxes(axes, data.shape());
    if (!letters && !axes.empty()) {
        return {};
    }
    if (!letters) {
        letters = guessedAxes(data.shape());
        if (!letters) {
            throw cannotRead(file, quote(data.object().name()) + " has more than five dimensions");
        }
        contents.assumedAxes = assumedHdf5Axes(*letters, data.shape());
    }
    describeHdf5(root, paths[series], data, *letters, contents);
    return Hdf5Stack{std::move(contents), *letters + paths[series], data.layout(), *letters};
}

}  // namespace voxkiln
