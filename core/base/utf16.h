#pragma once

#include <bit>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace voxkiln {

/// As UTF-8, or nothing if it is malformed. An odd last byte is left out.
std::optional<std::string> decodeUtf16(std::span<const std::byte> bytes, std::endian order);
/// The bytes, in the host's order. Malformed UTF-8 is read as validUtf8 reads it.
std::string encodeUtf16(std::string_view text);

}  // namespace voxkiln
