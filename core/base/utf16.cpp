#include "core/base/utf16.h"

#include <utf8.h>

#include "core/base/text.h"

namespace voxkiln {

std::optional<std::string> decodeUtf16(std::span<const std::byte> bytes, std::endian order) {
    const std::size_t high = order == std::endian::big ? 0 : 1;
    std::u16string units(bytes.size() / 2, 0);
    for (std::size_t i = 0; i < units.size(); ++i) {
        units[i] = static_cast<char16_t>(std::to_integer<int>(bytes[2 * i + high]) << 8 |
                                         std::to_integer<int>(bytes[2 * i + 1 - high]));
    }
    try {
        return utf8::utf16to8(units);
    } catch (const utf8::exception&) {
        return std::nullopt;
    }
}

std::string encodeUtf16(std::string_view text) {
    const std::u16string units = utf8::utf8to16(validUtf8(text));
    return {reinterpret_cast<const char*>(units.data()), sizeof(char16_t) * units.size()};
}

}  // namespace voxkiln
