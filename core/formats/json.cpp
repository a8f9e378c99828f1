#include "core/formats/json.h"

#include <algorithm>
#include <array>

namespace voxkiln {
namespace {

/// Copying and printing a value recurse.
constexpr int kDeepestJson = 200;
constexpr std::array<std::string_view, 3> kBareJsonWords{"NaN", "Infinity", "-Infinity"};

}  // namespace

JsonValue parseJson(std::string_view text) {
    std::string strict;
    bool inText = false;
    int depth = 0;
    while (!text.empty() && depth <= kDeepestJson) {
        const char letter = text.front();
        const auto word = std::ranges::find_if(kBareJsonWords,
                                               [&](std::string_view bare) { return text.starts_with(bare); });
        const bool isBare = !inText && word != kBareJsonWords.end();
        const std::string_view token = text.substr(0, isBare ? word->size() : letter == '\\' ? 2 : 1);
        strict.append(isBare ? 1 : 0, '"').append(token).append(isBare ? 1 : 0, '"');
        text.remove_prefix(token.size());
        if (letter == '"') {
            inText = !inText;
        } else if (!inText && (letter == '[' || letter == '{')) {
            ++depth;
        } else if (!inText && (letter == ']' || letter == '}')) {
            --depth;
        }
    }
    return JsonValue::parse(strict, nullptr, /*allow_exceptions=*/false);
}

const JsonValue& memberOf(const JsonValue& object, const std::string& key) {
    static const JsonValue kNull;
    const auto found = object.find(key);
    return found == object.end() ? kNull : *found;
}

std::string textMember(const JsonValue& object, const std::string& key) {
    const JsonValue& value = memberOf(object, key);
    return value.is_string() ? value.get<std::string>() : "";
}

const JsonValue::array_t& listMember(const JsonValue& object, const std::string& key) {
    static const JsonValue::array_t kEmpty;
    const JsonValue& value = memberOf(object, key);
    return value.is_array() ? value.get_ref<const JsonValue::array_t&>() : kEmpty;
}

std::string formatJson(const JsonValue& value, int indent) {
    return value.dump(indent, ' ', /*ensure_ascii=*/true, JsonValue::error_handler_t::replace);
}

}  // namespace voxkiln
