#include <tiff.h>

#include <algorithm>
#include <cmath>

#include "core/formats/limits.h"
#include "core/formats/tiff/page_reader.h"
#include "core/formats/tiff/stack.h"
#include "core/formats/tiff/tiff.h"

namespace voxkiln {
namespace {

/// The copy of `page` at `level`, which counts from 1.
TiffPage reducedPage(const TiffBytes& file, const TiffPage& page, std::uint64_t level) {
    const std::vector<std::uint64_t> offsets =
        TiffDirectory(file, page.directory).numbers(TIFFTAG_SUBIFD, level - 1, 1);
    TiffPage reduced = describePage({file, offsets.empty() ? 0 : offsets.front()});
    reduced.file = page.file;
    return reduced;
}

/// Whether it shows the same field as `full`, with fewer pixels than `finer`.
bool isCoarserLevel(const TiffPage& page, const PageFormat& finer, const PageFormat& full) {
    PageFormat format = page.format;
    const double width = format.width;
    const double height = format.height;
    // Each side may have been rounded by up to a pixel.
    const bool sameAspect =
        std::abs(width * full.height - height * full.width) <= 1.0 * full.width + full.height;
    const bool smaller = format.width <= finer.width && format.height <= finer.height && format != finer;
    format.width = full.width;
    format.height = full.height;
    return sameAspect && smaller && format == full && page.complete && page.unsupported == nullptr;
}

/// The levels of a pyramid, which every page lists as its subdirectories. Only the first and the last page
/// are looked at now.
std::vector<Shape> coarserLevelsOf(const TiffStack& stack) {
    const std::uint64_t count =
        std::min(std::ranges::min_element(stack.pages, {}, &TiffPage::subDirectories)->subDirectories,
                 std::uint64_t{kMostStoredLevels});
    const auto reduced = [&](const TiffPage& page, std::uint64_t level) {
        return reducedPage(TiffBytes(stack.files[page.file]), page, level);
    };
    const PageFormat& full = stack.pages.front().format;
    PageFormat finer = full;
    std::vector<Shape> levels;
    try {
        while (levels.size() < count) {
            const TiffPage first = reduced(stack.pages.front(), levels.size() + 1);
            const TiffPage last = reduced(stack.pages.back(), levels.size() + 1);
            if (!isCoarserLevel(first, finer, full) || last.format != first.format || !last.complete) {
                break;
            }
            finer = first.format;
            Shape& shape = levels.emplace_back(stack.shape());
            shape.space = {shape.space[kZ], finer.height, finer.width};
        }
    } catch (const FileError&) {
        return levels;  // the others serve as well, only more slowly
    }
    return levels;
}

FileContents contentsOfStack(const std::filesystem::path& named, const TiffStack& stack) {
    const TiffPage& first = stack.pages.front();
    FileContents contents = stack.contents;
    contents.shape = stack.shape();
    contents.dtype = *first.format.dtype();
    contents.coarserLevels = coarserLevelsOf(stack);
    contents.storedAxes = stack.grid.order + "YX";
    if (first.format.samples > 1 && PageGrid(stack.grid).along(stack.sampleAxis) == 1) {
        std::erase(contents.storedAxes, stack.sampleAxis);
        contents.storedAxes.insert(first.planar ? 2 : 4, 1, stack.sampleAxis);
    }
    contents.companions.insert(contents.companions.end(), stack.files.begin(), stack.files.end());
    std::erase(contents.companions, named);

    if (std::ranges::all_of(contents.channelNames, &std::string::empty)) {
        contents.channelNames.clear();
    }
    // White throughout is what programs write when nobody has chosen, and would not tell channels apart.
    auto& colours = contents.channelColours;
    constexpr Colour kWhite{255, 255, 255};
    if (std::ranges::all_of(colours, [&](const auto& colour) { return !colour || colour == kWhite; })) {
        colours.clear();
    }
    if (colours.empty() && first.rgb && stack.sampleAxis == 'C' && stack.grid.c == 1) {
        colours = {Colour{255, 0, 0}, Colour{0, 255, 0}, Colour{0, 0, 255}};
        colours.resize(first.format.samples);
    }
    return contents;
}

class TiffSource final : public FileSource {
public:
    TiffSource(const std::filesystem::path& named, const std::string& variant, TiffStack stack)
        : FileSource(named, variant, contentsOfStack(named, stack)),
          stack_(std::move(stack)),
          reader_(stack_.files, stack_.pages.front()) {}

private:
    TiffPage pageAt(std::int64_t number, int level) const {
        const TiffPage& page = stack_.pages[number];
        if (level == 0) {
            return page;
        }
        const std::shared_ptr<const TiffBytes> file = reader_.open(page);
        TiffPage reduced = reducedPage(*file, page, level);
        const Index3& size = contents().coarserLevels[level - 1].space;
        if (!isCoarserLevel(reduced, page.format, page.format) || reduced.format.height != size[kY] ||
            reduced.format.width != size[kX]) {
            throw cannotRead(file->path(), "its reduced copies are incomplete or damaged");
        }
        return reduced;
    }

    /// The number of the page that holds a plane, and which of its samples that is.
    std::pair<std::int64_t, std::int64_t> placeOf(Frame frame, std::int64_t z) const {
        const std::int64_t samples = stack_.pages.front().format.samples;
        PageGrid at{frame.t, frame.c, z};
        const std::int64_t sample = at.along(stack_.sampleAxis) % samples;
        at.along(stack_.sampleAxis) /= samples;
        return {stack_.grid.indexOf(at.t, at.c, at.z), sample};
    }

    std::vector<std::filesystem::path> companionsOf(Frame frame, const Box3& box,
                                                    int /*level*/) const override {
        std::vector<std::filesystem::path> files;
        std::optional<std::uint32_t> previous;
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end && !contents().companions.empty(); ++z) {
            if (const std::uint32_t file = stack_.pages[placeOf(frame, z).first].file; file != previous) {
                files.push_back(stack_.files[file]);
                previous = file;
            }
        }
        return files;
    }

    void readVoxels(Frame frame, const Box3& box, int level, std::span<std::byte> out) const override {
        const std::size_t planeBytes = out.size() / box[kZ].size();
        const bool holdsHalves = stack_.pages.front().format.holdsHalves();
        const auto planeAt = [&](std::int64_t z) {
            return out.subspan((z - box[kZ].begin) * planeBytes, planeBytes);
        };
        std::map<std::int64_t, PageRequest> requests;
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
            const auto [number, sample] = placeOf(frame, z);
            if (stack_.pages[number].isBlank) {
                std::ranges::fill(planeAt(z), std::byte{0});
                continue;
            }
            PageRequest& request = requests[level * stack_.grid.count() + number];
            if (request.samples.empty()) {
                request.page = pageAt(number, level);
            }
            request.samples.emplace_back(sample, planeAt(z).first(holdsHalves ? planeBytes / 2 : planeBytes));
        }
        reader_.read(requests, box[kY], box[kX]);
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
            if (holdsHalves) {
                widenHalves(planeAt(z));
            }
            if (const TiffPage& page = stack_.pages[placeOf(frame, z).first];
                page.isOffset && !page.isBlank) {
                for (std::size_t high = std::endian::native == std::endian::little ? 1 : 0; high < planeBytes;
                     high += 2) {
                    planeAt(z)[high] ^= std::byte{0x80};
                }
            }
        }
    }

    TiffStack stack_;
    PageReader reader_;
};

}  // namespace

std::unique_ptr<FileSource> openTiffStack(const std::filesystem::path& named, const std::string& variant,
                                          TiffStack stack) {
    return std::make_unique<TiffSource>(named, variant, std::move(stack));
}

std::unique_ptr<FileSource> openTiff(const std::filesystem::path& path, const OpenOptions& options) {
    return openTiffStack(path, std::to_string(options.series),
                         readTiffStack(TiffFile(path, options.reach), options.series));
}

}  // namespace voxkiln
