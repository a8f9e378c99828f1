#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reading the JSON files that people also edit, in which no slip may pass unseen. All throw UsageError.

namespace voxkiln {

using StrictJson = nlohmann::ordered_json;

/// Comments are allowed, and a field given twice is not. The names of all fields are trimmed and in lower
/// case.
StrictJson parseStrictJson(std::string_view text);
/// The same, for an object with "format": "voxkiln-KIND" and a "version" of at most `newestVersion`.
StrictJson parseVersionedJson(std::string_view text, const std::string& kind, int newestVersion);
/// Names a field that is not among `fields`, and the one that may have been meant.
void requireOnlyFields(const StrictJson& object, const std::vector<std::string>& fields);
/// With or without quotes. Nothing for any other value.
std::optional<double> jsonNumber(const StrictJson& json);
/// Empty if there is no such field.
std::string jsonTextField(const StrictJson& object, const std::string& name);

}  // namespace voxkiln
