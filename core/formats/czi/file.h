#pragma once

#include <array>
#include <map>
#include <memory>

#include "core/formats/records.h"

// A CZI file is a row of segments. Its voxels are in sub-blocks, which a directory lists.

namespace voxkiln {

/// The dimensions of which each combination is a series: scene, block, view, illumination, rotation, phase.
inline constexpr std::string_view kCziSeriesDimensions = "SBVIRH";

struct CziPixel {
    DType dtype;
    std::int64_t samples;  ///< 1, or blue, green, red and perhaps alpha
};

/// Where a sub-block lies along T, C or Z. Most hold one plane.
struct CziSpan {
    std::int32_t start = 0;
    std::int32_t size = 1;
    std::int32_t stride = 0;  ///< in planes
};

/// Likewise for Y or X, where a sub-block may be stored at another resolution.
struct CziSide {
    std::int32_t start = 0;
    std::int32_t size = 0;
    std::int32_t stored = 0;

    double scale() const { return static_cast<double>(stored) / size; }
};

/// A sub-block, as the directory describes it.
struct CziBlock {
    std::uint64_t position = 0;
    std::int32_t filePart = 0;
    std::int32_t pixelType = 0;
    std::int32_t compression = 0;
    bool pyramid = false;
    CziSpan t, c, z;
    CziSide y, x;
    std::int32_t planes = 1;
    std::int32_t tile = 0;  ///< a higher one lies on top
    std::array<std::int32_t, kCziSeriesDimensions.size()> series{};
};

class CziFile {
public:
    /// Where a sub-block's pixels are stored.
    struct Data {
        std::shared_ptr<const RecordFile> file;
        std::uint64_t offset = 0;
        std::uint64_t size = 0;
        std::uint64_t xmlBytes = 0;  ///< of its own XML, which lies just before
    };

    explicit CziFile(const std::filesystem::path& path);

    const RecordFile& records() const { return *file_; }
    std::vector<CziBlock> readDirectory() const;
    /// Empty if there is none.
    std::vector<std::byte> readXml() const;
    /// In seconds, one for each time point. Empty if there are none, or they are damaged.
    std::vector<double> readTimeStamps() const;

    CziPixel pixelOf(const CziBlock& block) const;
    /// Throws FileError unless we can decode the block and its file is there. Returns that file.
    const std::filesystem::path& requireReadable(const CziBlock& block);

    // For blocks that have passed that check, from many threads at once.

    const std::filesystem::path& pathOf(const CziBlock& block) const;
    Data locate(const CziBlock& block) const;
    /// Empty if the block is damaged, which is an error only once its voxels are read.
    std::vector<std::byte> readXml(const CziBlock& block) const;
    std::vector<std::byte> decode(const CziBlock& block) const;

private:
    std::uint64_t decodedBytes(const CziBlock& block) const;
    std::filesystem::path findPart(std::int32_t number) const;

    struct Header {
        std::string primaryGuid;
        std::int32_t part = 0;
        std::uint64_t directory = 0;
        std::uint64_t metadata = 0;
        std::uint64_t attachments = 0;
    };
    static Header readHeader(const RecordFile& file);

    std::shared_ptr<const RecordFile> file_;
    Header header_;
    struct Part {
        std::filesystem::path path;
        std::uint64_t size = 0;
    };
    std::map<std::int32_t, Part> otherParts_;
};

}  // namespace voxkiln
