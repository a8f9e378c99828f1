#pragma once

#include <optional>

#include "core/base/text.h"
#include "core/formats/json.h"

// Values in other programs' JSON, which may be absent, or be numbers written as text.

namespace voxkiln::lenient {

/// Null if `list` has no such item, or is no list.
inline const JsonValue& item(const JsonValue& list, std::size_t index) {
    static const JsonValue kNull;
    return list.is_array() && index < list.size() ? list[index] : kNull;
}

inline std::string text(const JsonValue& value) {
    return value.is_string() ? value.get<std::string>() : std::string();
}

inline std::optional<double> number(const JsonValue& value) {
    return value.is_number() ? value.get<double>() : parseNumber(text(value));
}

inline std::optional<std::int64_t> integer(const JsonValue& value) {
    return value.is_number_integer() ? value.get<std::int64_t>() : parseInteger(text(value));
}

}  // namespace voxkiln::lenient
