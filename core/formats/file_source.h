#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <functional>
#include <map>
#include <mutex>
#include "core/base/error.h"
#include "core/store/file_stamps.h"
#include "core/store/paths.h"
#include "core/volume/source.h"

namespace voxkiln {

/// What a reader has learnt from a file's metadata.
struct FileContents {
    Shape shape;
    DType dtype = DType::UInt8;
    Spacing spacing;
    std::vector<std::string> channelNames;
    /// The five letters in the file's own order, slowest first, such as "TZYXC" for interleaved colours.
    std::string storedAxes = "TCZYX";
    std::string assumedAxes;  ///< a notice, if the file does not say what its axes are
    std::vector<std::string> notices;
    std::vector<std::optional<Colour>> channelColours;
    std::vector<Shape> coarserLevels;
    std::vector<std::string> seriesNames;
    std::vector<std::filesystem::path> companions;  ///< the files that are read beside the named one
    std::vector<std::filesystem::path> siblings;    ///< of the same acquisition; not read, but as precious
    std::string provenance;
    PerChannel<Content> content;
    PerChannel<Optics> optics;
    std::optional<World> world;
    Spacing spacingWithoutUnit;  ///< where the file has numbers but no unit; `spacing` is then unknown
    Timing timing;
    Recorded recorded;
    Index3 chunk{};  ///< z, y, x of what is decoded at once, if the file is a grid of chunks

    /// A reader may note a companion before it reads it. All others are noted when the source is made.
    FileStamps stamps;
    std::vector<std::string> noticesOfLayout;  ///< as in Origin

    /// Records the file's series, if there are several, and a notice of which one this is.
    void setSeries(std::vector<std::string> names, int series);
    /// Sets `world` from a map of voxel indices. The voxel size must be set first.
    World& placeAt(const Placement& toWorld);
    /// Leaves out what does not fit the shape.
    VolumeInfo describe() const;
};

/// The base of every format's reader. It gives no voxels from a file that has changed since it was opened.
class FileSource : public Source {
public:
    const VolumeInfo& info() const final { return info_; }
    std::string identity() const final { return identity_; }
    std::vector<std::string> notices() const final;
    std::vector<Shape> levels() const final;
    Origin origin() const final;
    const FileContents& contents() const { return contents_; }
    void addNotice(std::string notice) { contents_.notices.push_back(std::move(notice)); }

    Tiles tiles(std::int64_t expected) const final;
    using TileLister = std::function<Tiles(const FileSource&, std::int64_t expected)>;
    void setTileLister(TileLister lister) { tileLister_ = std::move(lister); }
    /// The tiles that the reader has laid into this stack, each by itself.
    virtual std::vector<std::unique_ptr<FileSource>> openMosaicTiles() const { return {}; }

protected:
    /// `path` is a file or folder that exists.
    /// `variant` tells apart the stacks that one file can yield. Throws FileError for an impossible shape.
    FileSource(const std::filesystem::path& path, const std::string& variant, FileContents contents);

private:
    /// As Source::readFrame.
    virtual void readVoxels(Frame frame, const Box3& box, int level, std::span<std::byte> out) const = 0;
    /// Those that the box depends on. A reader that can have thousands narrows them down.
    virtual std::vector<std::filesystem::path> companionsOf(Frame frame, const Box3& box, int level) const;

    void readFrame(Frame frame, const Box3& box, int level, std::span<std::byte> out) const final;
    void requireUnchanged(std::span<const std::filesystem::path> files) const;

    std::filesystem::path path_;
    FileContents contents_;
    VolumeInfo info_;
    std::string identity_;
    mutable std::mutex changeMutex_;
    /// Stays set even if the old file comes back, because a cache may by then hold voxels of the other.
    mutable std::filesystem::path changedFile_;
    TileLister tileLister_;
    mutable std::mutex tileMutex_;
    mutable std::map<std::int64_t, Tiles> tilesByExpected_;
};

/// For a file that promises more planes than it has.
FileError missingPlanes(const std::filesystem::path& path, std::uint64_t present, std::uint64_t promised);
/// Throws FileError unless `shape` is within the limits of a volume.
void requireValidShape(const std::filesystem::path& path, const Shape& shape);
/// Throws UsageError unless the file's `count` series include `series`.
void requireSeries(const std::filesystem::path& path, int series, std::size_t count);

/// Whether a file's map from voxel indices is finite and flattens nothing.
bool isUsablePlacement(const Placement& placement);

/// The length of the axis with this capital letter.
std::int64_t& axisLength(Shape& shape, char letter);

}  // namespace voxkiln
