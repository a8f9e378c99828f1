#include "core/pipeline/strict_json.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

constexpr int kDeepestNesting = 10;
constexpr std::size_t kMostJsonFields = 1000;

/// JSON allows a key twice and keeps the last, which would drop a setting unseen.
StrictJson parseStrictly(std::string_view text) {
    std::vector<std::set<std::string>> keysOfOpenObjects;
    const auto check = [&](int depth, StrictJson::parse_event_t event, const StrictJson& parsed) {
        if (depth > kDeepestNesting) {
            throw UsageError("it is nested too deeply");
        }
        if (event == StrictJson::parse_event_t::object_start) {
            keysOfOpenObjects.emplace_back();
        } else if (event == StrictJson::parse_event_t::object_end) {
            keysOfOpenObjects.pop_back();
        } else if (event == StrictJson::parse_event_t::key) {
            if (!keysOfOpenObjects.back().insert(parsed.get<std::string>()).second) {
                throw UsageError(quote(parsed.get<std::string>()) + " is given twice");
            }
            if (keysOfOpenObjects.back().size() > kMostJsonFields) {
                throw UsageError("an object has more than " + std::to_string(kMostJsonFields) + " fields");
            }
        }
        return true;
    };
    try {
        return StrictJson::parse(trim(text), check, true, /*ignore_comments=*/true);
    } catch (const StrictJson::exception& error) {
        const std::string_view message = error.what();
        const std::string_view cause = message.substr(message.find("] ") + 2);
        throw UsageError("it is not valid JSON: " + validUtf8(cause.substr(0, cause.find("; last read"))));
    }
}

}  // namespace

StrictJson parseVersionedJson(std::string_view text, const std::string& kind, int newestVersion) {
    StrictJson document = parseStrictly(text);
    if (!document.is_object() || document.value("format", StrictJson()) != StrictJson("voxkiln-" + kind)) {
        throw UsageError("it is not a " + kind + R"(, which has "format": "voxkiln-)" + kind + "\"");
    }
    const StrictJson version = document.value("version", StrictJson());
    if (!version.is_number() || version < 1) {
        throw UsageError("its \"version\" is missing or is not a number from 1");
    }
    if (version > newestVersion) {
        throw UsageError("its format version " + version.dump() +
                         " is from a newer Voxkiln; update to open it");
    }
    return document;
}

void requireOnlyFields(const StrictJson& object, const std::vector<std::string>& fields) {
    if (!object.is_object()) {
        throw UsageError("expected an object in { }");
    }
    for (const auto& item : object.items()) {
        if (std::ranges::find(fields, item.key()) == fields.end()) {
            throw UsageError("unknown field " + quote(item.key()) + "; " + suggest(item.key(), fields));
        }
    }
}

std::string jsonTextField(const StrictJson& object, const std::string& name) {
    const StrictJson value = object.value(name, StrictJson(""));
    if (!value.is_string()) {
        throw UsageError(quote(name) + " must be a text");
    }
    return value.get<std::string>();
}

}  // namespace voxkiln
