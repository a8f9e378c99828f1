#pragma once

#include <bit>
#include <functional>
#include <memory>
#include <optional>

#include "core/formats/file_source.h"

namespace voxkiln {

struct ArrayHeader {
    std::vector<std::int64_t> sizes;  ///< x, y, z, then further axes
    std::int64_t components = 1;      ///< interleaved
    DType dtype = DType::UInt8;
    std::endian byteOrder = std::endian::native;  ///< in the file
};

/// Where and how a file keeps its one array, whose axes are FileContents::storedAxes.
struct ArrayStorage {
    std::filesystem::path file;
    std::uint64_t offset = 0;
    std::endian byteOrder = std::endian::native;
    /// Fills the whole array, on first use. If unset, the array lies at `offset` as it is and is read by box.
    std::function<void(std::span<std::byte>)> decode;

    /// Voxels are `stored * slope + intercept`.
    struct Scaling {
        DType stored = DType::UInt8;
        double slope = 1;
        double intercept = 0;
    };
    std::optional<Scaling> scaling;
    /// In place of `decode`: a deflate stream lies at `offset`, and the array starts this far into it.
    std::optional<std::uint64_t> inStream;
    bool holdsHalves = false;  ///< 16-bit floats, which become float32

    static ArrayStorage deflated(const std::filesystem::path& file, std::uint64_t offset, std::uint64_t skip,
                                 std::endian byteOrder);
};

/// Shape, type and axes. `axes` names the header's axes, fastest first; components are channels.
FileContents arrayContents(const std::filesystem::path& path, const ArrayHeader& header,
                           const std::string& axes = "XYZTC");

/// Throws FileError if the file is too short for an array that is read by box.
std::unique_ptr<FileSource> openArray(const std::filesystem::path& path, const FileContents& contents,
                                      ArrayStorage storage);

}  // namespace voxkiln
