#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "core/volume/dtype.h"

// ITK's ImageIO classes, behind plain types so that one file includes ITK. Failures throw FileError.

namespace voxkiln {

enum class ItkFormat { Nrrd, MetaImage };

struct ItkHeader {
    std::vector<std::int64_t> sizes;  ///< x, y, z, then further axes
    std::vector<double> steps;        ///< for the same axes, in no particular unit
    std::int64_t components = 1;      ///< interleaved
    DType dtype = DType::UInt8;
    std::endian byteOrder = std::endian::native;  ///< in the file; ITK reports it for NRRD only
};

/// If `standIn` is given, that is read, and `path` only names the file in errors.
ItkHeader readItkHeader(ItkFormat format, const std::filesystem::path& path,
                        const std::filesystem::path& standIn = {});
/// Fills `out` with the whole array, in the host's byte order.
void readItkVoxels(ItkFormat format, const std::filesystem::path& path, std::span<std::byte> out,
                   const std::filesystem::path& standIn = {});

}  // namespace voxkiln
