#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/file_source.h"
#include "core/formats/tiff/file.h"

// How the pages of a TIFF make up a stack. Each dialect of TIFF says so in its own way.

namespace voxkiln {

/// How many pages lie along each axis.
struct PageGrid {
    std::int64_t t = 1;
    std::int64_t c = 1;
    std::int64_t z = 1;
    std::string order = "TCZ";  ///< slowest first

    std::int64_t count() const { return t * c * z; }
    std::int64_t indexOf(std::int64_t atT, std::int64_t atC, std::int64_t atZ) const;
    std::int64_t& along(char axis) { return axis == 'T' ? t : axis == 'C' ? c : z; }
};

struct TiffStack {
    PageGrid grid;
    std::vector<TiffPage> pages;  ///< as many as the grid has, in its order
    char sampleAxis = 'C';        ///< along which the samples of a page lie
    /// Those that hold the pages. A dialect may leave it empty for the file that it was given.
    std::vector<std::filesystem::path> files;
    bool partOfSet = false;  ///< the metadata describes several files, perhaps as other series
    FileContents contents;   ///< but for shape, type, levels and stored axes, which follow from the above
    std::string note;        ///< our own, in a file that we wrote
    StatedGrid statedGrid;   ///< the standard fields beside that note
    /// When the first plane was taken, in seconds since 1970. It orders a folder's files in time.
    std::optional<double> date;

    /// The shape of the stack.
    Shape shape() const;
};

/// Reads the file in its own dialect. Throws FileError unless all pages are there and can be decoded.
TiffStack readTiffStack(const TiffFile& file, int series);
/// Throws FileError, which names `path`, unless all pages are there, alike, and can be decoded.
void requireReadable(const std::filesystem::path& path, const TiffStack& stack);
/// For a readable stack: checks its optics against its voxel type, and applies our note.
void completeContents(TiffStack& stack);
/// `named` is what the user opened, and `variant` tells apart the stacks that it can yield.
std::unique_ptr<FileSource> openTiffStack(const std::filesystem::path& named, const std::string& variant,
                                          TiffStack stack);

// Each of these gives nothing if the file is of another dialect.
std::optional<TiffStack> readOmeStack(const TiffFile& file, int series);
std::optional<TiffStack> readMicroManagerStack(const TiffFile& file, int series);
std::optional<TiffStack> readNdTiffStack(const TiffFile& file, int series);
std::optional<TiffStack> readScanImageStack(const TiffFile& file, int series);
std::optional<TiffStack> readLsmStack(const TiffFile& file, int series);
std::optional<TiffStack> readMetaSeriesStack(const TiffFile& file, int series);
std::optional<TiffStack> readStkStack(const TiffFile& file, int series);
std::optional<TiffStack> readImageJStack(const TiffFile& file, int series);
std::optional<TiffStack> readShapedStack(const TiffFile& file, int series);

/// Fills in what Micro-Manager, if it wrote the file, knows and `stack` lacks.
void addMicroManagerSummary(const TiffFile& file, TiffStack& stack);

/// Pages of one size and type form a series, along Z.
TiffStack readPlainStack(const TiffFile& file, int series);
TiffStack readPlainStack(const TiffFile& file, int series, const std::vector<TiffPage>& pages);

/// Fills the stack with the pages of an acquisition, by t, c and z. Its grid is what was planned, and becomes
/// what TakenPlanes makes of that.
void placeTakenPages(const std::filesystem::path& path, const std::map<Index3, TiffPage>& taken,
                     TiffStack& stack);

/// The pages that are not thumbnails.
std::vector<TiffPage> imagePages(const TiffFile& file);
/// `count` pages whose data follow that of `first`, with no directories of their own.
std::vector<TiffPage> pagesBehind(const TiffFile& file, TiffPage first, std::int64_t count);
/// Throws FileError unless the grid is within the limits of a TIFF.
void requireValidGrid(const std::filesystem::path& path, const PageGrid& grid);
/// The pixel size along y or x from the resolution tags, whatever their unit.
std::optional<double> pixelSize(const TiffFile& file, Axis axis);
/// In micrometres, by the unit that the tags name. Nothing if they hold a setting for print, such as 72 dpi.
std::optional<double> taggedPixelSize(const TiffFile& file, Axis axis);
/// Such as "512 x 640 uint16".
std::string describeFormat(const PageFormat& format);

}  // namespace voxkiln
