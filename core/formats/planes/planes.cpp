#include "core/formats/planes/planes.h"

#include <algorithm>
#include <regex>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/pictures/pictures.h"
#include "core/formats/planes/acquisition.h"
#include "core/formats/planes/arrangement.h"
#include "core/formats/planes/plate_index.h"
#include "core/formats/tiff/tiff.h"
#include "core/formats/zarr/zarr.h"
#include "core/store/glob.h"

namespace voxkiln {

struct FolderSurvey {
    FileSeries found;
    mutable std::map<std::filesystem::path, PlateIndex> plateOfFolder;  ///< each is read when first needed
};

namespace {

namespace fs = std::filesystem;

std::vector<fs::path> tiffsAmong(std::vector<fs::path> files) {
    std::erase_if(files, [](const fs::path& file) {
        std::error_code ignored;
        return !hasTiffExtension(file) || fs::is_directory(file, ignored) ||
               lowercase(pathToUtf8(file.filename())).find("_thumb") != std::string::npos;
    });
    return files;
}

/// Its own, or else those in the subfolders where plate readers and Micro-Magellan keep them.
std::vector<fs::path> tiffsOfFolder(const fs::path& folder, int depth = 0) {
    static const std::regex kHoldsPlanes("images|full resolution|timepoint_[0-9]+|zstep_[1-9][0-9]*");
    const std::vector<fs::path> entries = listFolder(folder);
    std::vector<fs::path> below;
    for (const fs::path& entry : entries) {
        if (std::error_code ignored;
            depth < 2 && fs::is_directory(entry, ignored) &&
            std::regex_match(lowercase(pathToUtf8(entry.filename())), kHoldsPlanes)) {
            std::ranges::move(tiffsOfFolder(entry, depth + 1), std::back_inserter(below));
        }
    }
    // Beside its ZStep folders, an ImageXpress keeps their projections.
    const std::vector<fs::path> own = tiffsAmong(entries);
    return own.empty() || (depth > 0 && !below.empty()) ? below : own;
}

std::string describeStack(const TiffStack& stack) {
    const Shape shape = stack.shape();
    const PageGrid& grid = stack.grid;
    return describeFormat(stack.pages.front().format) +
           (grid.count() == 1 ? ""
                              : " in " + formatSize({shape.t, shape.c, shape.space[kZ]}) + " planes (TCZ)");
}

/// Puts the pages of one file where the file lies in `files`, which is a grid of stacks like it.
void addFileToStack(const TiffStack& part, const PageGrid& files, std::int64_t place, TiffStack& whole) {
    const PageGrid& inner = part.grid;
    const std::int64_t firstT = place / files.z / files.c * inner.t;
    const std::int64_t firstC = place / files.z % files.c * inner.c;
    const std::int64_t firstZ = place % files.z * inner.z;
    for (std::int64_t t = 0; t < inner.t; ++t) {
        for (std::int64_t c = 0; c < inner.c; ++c) {
            for (std::int64_t z = 0; z < inner.z; ++z) {
                TiffPage& page = whole.pages[whole.grid.indexOf(firstT + t, firstC + c, firstZ + z)];
                page = part.pages[inner.indexOf(t, c, z)];
                page.file += static_cast<std::uint32_t>(whole.files.size());
            }
        }
    }
    whole.files.insert(whole.files.end(), part.files.begin(), part.files.end());
}

/// A file's own names and colours go before what its name says.
void addFileChannels(const TiffStack& part, const std::string& fromName, FileContents& contents) {
    const std::int64_t channels = part.shape().c;
    const FileContents& own = part.contents;
    for (std::int64_t c = 0; c < channels; ++c) {
        const std::string name = std::ssize(own.channelNames) == channels ? own.channelNames[c] : "";
        contents.channelNames.push_back(name.empty() && channels == 1 ? validUtf8(fromName) : name);
        contents.channelColours.push_back(std::ssize(own.channelColours) == channels ? own.channelColours[c]
                                                                                     : std::nullopt);
    }
}

TiffStack joinFiles(const fs::path& named, const NamedFiles& files, const OpenOptions& options) {
    const TiffStack first = readTiffStack(TiffFile(files.front().path, options.reach), 0);
    const Shape inner = first.shape();
    const FileArrangement arrangement =
        arrangeFiles(named, files, std::string(inner.t == 1 ? "T" : "") + (inner.space[kZ] == 1 ? "Z" : ""),
                     options.allowGaps);
    const PageGrid& grid = arrangement.grid;
    TiffStack whole{.grid = {grid.t * first.grid.t, grid.c * first.grid.c, grid.z * first.grid.z},
                    .sampleAxis = first.sampleAxis};
    requireValidGrid(named, whole.grid);
    whole.pages.resize(whole.grid.count());
    FileContents& contents = whole.contents;
    contents.spacing = first.contents.spacing;
    contents.assumedAxes = std::string(trim(arrangement.assumedAxes + " " + first.contents.assumedAxes));
    contents.notices = arrangement.notices;
    if (!arrangement.assumedAxes.empty() && first.contents.assumedAxes.empty()) {
        contents.noticesOfLayout = {contents.assumedAxes};
    }

    bool sameSpacing = true;
    FolderAcquisition acquisition(grid);
    for (std::int64_t place = 0; place < grid.count(); ++place) {
        const fs::path& path = files[arrangement.order[place]].path;
        contents.stamps.note(path);
        const TiffStack part = readTiffStack(TiffFile(path, options.reach), 0);
        if (part.shape() != inner || part.pages.front().format != first.pages.front().format ||
            part.sampleAxis != first.sampleAxis) {
            throw cannotRead(named, "its files differ: " + quotePath(files.front().path.filename()) + " is " +
                                        describeStack(first) + ", and " + quotePath(path.filename()) +
                                        " is " + describeStack(part) +
                                        "; name one file, or a pattern for those that fit");
        }
        addFileToStack(part, grid, place, whole);
        acquisition.add(part, place);
        if (place < grid.c * grid.z && place % grid.z == 0) {
            addFileChannels(part, arrangement.channelNames[place / grid.z], contents);
        }
        sameSpacing = sameSpacing && part.contents.spacing == contents.spacing;
    }
    acquisition.addTo(contents);
    if (!sameSpacing) {
        contents.notices.emplace_back("The files differ in their voxel size; that of the first is used.");
    }
    if (!first.contents.seriesNames.empty()) {
        contents.notices.emplace_back("Each file holds several series, of which the first is used.");
    }
    return whole;
}

TiffStack stackOfFiles(const fs::path& named, const FolderSurvey& survey, const OpenOptions& options) {
    const FileSeries& found = survey.found;
    const int series = options.series;
    // The metadata of a set, such as a Micro-Manager acquisition, knows better than the names.
    const TiffFile first(found.series.front().front().path, options.reach);
    const bool alone = found.series.size() == 1 && found.series.front().size() == 1;
    if (alone || readTiffStack(first, 0).partOfSet) {
        TiffStack stack = readTiffStack(first, series);
        stack.contents.notices.push_back("This is the data set of " + quotePath(first.path().filename()) +
                                         ".");
        return stack;
    }
    const NamedFiles& files = found.choose(named, options);
    TiffStack stack = joinFiles(named, files, options);
    if (!files.front().placeOnPlate.empty()) {
        const fs::path folder = stack.files.front().parent_path();
        if (!survey.plateOfFolder.contains(folder)) {
            survey.plateOfFolder[folder] = PlateIndex::beside(stack.files.front(), options.reach);
        }
        survey.plateOfFolder.at(folder).addTo(stack);
    }
    found.addTo(stack.contents, series);
    return stack;
}

std::unique_ptr<FileSource> openSeriesOfFolder(TiffStack stack, int series) {
    const fs::path named = stack.files.front();
    return openTiffStack(named, "planes " + std::to_string(series), std::move(stack));
}

bool isOurExport(const fs::path& file) {
    try {
        return !readTiffStack(TiffFile(file, Reach::OwnFolder), 0).contents.provenance.empty();
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

bool isFolderOfPlanes(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
        return !isZarr(path);
    }
    // Brackets may also be in the name of a data set within a file.
    fs::path existing = path;
    while (existing.has_relative_path() && !fs::exists(existing, ignored)) {
        existing = existing.parent_path();
    }
    return isPattern(path) && !fs::is_regular_file(existing, ignored) && !isZarr(path);
}

std::unique_ptr<FileSource> openPlanes(const fs::path& path, const OpenOptions& options) {
    if (options.survey != nullptr && *options.survey) {
        return openSeriesOfFolder(stackOfFiles(path, **options.survey, options), options.series);
    }
    const std::vector<fs::path> matches = isPattern(path) ? expandGlob(path) : listFolder(path);
    const std::vector<fs::path> tiffs = isPattern(path) ? tiffsAmong(matches) : tiffsOfFolder(path);
#ifdef VOXKILN_ITK
    // A result that was saved among pictures must not take their place.
    if (tiffs.size() < matches.size() / 2 + 1 && std::ranges::all_of(tiffs, isOurExport)) {
        if (std::unique_ptr<FileSource> pictures = openPictureFolder(path, matches, options)) {
            return pictures;
        }
    }
#endif
    if (tiffs.empty()) {
        throw cannotRead(
            path,
            isPattern(path)
                ? "no TIFF file, picture or DICOM slice matches it"
                : "it is a folder without TIFF planes, pictures or DICOM slices; name a file inside it");
    }
    const auto survey = std::make_shared<const FolderSurvey>(FolderSurvey{splitIntoSeries(tiffs)});
    const FileSeries& found = survey->found;
    TiffStack stack = stackOfFiles(path, *survey, options);
    if (options.survey != nullptr) {
        *options.survey = survey;
    }
    // Only the files are inputs, so a result may be saved beside them, and replaced.
    for (const NamedFiles& files : found.series) {
        std::ranges::transform(files, std::back_inserter(stack.contents.siblings), &NumberedName::path);
    }
    for (const NumberedName& stray : found.strays) {
        if (!isOurExport(stray.path)) {
            stack.contents.siblings.push_back(stray.path);
        }
    }
    return openSeriesOfFolder(std::move(stack), options.series);
}

}  // namespace voxkiln
