#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "core/base/files.h"
#include "core/base/helper_process.h"
#include "core/base/path_forms.h"
#include "core/formats/json.h"
#include "core/volume/volume.h"

// Libraries that crash on damaged files run in voxkiln-helper. These are the two ends of a call to one.

template <>
struct nlohmann::adl_serializer<std::filesystem::path> {
    static void to_json(json& value, const std::filesystem::path& path) { value = voxkiln::pathToUtf8(path); }
    static void from_json(const json& value, std::filesystem::path& path) {
        path = voxkiln::pathFromUtf8(value.get<std::string>());
    }
};

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(json& value, const std::optional<Value>& given) {
        value = given ? json(*given) : json();
    }
    static void from_json(const json& value, std::optional<Value>& given) {
        given = value.is_null() ? std::nullopt : std::optional(value.get<Value>());
    }
};

namespace voxkiln {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Optics, modality, na, immersionIndex, excitation, emission, pinhole,
                                   significantBits)

/// Asks about one file. Many threads may ask at once.
class ParserCalls {
public:
    /// `library` and `file` are for messages. Relative paths keep the meaning that they have now.
    ParserCalls(std::string library, std::filesystem::path file);

    /// Throws what the service throws, or a FileError if the library crashes or goes round in circles.
    std::string askForBytes(const std::string& service, const JsonValue& question) const;
    /// Adds `bytes` to the question. The answer has exactly so many.
    std::vector<std::byte> askForVoxels(const std::string& service, JsonValue question,
                                        std::size_t bytes) const;
    template <class Answer>
    Answer ask(const std::string& service, const JsonValue& question) const {
        return JsonValue::from_cbor(askForBytes(service, question)).get<Answer>();
    }
    std::filesystem::path absolute(const std::filesystem::path& path) const {
        return foundFrom(folder_, path);
    }

private:
    std::string library_;
    std::filesystem::path file_;
    std::filesystem::path folder_;
};

// In the helper.
using ParserService = std::function<std::string(const JsonValue& question)>;
std::string serveParserCall(const HelperRequest& request, const ParserService& service);
/// As ParserCalls::ask takes it.
std::string parserAnswer(const JsonValue& answer);

}  // namespace voxkiln
