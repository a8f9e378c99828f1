#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace voxkiln {

enum class InflateUpTo {
    End,   ///< of the stream, which proves its checksum
    Full,  ///< only until `out` is full
};

/// Fills `out` from the gzip or zlib data at `offset`, after passing over `skip` inflated bytes. Throws
/// FileError if the data is damaged or too short, which ITK's MetaImage and NIfTI readers let pass.
void inflateFile(const std::filesystem::path& path, std::uint64_t offset, std::uint64_t skip,
                 std::span<std::byte> out, InflateUpTo upTo = InflateUpTo::End);

}  // namespace voxkiln
