#pragma once

#include <bit>

#include "core/formats/file_source.h"
#include "core/formats/hdf5/filters.h"
#include "core/formats/open.h"
#include "core/formats/parser_calls.h"

// What the helper tells of an HDF5 file. With that, most voxels are read without the library.

template <class Value>
struct nlohmann::adl_serializer<voxkiln::PerChannel<Value>> {
    static void to_json(json& value, const voxkiln::PerChannel<Value>& given) { value = given.list(1); }
    static void from_json(const json& value, voxkiln::PerChannel<Value>& given) {
        given = voxkiln::PerChannel(value.get<std::vector<Value>>());
    }
};

namespace voxkiln {

/// One number for each dimension of a data set, slowest first.
using Hdf5Extent = std::vector<std::int64_t>;

/// Where a data set is, and how it keeps its values.
struct Hdf5Layout {
    std::vector<std::filesystem::path> files;  ///< on the way of links to it; the last holds it
    std::string path;                          ///< in that file, through no link
    Hdf5Extent shape;
    Hdf5Extent block;  ///< the size that is best read at once: a chunk, if it has chunks
    DType dtype = DType::UInt8;
    std::endian byteOrder = std::endian::native;
    /// Where the values start in the file, if they lie there plain and in one piece.
    std::optional<std::uint64_t> plainOffset;
    bool hasPlainChunks = false;  ///< which undoFilters turns into values of `dtype`
    std::vector<Hdf5Filter> filters;
};

struct Hdf5ChunkPlace {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;          ///< 0 for a chunk that was never written
    std::uint32_t skipped = 0;        ///< as undoFilters takes it
    std::array<std::byte, 8> fill{};  ///< the value of one that was never written
};

/// A resolution of an Imaris file, which has a data set for each frame.
struct ImarisLevel {
    std::string group;
    Index3 size{};
    Hdf5Extent chunk;
};

struct Hdf5Stack {
    FileContents contents;
    std::string variant;  ///< tells the stacks of one file apart
    // Either these two, or else the levels.
    Hdf5Layout dataSet;
    std::string axes;  ///< as ChunkGrid::axes
    std::vector<ImarisLevel> levels;
};

/// The groups of a file of BigDataViewer.
struct BdvListing {
    std::map<std::int64_t, std::string> types;  ///< of each set-up, empty if it names none
    std::vector<std::int64_t> timePoints;
};

/// {file, reach}: a BdvListing, or null for another layout.
inline constexpr const char* kListBdvHdf5 = "list-bdv-hdf5";
/// {file, inner, series, axes, reach}: an Hdf5Stack, or null if the axes do not fit.
inline constexpr const char* kDescribeHdf5 = "describe-hdf5";
/// {file, reach, level, t, c, dtype}: the Hdf5Layout of that frame.
inline constexpr const char* kDescribeImarisFrame = "describe-imaris-frame";
/// {file, path, first, count}: the bytes of an Hdf5ChunkPlace for each of these chunks, in C order.
inline constexpr const char* kLocateHdf5Chunks = "locate-hdf5-chunks";
/// {file, path, index, size, bytes}: that block of a grid of blocks, in the host's byte order, padded at the
/// edge.
inline constexpr const char* kReadHdf5Block = "read-hdf5-block";

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, t, c, space)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placement, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(World, fromSource, fileUnit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, interval, stamps, start)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileContents, shape, dtype, spacing, channelNames, storedAxes, assumedAxes,
                                   notices, channelColours, coarserLevels, seriesNames, companions,
                                   provenance, optics, world, spacingWithoutUnit, timing, chunk)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hdf5Filter, id, name, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hdf5Layout, files, path, shape, block, dtype, byteOrder, plainOffset,
                                   hasPlainChunks, filters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BdvListing, types, timePoints)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImarisLevel, group, size, chunk)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hdf5Stack, contents, variant, dataSet, axes, levels)

}  // namespace voxkiln
