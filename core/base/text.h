#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Text helpers. Strings are UTF-8, and nothing here depends on the locale.

namespace voxkiln {

/// Removes white space, no-break spaces and byte-order marks from both ends.
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
/// The trimmed parts between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// Users' text for a one-line message: in quotes, with control characters escaped, and cut if very long.
std::string quote(std::string_view text);
/// Replaces bytes that are not valid UTF-8 by reading them as Latin-1.
std::string validUtf8(std::string_view text);

/// The whole text as a number of this type, or nothing.
template <class Number>
std::optional<Number> parseWhole(std::string_view text) {
    text = trim(text);
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    Number value{};
    const char* end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data(), end, value);
    if (failure != std::errc() || stop != end) {
        return std::nullopt;
    }
    return value;
}

/// The whole text as a number, or nothing. Accepts "nan" and "inf".
std::optional<double> parseNumber(std::string_view text);
std::optional<std::int64_t> parseInteger(std::string_view text);
/// The shortest text that reads back as the same number.
std::string formatNumber(double value);
std::string formatNumber(double value, int significantDigits);

/// "256M", "1.5 GiB" or a plain count of bytes. Units are powers of 1024.
std::optional<std::uint64_t> parseBytes(std::string_view text);
std::string formatBytes(std::uint64_t bytes);

/// "did you mean 'x'?" if a choice is close to `typed`, else "choose from x, y, z".
std::string suggest(std::string_view typed, const std::vector<std::string>& choices);

/// 32 hexadecimal digits for cache keys; the same on every system, and not cryptographic.
std::string digest(std::string_view text);

}  // namespace voxkiln
