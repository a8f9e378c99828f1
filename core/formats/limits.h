#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/text.h"

// The limits that several readers share. docs/reference/limits.md states them all.

namespace voxkiln {

/// Of one block that is read whole: a description, a document or an index.
inline constexpr std::uint64_t kLargestMetadataBlock = 256 << 20;
inline constexpr std::size_t kMostStoredLevels = 32;
/// Of an array in a file, where all but five must have length 1 or count series.
inline constexpr std::size_t kMostStoredDimensions = 32;

// No data shrinks by more, so a header that promises more is false.
inline constexpr std::uint64_t kBestDeflateRatio = 1032;
inline constexpr std::uint64_t kBestZstdRatio = 1 << 15;

/// For a name that is repeated in many series or channels.
inline std::string shortenedName(std::string_view name) {
    constexpr std::size_t kLongestRepeatedName = 200;
    std::size_t length = std::min(name.size(), kLongestRepeatedName);
    while (length > 0 && length < name.size() && (name[length] & 0xC0) == 0x80) {
        --length;  // not within a letter
    }
    return validUtf8(name.substr(0, length));
}

}  // namespace voxkiln
