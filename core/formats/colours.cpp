#include "core/formats/colours.h"

#include <charconv>

namespace voxkiln {

std::string formatColour(const Colour& colour) {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    std::string text;
    for (const std::uint8_t part : colour) {
        text += {kDigits[part >> 4], kDigits[part & 15]};
    }
    return text;
}

std::optional<Colour> parseColour(std::string_view text) {
    text.remove_prefix(text.starts_with('#') ? 1 : 0);
    std::uint32_t rgb = 0;
    if (text.size() != 6 || std::from_chars(text.data(), text.data() + 6, rgb, 16).ptr != text.data() + 6) {
        return std::nullopt;
    }
    return Colour{static_cast<std::uint8_t>(rgb >> 16), static_cast<std::uint8_t>(rgb >> 8),
                  static_cast<std::uint8_t>(rgb)};
}

}  // namespace voxkiln
