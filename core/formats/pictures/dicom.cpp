// A DICOM series is a file for each slice, whose names say nothing. Their positions give the order.

#include <numeric>

#include "core/formats/acquisition/stated_times.h"
#include "core/formats/array/array_place.h"
#include "core/formats/limits.h"
#include "core/formats/pictures/pictures.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// Of the pixel size or the step, for positions that were rounded.
constexpr double kDicomTolerance = 0.05;

double heightOfSlice(const PictureFile& file) {
    const ItkImage& image = file.image;
    return std::inner_product(image.origin.begin(), image.origin.end(), image.directions.at(2).begin(), 0.0);
}

/// A localiser may share its series' number, but not its direction.
std::string dicomSeriesKey(const PictureFile& file) {
    std::string key = file.tag("0020|000e");
    for (const double part : file.image.directions.at(2)) {
        key += " " + std::to_string(std::llround(100 * part));
    }
    return key;
}

double secondsOfSlice(const PictureFile& file) {
    std::string time = file.tag("0008|0032");
    if (time.size() < 6) {
        return NAN;
    }
    return secondsOfDate(join({file.tag("0008|0022"), time.insert(4, ":").insert(2, ":")}, " "));
}

/// By height, and at each height in the order of taking.
std::vector<std::vector<PictureFile>> slicesByHeight(std::vector<PictureFile> files) {
    std::ranges::stable_sort(files, {}, heightOfSlice);
    std::vector<std::vector<PictureFile>> heights;
    for (PictureFile& file : files) {
        if (heights.empty() || heightOfSlice(file) - heightOfSlice(heights.back().front()) >
                                   kDicomTolerance * file.image.steps[0]) {
            heights.emplace_back();
        }
        heights.back().push_back(std::move(file));
    }
    for (std::vector<PictureFile>& repeats : heights) {
        std::ranges::stable_sort(repeats, {},
                                 [](const PictureFile& file) { return parseInteger(file.tag("0020|0013")); });
    }
    return heights;
}

/// Returns whether the slices lie evenly.
bool requireEvenSlices(const fs::path& named, const std::vector<std::vector<PictureFile>>& heights,
                       bool allowGaps, FileContents& contents) {
    std::vector<double> steps;
    for (std::size_t z = 1; z < heights.size(); ++z) {
        if (heights[z].size() != heights[0].size()) {
            throw cannotRead(named, "the place of " + quotePath(heights[z][0].path.filename()) + " has " +
                                        std::to_string(heights[z].size()) + " files, and that of " +
                                        quotePath(heights[0][0].path.filename()) + " has " +
                                        std::to_string(heights[0].size()) +
                                        ", so some are missing or double");
        }
        steps.push_back(heightOfSlice(heights[z][0]) - heightOfSlice(heights[z - 1][0]));
    }
    const auto widest = std::ranges::max_element(steps);
    if (steps.empty() || *widest <= (1 + 2 * kDicomTolerance) * std::ranges::min(steps)) {
        return true;
    }
    const std::string where = quotePath(heights[widest - steps.begin()][0].path.filename());
    if (!allowGaps) {
        const FileError cause =
            cannotRead(named, "its slices lie unevenly, so one may be missing after " + where);
        throw GapError(cause.what(), Remedy::AllowGaps, "restore the file");
    }
    contents.notices.push_back("The slices lie unevenly, most of all after " + where +
                               ". They are taken as neighbours, and the z step as unknown.");
    return false;
}

ArrayPlace dicomPlace(const PictureFile& first, const PictureFile& last, std::int64_t slices, bool isEven) {
    const ItkImage& image = first.image;
    // Where a file has no size, ITK gives 1.
    if (first.tag("0028|0030").empty() && image.steps[0] == 1 && image.steps[1] == 1) {
        return {};
    }
    ArrayAxes axes{.vectors = image.directions, .origin = image.origin};
    for (std::size_t component = 0; component < kAxes.size(); ++component) {
        for (std::size_t axis = 0; axis < kAxes.size(); ++axis) {
            axes.vectors[axis][component] *= image.steps[axis];
        }
        if (slices > 1) {  // which also gives the shear of a tilted gantry
            axes.vectors[2][component] =
                (last.image.origin[component] - image.origin[component]) / static_cast<double>(slices - 1);
        }
    }
    ArrayPlace place{.toWorld = axes.toWorld("XYZTC"), .unit = "mm", .isStated = true};
    for (const Axis axis : kAxes) {
        if (axis != kZ || (slices > 1 ? isEven : image.header.sizes[2] > 1)) {
            place.steps[axis] = tidyNumber(place.toWorld.steps()[axis], 7);
        }
    }
    return place;
}

}  // namespace

std::unique_ptr<FileSource> openDicomSeries(const fs::path& named, const std::vector<fs::path>& files,
                                            const OpenOptions& options) {
    FileContents contents{.siblings = files};
    std::vector<std::vector<PictureFile>> all;
    std::map<std::string, std::size_t> numberOfKey;
    for (const fs::path& path : files) {
        contents.stamps.note(path);
        PictureFile file = PictureFile::describe(path, ItkReader::Dicom);
        if (file.image.steps.size() != kAxes.size() || !std::isfinite(heightOfSlice(file))) {
            throw cannotRead(path, "its position is damaged");
        }
        // A file of many frames is a stack of its own.
        const std::string key = file.image.header.sizes[2] > 1 ? pathToUtf8(path) : dicomSeriesKey(file);
        const std::size_t number = numberOfKey.emplace(key, all.size()).first->second;
        all.resize(numberOfKey.size());
        all[number].push_back(std::move(file));
    }
    std::ranges::stable_sort(all, std::greater(), &std::vector<PictureFile>::size);
    requireSeries(named, options.series, all.size());
    std::vector<std::string> names;
    for (const std::vector<PictureFile>& series : all) {
        const std::string own = series.front().tag("0008|103e");
        names.push_back(shortenedName(own.empty() ? pathToUtf8(series.front().path.filename()) : own));
    }
    contents.setSeries(std::move(names), options.series);

    const std::vector<std::vector<PictureFile>> heights = slicesByHeight(std::move(all[options.series]));
    const bool isEven = requireEvenSlices(named, heights, options.allowGaps, contents);
    Index3 grid{std::ssize(heights.front()), 1, std::ssize(heights)};
    std::vector<PictureFile> ordered;
    std::vector<double> stamps;
    for (std::int64_t t = 0; t < grid[0]; ++t) {
        stamps.push_back(secondsOfSlice(heights.front()[t]));
        std::ranges::transform(heights, std::back_inserter(ordered),
                               [t](const auto& repeats) { return repeats[t]; });
    }
    dicomPlace(heights.front().front(), heights.back().front(), grid[2], isEven).addTo(contents, "");
    if (grid[0] > 1 && grid[2] == 1 && !contents.world) {
        std::swap(grid[0], grid[2]);
        contents.assumedAxes =
            "The files do not say where they lie, so they are taken as Z in the order of their numbers.";
    } else if (grid[0] > 1) {
        contents.timing = statedTiming(std::move(stamps));
        contents.assumedAxes = "The files that lie in one place are taken as time points.";
    }
    return openPictureGrid(named, options.series, std::move(ordered), grid, std::move(contents));
}

}  // namespace voxkiln
