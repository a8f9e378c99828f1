#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/formats/tiff/directory.h"
#include "core/volume/box.h"
#include "core/volume/dtype.h"

namespace voxkiln {

enum class PictureCodec;

/// What the pages of one stack have in common.
struct PageFormat {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint16_t samples = 1;
    std::uint16_t bits = 8;
    std::uint16_t sampleFormat = 1;

    /// Nothing if we have no voxel type for it.
    std::optional<DType> dtype() const;
    bool holdsHalves() const;
    /// Of a page whose samples are whole bytes.
    std::uint64_t bytes() const { return std::uint64_t{width} * height * samples * (bits / 8); }
    bool operator==(const PageFormat&) const = default;
};

/// Where a strip or tile is stored.
struct TiffChunk {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
};

struct TiffPage {
    PageFormat format;
    std::uint32_t file = 0;       ///< its place in TiffStack::files
    std::uint64_t directory = 0;  ///< 0 if it has none of its own
    /// Where the samples start, if they are whole bytes, uncompressed and without gaps.
    std::optional<std::uint64_t> rawOffset;
    std::int64_t chunkWidth = 1;
    std::int64_t chunkHeight = 1;
    std::vector<TiffChunk> correctedChunks;  ///< all of them, if the directory's own list is wrong
    std::uint64_t subDirectories = 0;        ///< which may hold reduced copies
    bool tiled = false;
    bool compressed = false;
    bool planar = false;                ///< each sample has its own plane
    bool rgb = false;                   ///< its first three samples are red, green and blue
    bool thumbnail = false;             ///< a reduced copy, or a mask, of another page
    bool isBlank = false;               ///< it stands for a plane that was not taken, and reads as 0
    bool isOffset = false;              ///< it stores signed values as unsigned ones that are 32768 higher
    bool complete = false;              ///< the file holds all of its data
    const char* unsupported = nullptr;  ///< what we cannot decode about it

    std::int64_t samplesPerChunk() const { return planar ? 1 : format.samples; }
    std::int64_t chunkRowBytes() const {
        return divideRoundingUp(chunkWidth * samplesPerChunk() * format.bits, 8);
    }
    /// The number of the chunk that holds this pixel.
    std::int64_t chunkAt(std::int64_t samplePlane, std::int64_t y, std::int64_t x) const;
    std::int64_t chunkCount() const { return chunkAt(planar ? format.samples : 1, 0, 0); }
    /// Tiles are padded to their full height, but the last strip is not.
    std::int64_t rowsOfChunk(std::int64_t chunk) const;
};

/// Throws FileError if the directory is not that of an image.
TiffPage describePage(const TiffDirectory& directory);
/// Up to `count` of the page's chunks, from the `first` on.
std::vector<TiffChunk> chunksOf(const TiffDirectory& directory, const TiffPage& page, std::int64_t first,
                                std::int64_t count);
/// For the compressions that libtiff lacks.
std::optional<PictureCodec> pictureCodecOf(const TiffDirectory& directory);

/// Sets `rawOffset` and `complete`.
void locateData(const TiffDirectory& directory, TiffPage& page);

}  // namespace voxkiln
