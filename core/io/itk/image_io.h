#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "core/volume/dtype.h"

// ITK's NRRD reader, behind plain types so that one file includes ITK. Failures throw FileError.

namespace voxkiln {

struct ArrayHeader {
    std::vector<std::int64_t> sizes;  ///< x, y, z, then further axes
    std::vector<double> steps;        ///< for the same axes, in no particular unit
    std::int64_t components = 1;      ///< interleaved
    DType dtype = DType::UInt8;
    std::endian byteOrder = std::endian::native;  ///< in the file
};

/// If `standIn` is given, that is read, and `path` only names the file in errors.
ArrayHeader readItkHeader(const std::filesystem::path& path, const std::filesystem::path& standIn = {});
/// Fills `out` with the whole array, in the host's byte order.
void readItkVoxels(const std::filesystem::path& path, std::span<std::byte> out,
                   const std::filesystem::path& standIn = {});

}  // namespace voxkiln
