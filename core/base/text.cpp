#include "core/base/text.h"

#include <utf8.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace voxkiln {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

template <class... Format>
std::string toChars(double value, Format... format) {
    std::array<char, 64> buffer{};
    const auto result = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format...);
    return {buffer.data(), result.ptr};
}

std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::array<std::string_view, 6> kBlanks{" ", "\t", "\r", "\n", "\xC2\xA0", "\xEF\xBB\xBF"};
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        for (const std::string_view blank : kBlanks) {
            text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
            text.remove_suffix(text.ends_with(blank) ? blank.size() : 0);
        }
    }
    return text;
}

std::string lowercase(std::string_view text) {
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') {
            letter = static_cast<char>(letter - 'A' + 'a');
        }
    }
    return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    while (true) {
        const std::size_t end = text.find(separator);
        parts.emplace_back(trim(text.substr(0, end)));
        if (end == std::string_view::npos) {
            return parts;
        }
        text.remove_prefix(end + 1);
    }
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string result;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        result.append(i == 0 ? "" : separator).append(parts[i]);
    }
    return result;
}

std::string quote(std::string_view text) {
    constexpr std::size_t kLongest = 400;
    std::string result = "'";
    for (const char letter : validUtf8(text.substr(0, kLongest))) {
        const auto code = static_cast<unsigned char>(letter);
        if (code < 0x20 || code == 0x7F) {
            result.append("\\x").append(1, kHexDigits[code >> 4]).append(1, kHexDigits[code & 15]);
        } else {
            result += letter;
        }
    }
    return result + (text.size() > kLongest ? "...'" : "'");
}

std::string validUtf8(std::string_view text) {
    std::string result;
    while (true) {
        const auto valid =
            static_cast<std::size_t>(utf8::find_invalid(text.begin(), text.end()) - text.begin());
        result += text.substr(0, valid);
        if (valid == text.size()) {
            return result;
        }
        utf8::append(static_cast<unsigned char>(text[valid]), std::back_inserter(result));
        text.remove_prefix(valid + 1);
    }
}

std::optional<double> parseNumber(std::string_view text) {
    return parseWhole<double>(text);
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
    return parseWhole<std::int64_t>(text);
}

std::string formatNumber(double value) {
    if (std::isnan(value)) {
        return "nan";
    }
    // The shortest form of 100000 is 1e+05, which nobody wants to read.
    const bool whole = std::abs(value) < 1e15 && value == std::floor(value);
    return whole ? toChars(value, std::chars_format::fixed) : toChars(value);
}

std::string formatNumber(double value, int significantDigits) {
    return formatNumber(
        parseNumber(toChars(value, std::chars_format::general, significantDigits)).value_or(value));
}

std::optional<std::uint64_t> parseBytes(std::string_view text) {
    std::string lower = lowercase(trim(text));
    for (const char suffix : {'b', 'i'}) {
        if (lower.ends_with(suffix)) {
            lower.pop_back();
        }
    }
    int exponent = 0;
    const std::size_t unit =
        lower.empty() ? std::string_view::npos : std::string_view("kmgt").find(lower.back());
    if (unit != std::string_view::npos) {
        exponent = 10 * static_cast<int>(unit + 1);
        lower.pop_back();
    }
    const double bytes = std::ldexp(parseNumber(lower).value_or(-1), exponent);
    if (!(bytes >= 0 && bytes < 0x1p62)) {
        return std::nullopt;
    }
    return static_cast<std::uint64_t>(bytes);
}

std::string formatBytes(std::uint64_t bytes) {
    constexpr std::array kUnits{" bytes", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 1024; value /= 1024) {
        ++unit;
    }
    return formatNumber(value, value < 1000 ? 3 : 4) + kUnits[unit];
}

std::string suggest(std::string_view typed, const std::vector<std::string>& choices) {
    const std::string lower = lowercase(typed.substr(0, 64));
    const std::string* closest = nullptr;
    std::size_t least = lower.size() / 3 + 1;
    for (const std::string& choice : choices) {
        const bool shortened = lower.size() >= 3 && choice.starts_with(lower);
        const std::size_t distance = shortened ? 1 : editDistance(lower, choice);
        if (distance < least) {
            least = distance;
            closest = &choice;
        }
    }
    return closest != nullptr ? "did you mean " + quote(*closest) + "?"
                              : "choose from " + join(choices, ", ");
}

std::string digest(std::string_view text) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    std::string result;
    for (const std::uint64_t half : {hash.high64, hash.low64}) {
        for (int shift = 60; shift >= 0; shift -= 4) {
            result += kHexDigits[half >> shift & 15];
        }
    }
    return result;
}

}  // namespace voxkiln
