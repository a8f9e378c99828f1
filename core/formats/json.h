#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

// Reading JSON that other programs wrote. For this layer's own sources only.

namespace voxkiln {

using JsonValue = nlohmann::json;

/// A discarded value if `text` is malformed or absurdly deep. Python's bare NaN and Infinity become texts.
JsonValue parseJson(std::string_view text);
/// Null if `object` is no object or lacks the key.
const JsonValue& memberOf(const JsonValue& object, const std::string& key);
/// Empty if that member is no text.
std::string textMember(const JsonValue& object, const std::string& key);
/// Empty if that member is no list.
const JsonValue::array_t& listMember(const JsonValue& object, const std::string& key);
/// In ASCII. An `indent` of -1 gives one line.
std::string formatJson(const JsonValue& value, int indent = -1);

}  // namespace voxkiln
